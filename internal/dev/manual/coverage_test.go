package manual

import (
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"
)

var builtinType = regexp.MustCompile(`\b(string|bool|int|int64)$`)

// productSources leaves out tests and our own tooling.
func productSources(t *testing.T) []string {
	t.Helper()
	return slices.DeleteFunc(files(t, ".go", "internal", "probes"), func(name string) bool {
		return strings.HasSuffix(name, "_test.go") || strings.HasPrefix(name, "internal/dev/")
	})
}

// tomlKeys gives the keys of each struct that a file declares. One that may be a table is a group of its own, as it may have its own section.
func tomlKeys(t *testing.T, name string) map[string][]string {
	t.Helper()
	file, err := parser.ParseFile(token.NewFileSet(), name, read(t, name), parser.SkipObjectResolution)
	if err != nil {
		t.Fatal(err)
	}
	keys, current := map[string][]string{}, ""
	for node := range ast.Preorder(file) {
		switch node := node.(type) {
		case *ast.TypeSpec:
			current = node.Name.Name
		case *ast.Field:
			if node.Tag == nil {
				continue
			}
			if key := reflect.StructTag(strings.Trim(node.Tag.Value, "`")).Get("toml"); key != "" && key != "-" {
				group := current
				if !builtinType.MatchString(types.ExprString(node.Type)) {
					group += "." + key
				}
				keys[group] = append(keys[group], key)
			}
		}
	}
	return keys
}

// The keys of one table must stand in one section, so that a namesake elsewhere does not count.
func TestEveryTOMLKeyIsDocumented(t *testing.T) {
	reference, word := parse(t, "docs/reference/configuration.md"), regexp.MustCompile(`\w+`)
	tables := 0
	for _, name := range productSources(t) {
		if strings.HasPrefix(name, "internal/verify/") { // these tables are built in, and no site can write them
			continue
		}
		for table, keys := range tomlKeys(t, name) {
			tables++
			fewest := keys
			for _, s := range reference.sections {
				words := word.FindAllString(strings.Join(s.code, " "), -1)
				if missing := slices.DeleteFunc(slices.Clone(keys), func(key string) bool { return slices.Contains(words, key) }); len(missing) < len(fewest) {
					fewest = missing
				}
			}
			if len(fewest) > 0 {
				t.Errorf("%s lacks the keys %s of %s in %s", reference.name, fewest, table, name)
			}
		}
	}
	if tables == 0 {
		t.Error("found no struct with TOML keys")
	}
}

// It sees ids that are written in a finding's literal or in a constant named ...ID.
func TestFindingsAreDocumented(t *testing.T) {
	reference, id := parse(t, "docs/reference/findings.md"), regexp.MustCompile(`(?:\bID:|[a-z]ID +=) +"([a-z]+(?:-[a-z]+)*)"`)
	found := 0
	for _, name := range productSources(t) {
		for _, match := range id.FindAllStringSubmatch(read(t, name), -1) {
			found++
			if !slices.Contains(reference.code(), match[1]) {
				t.Errorf("%s lacks the finding %s of %s", reference.name, match[1], name)
			}
		}
	}
	if found == 0 {
		t.Error("found no finding")
	}
}
