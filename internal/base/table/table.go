// Package table prints rows in aligned columns.
package table

import (
	"bytes"
	"fmt"
	"io"
	"regexp"
	"strings"
	"text/tabwriter"
)

var trailingBlanks = regexp.MustCompile(`(?m) +$`)

// Write prints the rows.
func Write(w io.Writer, rows [][]string) error {
	var text bytes.Buffer
	columns := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		fmt.Fprintln(columns, strings.Join(row, "\t"))
	}
	_ = columns.Flush() // a buffer takes all
	_, err := w.Write(trailingBlanks.ReplaceAll(text.Bytes(), nil))
	return err
}
