package compat

import (
	"fmt"
	"go/importer"
	"go/token"
	"go/types"
	"io"
	"os"
	"os/exec"
	"reflect"
	"slices"
	"strings"
	"testing"
)

const module = "github.com/mpiport/mpiport"

func TestReleasedGoNames(t *testing.T) {
	var names []string
	for _, pkg := range load(t, module, module+"/facts", module+"/finding", module+"/probes") {
		names = append(names, declarations(pkg)...)
	}
	requireAll(t, "api.txt", names)
}

func TestReleasedMageTargets(t *testing.T) {
	requireAll(t, "mage.txt", declarations(load(t, "magefile.go")[0]))
}

func requireAll(t *testing.T, list string, have []string) {
	t.Helper()
	for _, line := range releasedLines(t, list) {
		if !slices.Contains(have, line) {
			t.Errorf("gone or changed: %s", line)
		}
	}
}

// load reads packages from the compiler's export data.
func load(t *testing.T, paths ...string) (pkgs []*types.Package) {
	t.Helper()
	var stderr strings.Builder
	list := exec.Command("go", append([]string{"list", "-buildvcs=false", "-export", "-f={{.Export}}"}, paths...)...)
	list.Dir, list.Stderr = moduleRoot, &stderr
	out, err := list.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s", list, err, &stderr)
	}
	for i, file := range strings.Split(strings.TrimSpace(string(out)), "\n") {
		open := func(string) (io.ReadCloser, error) { return os.Open(file) }
		pkg, err := importer.ForCompiler(token.NewFileSet(), "gc", open).Import(paths[i])
		if err != nil {
			t.Fatal(err)
		}
		pkgs = append(pkgs, pkg)
	}
	return pkgs
}

// declarations has a line for each exported name, field and method.
func declarations(pkg *types.Package) (lines []string) {
	for _, name := range pkg.Scope().Names() {
		if !token.IsExported(name) {
			continue
		}
		full := pkg.Name() + "." + name
		switch object := pkg.Scope().Lookup(name).(type) {
		case *types.Const:
			lines = append(lines, fmt.Sprintf("const %s %s = %s", full, typeName(object.Type()), object.Val().ExactString()))
		case *types.Var:
			lines = append(lines, fmt.Sprintf("var %s %s", full, typeName(object.Type())))
		case *types.Func:
			lines = append(lines, "func "+full+signature(object))
		case *types.TypeName:
			lines = append(lines, members(full, object.Type())...)
		}
	}
	return lines
}

func members(name string, typ types.Type) (lines []string) {
	if structure, is := typ.Underlying().(*types.Struct); is {
		lines = append(lines, "type "+name+" struct")
		for i := range structure.NumFields() {
			if field := structure.Field(i); field.Exported() {
				key, _, _ := strings.Cut(reflect.StructTag(structure.Tag(i)).Get("json"), ",")
				lines = append(lines, strings.TrimSpace(fmt.Sprintf("field %s.%s %s %s", name, field.Name(), typeName(field.Type()), key)))
			}
		}
	} else {
		lines = append(lines, "type "+name+" "+typeName(typ.Underlying()))
	}
	for receiver, set := range map[string]types.Type{name: typ, "(*" + name + ")": types.NewPointer(typ)} {
		for method := range types.NewMethodSet(set).Methods() {
			if function := method.Obj().(*types.Func); function.Exported() {
				lines = append(lines, "func "+receiver+"."+function.Name()+signature(function))
			}
		}
	}
	slices.Sort(lines[1:])
	return lines
}

// signature names parameters only in the magefile, where they are the targets' flags.
func signature(function *types.Func) string {
	list := func(tuple *types.Tuple) string {
		var parts []string
		for v := range tuple.Variables() {
			part := typeName(v.Type())
			if function.Pkg().Name() == "main" {
				part = strings.TrimSpace(v.Name() + " " + part)
			}
			parts = append(parts, part)
		}
		return "(" + strings.Join(parts, ", ") + ")"
	}
	text := list(function.Signature().Params()) + " " + list(function.Signature().Results())
	if function.Signature().Variadic() {
		text += " variadic"
	}
	return text
}

func typeName(typ types.Type) string { return types.TypeString(typ, (*types.Package).Name) }
