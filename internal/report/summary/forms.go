package summary

import (
	"bytes"
	"io"
	"path/filepath"

	"github.com/mpiport/mpiport/internal/base/fsutil"
)

// Form is a way to write a summary: its word for --format, and its file.
type Form struct {
	Name, File string
	Write      func(*Summary, io.Writer) error
}

// Forms lists those that are files.
func Forms() []Form {
	return []Form{
		{"html", "report.html", (*Summary).WriteHTML},
		{"markdown", "summary.md", (*Summary).WriteMarkdown},
		{"junit", "junit.xml", (*Summary).WriteJUnit},
	}
}

// WriteForms writes each form's file into dir, and returns their paths.
func (s *Summary) WriteForms(dir string) (files []string, err error) {
	for _, form := range Forms() {
		var text bytes.Buffer
		if err := form.Write(s, &text); err != nil {
			return nil, err
		}
		files = append(files, filepath.Join(dir, form.File))
		if err := fsutil.WriteFile(files[len(files)-1], text.Bytes(), 0o666); err != nil {
			return nil, err
		}
	}
	return files, nil
}
