package session

import (
	"context"
	"debug/elf"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/mpiport/mpiport/internal/base/printable"
	"github.com/mpiport/mpiport/internal/base/textfile"
	"github.com/mpiport/mpiport/internal/result"
	"github.com/mpiport/mpiport/internal/verify/suites"
)

const pointerType = "void *"

// cTypes lists the types whose size the C standard leaves open.
var cTypes = []result.TypeSizes{
	{CType: pointerType},
	{CType: "short", Datatypes: []string{"MPI_SHORT", "MPI_UNSIGNED_SHORT", "MPI_SHORT_INT"}},
	{CType: "int", Datatypes: []string{"MPI_INT", "MPI_UNSIGNED", "MPI_2INT"}},
	{CType: "long", Datatypes: []string{"MPI_LONG", "MPI_UNSIGNED_LONG", "MPI_LONG_INT"}},
	{CType: "long long", Datatypes: []string{"MPI_LONG_LONG", "MPI_LONG_LONG_INT", "MPI_UNSIGNED_LONG_LONG"}},
	{CType: "float", Datatypes: []string{"MPI_FLOAT", "MPI_FLOAT_INT", "MPI_C_COMPLEX", "MPI_C_FLOAT_COMPLEX"}},
	{CType: "double", Datatypes: []string{"MPI_DOUBLE", "MPI_DOUBLE_INT", "MPI_C_DOUBLE_COMPLEX"}},
	{CType: "long double", Datatypes: []string{"MPI_LONG_DOUBLE", "MPI_LONG_DOUBLE_INT", "MPI_C_LONG_DOUBLE_COMPLEX", "MPI_CXX_LONG_DOUBLE_COMPLEX"}},
	{CType: "wchar_t", Datatypes: []string{"MPI_WCHAR"}},
	{CType: "_Bool", Datatypes: []string{"MPI_C_BOOL", "MPI_CXX_BOOL"}},
	{CType: "MPI_Aint", Datatypes: []string{"MPI_AINT"}},
	{CType: "MPI_Offset", Datatypes: []string{"MPI_OFFSET"}},
	{CType: "MPI_Count", Datatypes: []string{"MPI_COUNT"}},
}

type typeTable []result.TypeSizes

func (t typeTable) differing() []result.TypeSizes {
	return slices.DeleteFunc(slices.Clone(t), func(c result.TypeSizes) bool { return c.Bytes == c.AgainstBytes || c.CType == pointerType })
}

func (t typeTable) pointersDiffer() bool {
	return slices.ContainsFunc(t, func(c result.TypeSizes) bool { return c.CType == pointerType && c.Bytes != c.AgainstBytes })
}

func datatypesOf(types []result.TypeSizes) (names []string) {
	for _, t := range types {
		names = append(names, t.Datatypes...)
	}
	return names
}

func typeNames(types []result.TypeSizes) string { return strings.Join(datatypesOf(types), ", ") }

func (m *mixedJob) measureTypes(ctx context.Context) (typeTable, error) {
	var sizes [2]map[string]int
	for i, s := range m.sessions {
		var err error
		if sizes[i], err = sizeTypes(ctx, s); err != nil {
			return nil, fmt.Errorf("measuring the types of %s: %w", m.Sides[i].Platform, err)
		}
	}
	table := slices.Clone(cTypes)
	for i := range table {
		table[i].Bytes, table[i].AgainstBytes = sizes[0][sizeSymbol(i)], sizes[1][sizeSymbol(i)]
	}
	return table, nil
}

func sizeSymbol(index int) string { return fmt.Sprintf("mpiport_size_%d", index) }

// sizeTypes runs nothing: it compiles an array as long as each type, and reads the symbols' sizes.
func sizeTypes(ctx context.Context, s *Session) (map[string]int, error) {
	text := "#include <mpi.h>\n#include <stddef.h>\n#if MPI_VERSION < 3\n#define MPI_Count char\n#endif\n"
	for i, t := range cTypes {
		text += fmt.Sprintf("char %s[sizeof(%s)] = {1};\n", sizeSymbol(i), t.CType)
	}
	source, object := filepath.Join(s.bed.WorkDir, "sizes.c"), filepath.Join(s.bed.WorkDir, "sizes.o")
	if err := compileWith(ctx, s, source, text, object, "-c", source); err != nil {
		return nil, err
	}
	file, err := elf.Open(object)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	symbols, err := file.Symbols()
	sizes := map[string]int{}
	for _, symbol := range symbols {
		sizes[symbol.Name] = int(symbol.Size)
	}
	if err == nil && sizes[sizeSymbol(0)] == 0 {
		err = fmt.Errorf("%s does not give its symbols' sizes", object)
	}
	return sizes, err
}

// compileWith writes a file that the compiler's arguments name, and runs the compiler without linking.
func compileWith(ctx context.Context, s *Session, file, text, output string, args ...string) error {
	if err := os.WriteFile(file, []byte(text), 0o644); err != nil {
		return err
	}
	cc := s.tests.Compiler
	cc.Libraries = nil
	failed, err := s.bed.Toolchain().Compile(ctx, cc, output, args...)
	if failed != nil {
		return fmt.Errorf("the compiler failed; its log is %s:\n%w", failed.Log, failed)
	}
	return err
}

const maxPreprocessedBytes = 1 << 30

var datatypeUse = regexp.MustCompile(`mpiport_uses_(MPI_\w+)\s+"((?:[^"\\]|\\.)*)"\s+(\d+)`)

// refuseProgram refuses a user's program that names one of the types. The preprocessor
// finds them, so that headers and macros count, and comments and dead branches do not.
func (m *mixedJob) refuseProgram(ctx context.Context, types []result.TypeSizes) (*result.MixedRefusal, error) {
	if m.Program == "" || len(types) == 0 {
		return nil, nil
	}
	program, err := filepath.Abs(m.Program)
	if err != nil {
		return nil, err
	}
	markers := "#include <mpi.h>\n"
	for _, name := range datatypesOf(types) {
		markers += fmt.Sprintf("#undef %[1]s\n#define %[1]s mpiport_uses_%[1]s __FILE__ __LINE__\n", name)
	}
	for _, s := range m.sessions {
		header, output := filepath.Join(s.bed.WorkDir, "markers.h"), filepath.Join(s.bed.WorkDir, "program.i")
		if err := compileWith(ctx, s, header, markers, output, "-E", "-P", "-include", header, program); err != nil {
			return nil, err
		}
		text, err := textfile.ReadFile(output, maxPreprocessedBytes)
		if err != nil {
			return nil, err
		}
		if uses := datatypeUse.FindAllStringSubmatch(text, -1); uses != nil {
			return m.refusalOf(uses), nil
		}
	}
	return nil, nil
}

func (m *mixedJob) refusalOf(uses [][]string) *result.MixedRefusal {
	var names []string
	for _, use := range uses {
		names = append(names, use[1])
	}
	return &result.MixedRefusal{
		From: printable.Line(uses[0][2]) + ":" + uses[0][3],
		Why: fmt.Sprintf("%s uses %s, whose size differs between %s and %s.",
			printable.Line(filepath.Base(m.Program)), strings.Join(suites.Union(names), " and "), m.Sides[0].Platform, m.Sides[1].Platform),
		Remedy: "Send types of one size on both, such as int64_t as MPI_INT64_T, or double.",
	}
}
