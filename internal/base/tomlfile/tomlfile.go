// Package tomlfile decodes TOML strictly, with errors that name the file and
// the line, and lets several files be laid over one value.
package tomlfile

import (
	"bytes"
	"errors"
	"io"
	"reflect"
	"unicode/utf8"

	"github.com/BurntSushi/toml"

	"github.com/mpiport/mpiport/internal/base/textfile"
	"github.com/mpiport/mpiport/internal/base/usage"
)

// MaxBytes is the largest file that is read.
const MaxBytes = 256 << 10

// Schema is the newest version of the recipe and platform formats.
const Schema = 1

// Document is a parsed file.
type Document struct {
	file  string
	table map[string]any // the parser's untyped form, which never leaves this package
	lines lineIndex
}

// Parse reads a document. file is its name in messages.
func Parse(file string, r io.Reader) (*Document, error) {
	text, err := textfile.Read(r, MaxBytes)
	if errors.Is(err, textfile.ErrTooLarge) {
		return nil, usage.Errorf("%s is larger than the limit of %d KiB for a TOML file; split it with extends", file, MaxBytes>>10)
	}
	if err != nil {
		return nil, usage.Errorf("%s: %w", file, err)
	}
	data := []byte(text)
	if line := tooDeep(data); line > 0 {
		return nil, Pos{File: file, Line: line}.Errorf("tables or lists nest deeper than the limit of %d; flatten them", maxDepth)
	}
	doc := &Document{file: file}
	if _, err := toml.Decode(text, &doc.table); err != nil {
		return nil, syntaxError(file, data, err)
	}
	doc.lines = indexLines(data)
	return doc, doc.takeSchema()
}

// Decode lays the document over the struct that v points to. Tables merge,
// lists of tables grow, and any other value replaces what was there.
// A field of type Pos receives the place of its table.
func (d *Document) Decode(v any) error {
	return d.assign(reflect.ValueOf(v).Elem(), d.table, nil)
}

// takeSchema runs before decoding, so that a newer file is not blamed for its keys.
func (d *Document) takeSchema() error {
	value, present := d.table["schema"]
	if !present {
		return nil
	}
	delete(d.table, "schema")
	at := keyPath{"schema"}
	var schema int
	if err := d.assign(reflect.ValueOf(&schema).Elem(), value, at); err != nil {
		return err
	}
	if schema < 1 || schema > Schema {
		return d.pos(at).Errorf("schema %d is not one that this mpiport reads; write schema = %d, or use a newer mpiport", schema, Schema)
	}
	return nil
}

func syntaxError(file string, data []byte, err error) error {
	var parseErr toml.ParseError
	if !errors.As(err, &parseErr) {
		return usage.Errorf("%s: %w", file, err)
	}
	at := Pos{File: file, Line: max(parseErr.Position.Line, 1)}
	if lines := bytes.Split(data, []byte("\n")); at.Line <= len(lines) {
		if !utf8.Valid(lines[at.Line-1]) {
			return at.Errorf("%s; save the file as UTF-8", parseErr.Message)
		}
		if bytes.ContainsAny(lines[at.Line-1], "\u00a0“”‘’") {
			return at.Errorf("%s; the line has a no-break space or a curly quote, as pasted text may: type plain ones", parseErr.Message)
		}
		if bare := bareValue.FindSubmatch(lines[at.Line-1]); bare != nil {
			return at.Errorf("%s; put text and versions in quotes: %s = %q", parseErr.Message, bare[1], bare[2])
		}
	}
	return at.Errorf("%s; fix the TOML syntax there", parseErr.Message)
}
