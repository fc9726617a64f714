package recipe

import (
	"io/fs"
	"slices"
	"strings"
)

// OwnTest is a program that tests a stack that is no MPI. Of those with one name that apply, the last counts.
type OwnTest struct {
	Setting
	Name string `toml:"name"`
	// Files lie beside the recipe. The first is {source}.
	Files []string `toml:"files"`
	// Compile makes {output}, in a directory that holds the files.
	Compile []string `toml:"compile"`
	// Expect matches the line that each rank prints once it has passed. Its first group is the rank.
	Expect Pattern `toml:"expect"`
}

var compilePlaceholders = []string{"{prefix}", "{node_prefix}", "{source}", "{output}", "{cc}", "{wrapper}", "{library}", "{ranks}"}

func (t OwnTest) validate() error {
	if t.Expect.re == nil || t.Expect.re.NumSubexp() == 0 {
		return t.Pos.Key("expect").Errorf(`nothing says that a rank has passed; give expect = 'rank (\d+) passed', with the rank in parentheses`)
	}
	if !slices.ContainsFunc(t.Compile, func(word string) bool { return strings.Contains(word, "{output}") }) {
		return t.Pos.Key("compile").Errorf(`nothing makes the program; give compile = ["{cc}", "-o", "{output}", "{source}"] or the like`)
	}
	if len(t.Files) == 0 {
		return t.Pos.Errorf(`this test has no source; add files = ["..."], which lie beside the recipe`)
	}
	return firstError(checkName(t.Pos, "name", t.Name), t.Setting.validate(), checkPlaceholders(t.Pos.Key("compile"), compilePlaceholders, t.Compile...))
}

// checkRuntimeFiles refuses a table that names a file that is not beside the recipe.
func (r *Recipe) checkRuntimeFiles() error {
	var errs []error
	check := func(errorf func(string, ...any) error, name string) {
		if !fs.ValidPath(name) {
			errs = append(errs, errorf("%q is not a path below recipes/%s; write one such as \"hello.c\"", name, r.Name))
		} else if _, err := r.ReadFile(name); err != nil {
			errs = append(errs, errorf("%w; put the file there", err))
		}
	}
	for _, test := range r.OwnTests {
		for _, name := range test.Files {
			check(test.Pos.Key("files").Errorf, name)
		}
	}
	for _, layout := range r.Layouts {
		if layout.FallbackHeader != "" {
			check(layout.Pos.Key("fallback_header").Errorf, layout.FallbackHeader)
		}
	}
	return firstError(errs...)
}
