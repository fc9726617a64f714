package portcheck

import (
	"context"
	"debug/dwarf"
	"debug/elf"
	"fmt"
	"slices"
	"strings"

	"github.com/mpiport/mpiport/internal/config/recipe"
	"github.com/mpiport/mpiport/internal/result"
)

type layoutCheck struct{ recipe.LayoutCheck }

// run reads the debugging information, so that a recipe need not list members and nothing need run.
func (l layoutCheck) run(ctx context.Context, c *compiler, r result.CheckRecord) (result.CheckRecord, error) {
	var code strings.Builder
	code.WriteString("struct mpiport_types {\n")
	for i, name := range l.Types {
		fmt.Fprintf(&code, "    __typeof__(%s) *type%d;\n    char complete%[2]d[sizeof(%[1]s)];\n", name, i)
	}
	code.WriteString("} mpiport_types;\n")
	// DWARF 5 counts a bit field's offset in one way for both byte orders.
	object, err := c.compile(ctx, code.String(), ".o", "-c", "-g", "-gdwarf-5", "-gno-split-dwarf", "-fno-debug-types-section")
	if err != nil {
		return r, err
	}
	holder, err := readStruct(object, "mpiport_types")
	if err != nil {
		return r, compileError(fmt.Sprintf("cannot read the types in %s: %v", object, err))
	}
	for i, name := range l.Types {
		pointer, is := holder.Field[2*i].Type.(*dwarf.PtrType)
		if !is {
			return r, compileError(name + " is not the name of a type")
		}
		t := result.TypeLayout{Name: name, Size: holder.Field[2*i+1].Type.Size(), Members: members(pointer.Type, "", 0)}
		r.Types = append(r.Types, t)
		fmt.Fprintf(&c.log, "%s: %d bytes\n", t.Name, t.Size)
		for _, m := range t.Members {
			fmt.Fprintf(&c.log, "    %s: %s bytes at %s\n", m.Name, inBytes(m.SizeBits), inBytes(m.OffsetBits))
		}
	}
	return judged(r, result.Skip, "measured, and there is no like install of another platform to compare with"), nil
}

func readStruct(object, name string) (*dwarf.StructType, error) {
	file, err := elf.Open(object)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	data, err := file.DWARF()
	if err != nil {
		return nil, err
	}
	for reader := data.Reader(); ; {
		entry, err := reader.Next()
		if err != nil {
			return nil, err
		}
		if entry == nil {
			return nil, fmt.Errorf("it does not describe struct %s", name)
		}
		if entry.Tag == dwarf.TagStructType && entry.Val(dwarf.AttrName) == name {
			t, err := data.Type(entry.Offset)
			found, _ := t.(*dwarf.StructType)
			return found, err
		}
	}
}

// members goes into structures and an array's first element. Of a union it enters only the structures:
// its other members, such as a pointer beside a 64-bit number, are views of the same bytes.
func members(t dwarf.Type, name string, offset int64) []result.MemberLayout {
	all := []result.MemberLayout{}
	switch t := t.(type) {
	case *dwarf.TypedefType:
		return members(t.Type, name, offset)
	case *dwarf.QualType:
		return members(t.Type, name, offset)
	case *dwarf.ArrayType:
		return members(t.Type, name+"[0]", offset)
	case *dwarf.StructType:
		for _, field := range t.Field {
			m := result.MemberLayout{Name: strings.Trim(name+"."+field.Name, "."), OffsetBits: offset + 8*field.ByteOffset + field.DataBitOffset, SizeBits: field.BitSize}
			if m.SizeBits == 0 {
				m.SizeBits = 8 * max(field.Type.Size(), 0)
			}
			if t.Kind != "union" && field.Name != "" {
				all = append(all, m)
			}
			all = append(all, members(field.Type, m.Name, m.OffsetBits)...)
		}
	}
	return all
}

func inBytes(bits int64) string { return fmt.Sprint(float64(bits) / 8) }

// CompareLayout judges a layout against the records of another platform's install.
// A layout that was not measured stays as it is.
func CompareLayout(mine result.CheckRecord, platform string, others []result.CheckRecord, otherPlatform string) result.CheckRecord {
	if len(mine.Types) == 0 {
		return mine
	}
	mine.Against = otherPlatform
	other, _ := find(others, result.LayoutCheck, mine.Subject)
	var differences []string
	compared := 0
	for _, t := range mine.Types {
		i := slices.IndexFunc(other.Types, func(o result.TypeLayout) bool { return o.Name == t.Name })
		if i < 0 {
			continue
		}
		compared++
		if difference := layoutDifference(t, other.Types[i]); difference != "" {
			differences = append(differences, difference)
		}
	}
	switch {
	case len(differences) > 0:
		return judged(mine, result.Fail, "on %s and %s, %s", platform, otherPlatform, strings.Join(differences, "; "))
	case compared < len(mine.Types):
		return judged(mine, result.Skip, "the install for %s has a record of %d of the %d structures; build it again to measure them", otherPlatform, compared, len(mine.Types))
	}
	return judged(mine, result.Pass, "sizes and offsets agree on %s and %s (%d compared)", platform, otherPlatform, compared)
}

// layoutDifference skips a member that only one side has: if it moves nothing, it is padding.
func layoutDifference(t, other result.TypeLayout) string {
	var parts []string
	if t.Size != other.Size {
		parts = append(parts, fmt.Sprintf("%d and %d bytes", t.Size, other.Size))
	}
	for _, m := range t.Members {
		i := slices.IndexFunc(other.Members, func(o result.MemberLayout) bool { return o.Name == m.Name })
		if i < 0 || m == other.Members[i] {
			continue
		}
		if o := other.Members[i]; m.OffsetBits != o.OffsetBits {
			parts = append(parts, fmt.Sprintf("%s at %s and %s", m.Name, inBytes(m.OffsetBits), inBytes(o.OffsetBits)))
		} else {
			parts = append(parts, fmt.Sprintf("%s of %s and %s bytes", m.Name, inBytes(m.SizeBits), inBytes(o.SizeBits)))
		}
		break
	}
	if len(parts) == 0 {
		return ""
	}
	return t.Name + " has " + strings.Join(parts, ", with ")
}
