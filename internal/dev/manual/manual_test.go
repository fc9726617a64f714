// Package manual tests the README and the pages under docs/ against the program and its data.
package manual

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/mpiport/mpiport/internal/base/fsutil"
	"github.com/mpiport/mpiport/internal/command/matrix"
	"github.com/mpiport/mpiport/internal/config/catalog"
	"github.com/mpiport/mpiport/internal/report"
)

const root = "../../.."

func read(t *testing.T, file string) string {
	t.Helper()
	text, err := os.ReadFile(file)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func pages(t *testing.T) []string {
	t.Helper()
	docs, _ := filepath.Glob(root + "/docs/*.md")
	if len(docs) == 0 {
		t.Fatal("there are no pages")
	}
	return append(docs, root+"/README.md")
}

// Each example begins with a comment that names its file, and is tried as that file of a site.
func TestExamplesLoad(t *testing.T) {
	for _, page := range pages(t) {
		for _, example := range regexp.MustCompile("(?s)```toml\n(?:# (?:site/)?(\\S+\\.toml)\n)?(.*?)```").FindAllStringSubmatch(read(t, page), -1) {
			if err := try(t.TempDir(), example[1], example[2]); err != nil {
				t.Errorf("%s: %v", page, err)
			}
		}
	}
}

func try(site, file, text string) error {
	if file == "" {
		return fmt.Errorf("this example does not name its file:\n%s", text)
	}
	files := map[string]string{file: text}
	for _, program := range regexp.MustCompile(`"(\w+\.(?:c|mak))"`).FindAllStringSubmatch(text, -1) {
		files[filepath.Join(strings.TrimSuffix(file, ".toml"), program[1])] = ""
	}
	for name, text := range files {
		if err := fsutil.WriteFile(filepath.Join(site, name), []byte(text), 0o666); err != nil {
			return err
		}
	}
	c, err := catalog.Load([]string{site})
	if err != nil {
		return err
	}
	if _, err := c.Rules(); err != nil {
		return err
	}
	m := matrix.Matrix{Catalog: c}
	cells, err := m.Cells()
	if err == nil {
		_, err = m.GitHub(cells) // which plans each
	}
	return err
}

func TestLinksLeadSomewhere(t *testing.T) {
	notInAnchor := regexp.MustCompile(`[^\w -]`)
	for _, page := range pages(t) {
		for _, link := range regexp.MustCompile(`\]\(([\w./-]*)(?:#([\w-]+))?\)`).FindAllStringSubmatch(read(t, page), -1) {
			target := page
			if link[1] != "" {
				target = filepath.Join(filepath.Dir(page), link[1])
			}
			if !fsutil.Exists(target) || link[2] != "" && !slices.ContainsFunc(strings.Split(read(t, target), "\n"), func(line string) bool {
				return strings.HasPrefix(line, "#") && strings.ReplaceAll(strings.TrimSpace(notInAnchor.ReplaceAllString(strings.ToLower(line), "")), " ", "-") == link[2]
			}) {
				t.Errorf("%s: %s leads nowhere", page, link[0])
			}
		}
	}
}

func TestTheTableOfWhatIsProvenIsTheRecipes(t *testing.T) {
	c, err := catalog.Load(nil)
	if err != nil {
		t.Fatal(err)
	}
	heading, rows := "| platform |", map[string]string{}
	for _, r := range c.Recipes() {
		for _, release := range r.Releases {
			if len(release.Proven) == 0 {
				continue
			}
			heading += fmt.Sprintf(" %s %s |", r.Title, release.Version)
			for _, p := range c.Platforms() {
				for _, proof := range release.Proven {
					if proof.Platform == p.Name {
						rows[p.Name] += " " + report.Where(proof.Node, proof.Emulated)
					}
				}
				rows[p.Name] += " |"
			}
		}
	}
	table := heading + "\n" + strings.Repeat("| --- ", strings.Count(heading, "|")-1) + "|\n"
	for _, p := range c.Platforms() {
		table += "| " + p.Name + " |" + rows[p.Name] + "\n"
	}
	if !strings.Contains(read(t, root+"/docs/proven.md"), "\n"+table+"\n") {
		t.Errorf("docs/proven.md should have:\n%s", table)
	}
}
