package tomlfile

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/pelletier/go-toml/v2/unstable"
)

// keyPath leads to a value. An element of a list is "#" and its index.
type keyPath []string

func (p keyPath) key(name string) keyPath { return append(slices.Clip(p), name) }
func (p keyPath) index(i int) keyPath     { return p.key("#" + strconv.Itoa(i)) }
func (p keyPath) id() string              { return strings.Join(p, "\x00") }

func (p keyPath) String() string {
	return strings.Join(slices.DeleteFunc(slices.Clone(p), func(s string) bool { return strings.HasPrefix(s, "#") }), ".")
}

// lineIndex has the first line and the spelling of each path. BurntSushi/toml
// keeps neither, so they come from go-toml's syntax tree.
type lineIndex map[string]written

type written struct {
	line int
	text string
}

// bareValue finds key = value where the value is a word or a version with no quotes.
var bareValue = regexp.MustCompile(`([\w.-]+)\s*=\s*([<>=]*[\w/-][\w./+-]*)\s*(?:[#,}]|$)`)

type indexer struct {
	index    lineIndex
	newlines []int
	// lengths counts the [[tables]] seen so far at each path.
	lengths map[string]int
	line    int
}

func indexLines(data []byte) lineIndex {
	ix := indexer{index: lineIndex{}, lengths: map[string]int{}, line: 1}
	for i, b := range data {
		if b == '\n' {
			ix.newlines = append(ix.newlines, i)
		}
	}
	var parser unstable.Parser
	parser.Reset(data)
	var table keyPath
	for parser.NextExpression() {
		switch expr := parser.Expression(); expr.Kind {
		case unstable.KeyValue:
			ix.value(ix.keys(table, expr), expr.Value())
		case unstable.Table:
			table = ix.keys(nil, expr)
		case unstable.ArrayTable:
			list := ix.keys(nil, expr)
			table = list.index(ix.lengths[list.id()])
			ix.lengths[list.id()]++
			ix.note(table)
		}
	}
	return ix.index
}

func (ix *indexer) keys(at keyPath, expr *unstable.Node) keyPath {
	for keys := expr.Key(); keys.Next(); {
		if length := ix.lengths[at.id()]; length > 0 {
			at = at.index(length - 1)
		}
		before, _ := slices.BinarySearch(ix.newlines, int(keys.Node().Raw.Offset))
		ix.line = before + 1
		at = at.key(string(keys.Node().Data))
		ix.note(at)
	}
	return at
}

func (ix *indexer) value(at keyPath, value *unstable.Node) {
	switch value.Kind {
	case unstable.InlineTable:
		for pairs := value.Children(); pairs.Next(); {
			ix.value(ix.keys(at, pairs.Node()), pairs.Node().Value())
			ix.note(at)
		}
	case unstable.Array:
		for i, items := 0, value.Children(); items.Next(); i++ {
			ix.value(at.index(i), items.Node())
		}
	default:
		ix.index[at.id()] = written{ix.line, string(value.Data)}
	}
}

func (ix *indexer) note(at keyPath) {
	if _, seen := ix.index[at.id()]; !seen {
		ix.index[at.id()] = written{line: ix.line}
	}
}

// pos is the place of a path, or of its nearest parent that has one.
func (d *Document) pos(at keyPath) Pos {
	for ; len(at) > 0; at = at[:len(at)-1] {
		if found, ok := d.lines[at.id()]; ok {
			return Pos{File: d.file, Line: found.line}
		}
	}
	return Pos{File: d.file, Line: 1}
}
