package manual

import (
	"flag"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/aymanbagabas/go-udiff"
)

const regenerate = "go test ./internal/dev/manual -run Generated -update"

var update = flag.Bool("update", false, "rewrite the manual's generated parts")

// generators write what stands between <!-- generated: NAME --> and <!-- end -->.
var generators = map[string]func(*testing.T) string{
	"commands":  commandReference,
	"mpiprobe":  probeHelp,
	"mage":      mageTable,
	"platforms": platformTable,
	"stacks":    stackTable,
	"options":   optionTable,
	"proven":    provenTable,
	"patches":   patchTable,
	"checks":    checkTable,
	"tuning":    tuningTable,
	"models":    modelTable,
	"limits":    limitTable,
	"rules":     ruleTable,
}

func TestGeneratedPartsAreCurrent(t *testing.T) {
	part := regexp.MustCompile(`(?s)<!-- generated: (\w+) -->\n.*?<!-- end -->`)
	used := map[string]bool{}
	for _, page := range files(t, ".md", "docs") {
		have := read(t, page)
		want := part.ReplaceAllStringFunc(have, func(old string) string {
			name := part.FindStringSubmatch(old)[1]
			if generators[name] == nil {
				t.Fatalf("%s: there is no generator %s", page, name)
			}
			used[name] = true
			return "<!-- generated: " + name + " -->\n<!-- Do not edit; run " + regenerate + " -->\n\n" + generators[name](t) + "\n<!-- end -->"
		})
		switch {
		case have == want:
		case *update:
			if err := os.WriteFile(filepath.Join(root, page), []byte(want), 0o666); err != nil {
				t.Fatal(err)
			}
		default:
			t.Errorf("%s is stale; run %s\n%s", page, regenerate, udiff.Unified("have", "want", have, want))
		}
	}
	for name := range generators {
		if !used[name] {
			t.Errorf("no page has the generated part %s", name)
		}
	}
}

func table(heading []string, rows [][]string) string {
	line := func(cells []string) string {
		text := "|"
		for _, cell := range cells {
			text += " " + strings.ReplaceAll(strings.Join(strings.Fields(cell), " "), "|", `\|`) + " |"
		}
		return text + "\n"
	}
	text := line(heading) + strings.Repeat("| --- ", len(heading)) + "|\n"
	for _, row := range rows {
		text += line(row)
	}
	return text
}

func code(words ...string) string {
	if len(words) == 0 {
		return ""
	}
	return "`" + strings.Join(words, "`, `") + "`"
}

// plain keeps Markdown from reading text as markup.
var plain = strings.NewReplacer(`\`, `\\`, "*", `\*`, "<", `\<`, "__", `\_\_`, "$", `\$`, "~", `\~`).Replace
