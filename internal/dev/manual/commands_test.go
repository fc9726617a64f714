package manual

import (
	"go/ast"
	"go/parser"
	"go/token"
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// help is what a command prints for --help.
type help struct {
	name, about, usage, examples string
	flags                        []option
}

type option struct{ short, name, value, meaning string }

func (o option) row() []string {
	return []string{code(strings.TrimSpace(o.short + o.name + o.value)), plain(o.meaning)}
}

var (
	flagLine    = regexp.MustCompile(`(?m)^ +(-\w, )?(--[\w-]+)(?:\[=true\|false\])?(\S*(?: \S+)?)  +(.*)$`)
	commandLine = regexp.MustCompile(`(?m)^  (\S+)`)
	// The default of --jobs is this machine's.
	coreCount = regexp.MustCompile(`\(default \d+\)`)
)

// paragraph gives the lines under a title of the help.
func paragraph(text, title string) string {
	_, rest, _ := strings.Cut(text, "\n"+title+":\n")
	lines, _, _ := strings.Cut(rest, "\n\n")
	return lines
}

func parseFlags(text string) (flags []option) {
	for _, match := range flagLine.FindAllStringSubmatch(text, -1) {
		o := option{match[1], match[2], match[3], match[4]}
		if o.name == "--jobs" {
			o.meaning = coreCount.ReplaceAllString(o.meaning, "(default: all)")
		}
		if o.name != "--help" {
			flags = append(flags, o)
		}
	}
	return flags
}

// helps gives a command's help, and then that of each below it.
func helps(t *testing.T, name string) []help {
	t.Helper()
	text := output(t, name+" --help")
	about, _, _ := strings.Cut(text, "\nUsage:")
	all := []help{{name, strings.TrimSpace(about), paragraph(text, "Usage"), paragraph(text, "Examples"), parseFlags(paragraph(text, "Flags"))}}
	for _, match := range commandLine.FindAllStringSubmatch(paragraph(text, "Available Commands"), -1) {
		if match[1] != "help" && name != "mpiport completion" {
			all = append(all, helps(t, name+" "+match[1])...)
		}
	}
	return all
}

// A flag that three commands or more describe alike is explained once.
func commandReference(t *testing.T) string {
	all, uses := helps(t, "mpiport"), map[option]int{}
	for _, h := range all {
		for _, o := range h.flags {
			uses[o]++
		}
	}
	shared := map[string]option{}
	for _, h := range all {
		for _, o := range h.flags {
			if uses[o] >= 3 && uses[o] > uses[shared[o.name]] {
				shared[o.name] = o
			}
		}
	}
	heading := []string{"flag", "meaning"}
	var parts []string
	for _, h := range all {
		synopsis := h.usage
		if h.examples != "" {
			synopsis += "\n\n" + h.examples
		}
		parts = append(parts, "## "+h.name+"\n", plain(h.about)+"\n", "```text\n"+strings.ReplaceAll("\n"+synopsis, "\n  ", "\n")[1:]+"\n```\n")
		var own [][]string
		var others []string
		for _, o := range h.flags {
			if shared[o.name] == o {
				others = append(others, o.name)
			} else {
				own = append(own, o.row())
			}
		}
		if own != nil {
			parts = append(parts, table(heading, own))
		}
		if others != nil {
			parts = append(parts, "[Shared flags](#shared-flags): "+code(others...)+".\n")
		}
	}
	var rows [][]string
	for _, name := range slices.Sorted(maps.Keys(shared)) {
		rows = append(rows, shared[name].row())
	}
	return strings.Join(append(parts, "## Shared flags\n", table(heading, rows)), "\n")
}

// mageTargets gives each target's comment.
func mageTargets(t *testing.T) map[string]string {
	t.Helper()
	file, err := parser.ParseFile(token.NewFileSet(), "magefile.go", read(t, "magefile.go"), parser.ParseComments)
	if err != nil {
		t.Fatal(err)
	}
	targets := map[string]string{}
	for _, declaration := range file.Decls {
		if f, ok := declaration.(*ast.FuncDecl); ok && f.Name.IsExported() {
			name := f.Name.Name
			if f.Recv != nil {
				name = f.Recv.List[0].Type.(*ast.Ident).Name + ":" + name
			}
			targets[strings.ToLower(name)] = strings.TrimPrefix(f.Doc.Text(), f.Name.Name)
		}
	}
	return targets
}

func mageTable(t *testing.T) string {
	targets := mageTargets(t)
	var rows [][]string
	for _, name := range slices.Sorted(maps.Keys(targets)) {
		rows = append(rows, []string{code(name), plain(targets[name])})
	}
	return table([]string{"target", "what it does"}, rows)
}

func probeHelp(t *testing.T) string {
	return "```text\n" + output(t, "mpiprobe --help") + "```\n"
}
