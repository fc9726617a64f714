package barriers

import (
	"cmp"
	"debug/dwarf"
	"debug/elf"
	"slices"
	"sync"
)

// Frame is a function, and the line in it if the module has debugging information.
type Frame struct {
	Function, File string
	Line           int
}

// module is a program or library. What cannot be read of it is left empty, and its addresses then have no names.
type module struct {
	file      *elf.File
	functions []elf.Symbol
	debug     func() *dwarf.Data
}

func openModule(path string) *module {
	file, err := elf.Open(path)
	if err != nil {
		return &module{}
	}
	symbols, err := file.Symbols()
	if err != nil {
		symbols, _ = file.DynamicSymbols()
	}
	symbols = slices.DeleteFunc(symbols, func(s elf.Symbol) bool { return elf.ST_TYPE(s.Info) != elf.STT_FUNC || s.Size == 0 })
	slices.SortStableFunc(symbols, func(a, b elf.Symbol) int { return cmp.Compare(a.Value, b.Value) })
	return &module{file, symbols, sync.OnceValue(func() *dwarf.Data { data, _ := file.DWARF(); return data })}
}

func (m *module) close() {
	if m.file != nil {
		m.file.Close()
	}
}

// virtual turns an offset in the file into the address that the module's symbols, and addr2line, use.
func (m *module) virtual(offset uint64) uint64 {
	if m.file != nil {
		for _, segment := range m.file.Progs {
			if segment.Type == elf.PT_LOAD && offset-segment.Off < segment.Filesz {
				return offset - segment.Off + segment.Vaddr
			}
		}
	}
	return offset
}

func (m *module) function(pc uint64) string {
	i, exact := slices.BinarySearchFunc(m.functions, pc, func(s elf.Symbol, pc uint64) int { return cmp.Compare(s.Value, pc) })
	if !exact {
		i--
	}
	if i < 0 || pc-m.functions[i].Value >= m.functions[i].Size {
		return ""
	}
	return m.functions[i].Name
}

// frames lists the function at pc, and then those that it is inlined into.
func (m *module) frames(pc uint64) []Frame {
	if m.file != nil && m.debug() != nil {
		if frames := debugFrames(m.debug(), pc); len(frames) > 0 {
			return frames
		}
	}
	return []Frame{{Function: m.function(pc)}}
}

func debugFrames(data *dwarf.Data, pc uint64) []Frame {
	entries := data.Reader()
	unit, err := entries.SeekPC(pc)
	if err != nil {
		return nil
	}
	lines, err := data.LineReader(unit)
	if err != nil || lines == nil {
		return nil
	}
	here := lineAt(lines, pc)
	var frames []Frame
	for _, scope := range slices.Backward(scopesAt(data, entries, pc)) {
		here.Function = nameOf(data, scope)
		frames = append(frames, here)
		file, _ := scope.Val(dwarf.AttrCallFile).(int64)
		line, _ := scope.Val(dwarf.AttrCallLine).(int64)
		if files := lines.Files(); file >= 0 && file < int64(len(files)) && files[file] != nil {
			here = Frame{File: files[file].Name, Line: int(line)}
		}
	}
	return frames
}

// lineAt reads the whole table, as LineReader.SeekPC takes its sequences to be in order, which they need not be.
func lineAt(lines *dwarf.LineReader, pc uint64) (found Frame) {
	previous := dwarf.LineEntry{EndSequence: true}
	for entry := previous; lines.Next(&entry) == nil; previous = entry {
		if !previous.EndSequence && previous.Address <= pc && pc < entry.Address && previous.File != nil {
			found = Frame{File: previous.File.Name, Line: previous.Line}
		}
	}
	return found
}

// scopesAt lists the functions of the reader's unit that hold pc, the outermost first.
func scopesAt(data *dwarf.Data, entries *dwarf.Reader, pc uint64) (scopes []*dwarf.Entry) {
	for {
		entry, err := entries.Next()
		if err != nil || entry == nil || entry.Tag == dwarf.TagCompileUnit {
			return scopes
		}
		if entry.Tag != dwarf.TagSubprogram && entry.Tag != dwarf.TagInlinedSubroutine {
			continue
		}
		if ranges, _ := data.Ranges(entry); slices.ContainsFunc(ranges, func(r [2]uint64) bool { return r[0] <= pc && pc < r[1] }) {
			scopes = append(scopes, entry)
		} else {
			entries.SkipChildren()
		}
	}
}

func nameOf(data *dwarf.Data, entry *dwarf.Entry) string {
	const longestChain = 4
	for range longestChain {
		if name, has := entry.Val(dwarf.AttrName).(string); has {
			return name
		}
		origin, has := cmp.Or(entry.Val(dwarf.AttrAbstractOrigin), entry.Val(dwarf.AttrSpecification)).(dwarf.Offset)
		if !has {
			break
		}
		reader := data.Reader()
		reader.Seek(origin)
		if entry, _ = reader.Next(); entry == nil {
			break
		}
	}
	return ""
}
