package manual

import (
	"regexp"
	"strings"
	"testing"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/text"
)

type page struct {
	name     string
	links    []string
	blocks   []block
	sections []section
}

// A block is fenced code.
type block struct{ language, text string }

// A section is a heading, and the inline code up to the next.
type section struct {
	anchor string
	code   []string
}

var notInAnchor = regexp.MustCompile(`[^\w -]`)

func pages(t *testing.T) (all []page) {
	t.Helper()
	for _, name := range append(files(t, ".md", "docs", "patches"), "README.md") {
		all = append(all, parse(t, name))
	}
	return all
}

func parse(t *testing.T, name string) page {
	t.Helper()
	source := []byte(read(t, name))
	p := page{name: name, sections: []section{{}}}
	err := ast.Walk(goldmark.DefaultParser().Parse(text.NewReader(source)), func(node ast.Node, entering bool) (ast.WalkStatus, error) {
		if !entering {
			return ast.WalkContinue, nil
		}
		switch node := node.(type) {
		case *ast.Heading:
			title := strings.ToLower(string(node.Lines().Value(source)))
			p.sections = append(p.sections, section{anchor: strings.ReplaceAll(notInAnchor.ReplaceAllString(title, ""), " ", "-")})
		case *ast.Link:
			p.links = append(p.links, string(node.Destination))
		case *ast.Image:
			p.links = append(p.links, string(node.Destination))
		case *ast.FencedCodeBlock:
			p.blocks = append(p.blocks, block{string(node.Language(source)), string(node.Lines().Value(source))})
		case *ast.Text:
			if node.Parent().Kind() == ast.KindCodeSpan {
				last := &p.sections[len(p.sections)-1]
				last.code = append(last.code, string(node.Value(source)))
			}
		}
		return ast.WalkContinue, nil
	})
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func (p page) code() (all []string) {
	for _, s := range p.sections {
		all = append(all, s.code...)
	}
	return all
}
