package manual

import (
	"fmt"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// resolve checks a path in the checkout, which may have an anchor.
func resolve(t *testing.T, target string) error {
	t.Helper()
	file, anchor, _ := strings.Cut(target, "#")
	if _, err := os.Stat(path.Join(root, file)); err != nil {
		return fmt.Errorf("there is no %s", file)
	}
	if anchor != "" && !slices.ContainsFunc(parse(t, file).sections, func(s section) bool { return s.anchor == anchor }) {
		return fmt.Errorf("%s has no heading #%s", file, anchor)
	}
	return nil
}

func TestLinksResolve(t *testing.T) {
	for _, p := range pages(t) {
		for _, link := range p.links {
			target := path.Join(path.Dir(p.name), link)
			if strings.HasPrefix(link, "https://") {
				continue
			} else if strings.HasPrefix(link, "#") {
				target = p.name + link
			}
			if err := resolve(t, target); err != nil {
				t.Errorf("%s: %v", p.name, err)
			}
		}
	}
}

func TestTheReadmeLinksToEveryPage(t *testing.T) {
	links := parse(t, "README.md").links
	for _, name := range files(t, ".md", "docs") {
		if !slices.Contains(links, name) {
			t.Errorf("README.md has no link to %s", name)
		}
	}
}

// recipes/ is left out: a recipe's comments are part of the key of a stored bisect, so they cannot follow a page that moves.
func TestPointersToTheManualResolve(t *testing.T) {
	pointer := regexp.MustCompile(`\bdocs/[\w/-]+\.md(#[\w-]+)?`)
	for _, name := range files(t, "", ".ci", ".github", "cmd", "contrib", "facts", "finding", "internal", "platforms", "probes", "rules") {
		if strings.HasSuffix(name, "_test.go") {
			continue
		}
		for _, target := range pointer.FindAllString(read(t, name), -1) {
			if err := resolve(t, target); err != nil {
				t.Errorf("%s: %v", name, err)
			}
		}
	}
}

func TestSourcePathsExist(t *testing.T) {
	sourcePath := regexp.MustCompile(`\b(internal|cmd)/[\w/.]*\w`)
	for _, p := range pages(t) {
		for _, target := range sourcePath.FindAllString(read(t, p.name), -1) {
			if err := resolve(t, target); err != nil {
				t.Errorf("%s: %v", p.name, err)
			}
		}
	}
}
