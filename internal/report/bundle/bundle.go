// Package bundle packs what a maintainer asks for in a bug report, without the names of users and hosts.
package bundle

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"path"
	"strings"
	"time"

	"github.com/mpiport/mpiport/internal/base/printable"
	"github.com/mpiport/mpiport/internal/install/pack"
	"github.com/mpiport/mpiport/internal/report"
	"github.com/mpiport/mpiport/internal/report/redact"
	"github.com/mpiport/mpiport/internal/report/summary"
	"github.com/mpiport/mpiport/internal/result"
	"github.com/mpiport/mpiport/internal/result/runs"
)

// Options are what the runs do not say.
type Options struct {
	// Names are more words to replace.
	Names []string
	// Hide takes secrets out of a text.
	Hide func(string) string
}

// Bundle is the report of report --bundle. Replaced is for the user's eyes only.
type Bundle struct {
	Schema   int      `json:"schema"`
	File     string   `json:"file"`
	Files    []string `json:"files"`
	Missing  []string `json:"missing"`
	Replaced []string `json:"replaced"`
}

const top = "mpiport-bundle"

// Write packs a summary and the files of its failed cells.
func Write(file string, original *summary.Summary, o Options) (Bundle, error) {
	b := Bundle{Schema: result.Schema, File: file, Files: []string{}, Missing: []string{}}
	s, err := clone(original)
	if err != nil {
		return b, err
	}
	names := namesIn(original, o.Names)
	redact.EachString(s, func(text string) string { names.Learn(text); return text })
	var files []pack.File
	for i, e := range s.Cells {
		kept := e.Files
		e.Files = []string{}
		for _, name := range kept {
			content, err := original.Cells[i].Run.ReadFile(name)
			if err != nil {
				b.Missing = append(b.Missing, fmt.Sprintf("%s: %v", name, err))
				continue
			}
			names.Learn(string(content))
			_, below, _ := strings.Cut(name, "/")
			name = path.Join("logs", fmt.Sprint(i+1), path.Clean("/"+cmp.Or(below, name)))
			e.Files, files = append(e.Files, name), append(files, pack.File{Name: name, Content: content})
		}
	}
	replace := func(text string) string { return names.Text(o.Hide(text)) }
	redact.EachString(s, replace)
	for i, f := range files {
		files[i] = pack.File{Name: replace(f.Name), Content: []byte(replace(string(f.Content)))}
	}
	for _, form := range append(summary.Forms(), summary.Form{File: "report.json", Write: func(s *summary.Summary, w io.Writer) error { return report.WriteJSON(w, s) }}) {
		var text bytes.Buffer
		if err := form.Write(s, &text); err != nil {
			return b, err
		}
		files = append(files, pack.File{Name: form.File, Content: text.Bytes()})
	}
	for _, f := range files {
		b.Files = append(b.Files, f.Name)
	}
	b.Replaced = append([]string{}, names.Legend()...)
	return b, pack.WriteFiles(file, top, files, time.Now())
}

// clone shares no text with the original, so that none is replaced twice.
func clone(original *summary.Summary) (*summary.Summary, error) {
	text, err := json.Marshal(original)
	if err != nil {
		return nil, err
	}
	s := &summary.Summary{}
	if err := json.Unmarshal(text, s); err != nil {
		return nil, err
	}
	for i, e := range s.Cells {
		e.Run = &runs.Run{Origin: runs.Origin{Started: original.Cells[i].Run.Started}}
	}
	return s, nil
}

// WriteText says where the bundle is, and what was replaced.
func (b Bundle) WriteText(w io.Writer) error {
	const most = 20
	for i, line := range b.Replaced {
		if i == most {
			fmt.Fprintf(w, "  and %d more, which --json lists\n", len(b.Replaced)-most)
			break
		}
		fmt.Fprintln(w, " ", printable.Line(line))
	}
	for _, line := range b.Missing {
		fmt.Fprintln(w, "  left out:", printable.Line(line))
	}
	_, err := fmt.Fprintf(w, "%s has %d files. Look through it before you send it; --redact WORD replaces more.\n", b.File, len(b.Files))
	return err
}
