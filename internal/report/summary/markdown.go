package summary

import (
	"fmt"
	"io"
	"regexp"
	"strings"

	"github.com/mpiport/mpiport/internal/base/printable"
	"github.com/mpiport/mpiport/internal/result/runs"
)

// maxMarkdownBytes stays under the 1 MiB past which GitHub drops a step's summary.
const maxMarkdownBytes = 1000 << 10

var marks = map[runs.Outcome]string{
	runs.Pass: "✅", runs.Built: "🔨", runs.Fail: "❌", runs.KnownFailure: "🟡", runs.UnexpectedPass: "❗", runs.Unsupported: "➖", runs.NotRun: "❓",
}

// WriteMarkdown writes a job summary: the grid, and then what did not pass.
func (s *Summary) WriteMarkdown(w io.Writer) error {
	sections := []string{"## mpiport: " + escape(s.Tally()) + "\n", s.markdownGrid()}
	for _, e := range s.WorstFirst() {
		if e.Outcome != runs.Pass && e.Outcome != runs.Built || len(e.Findings) > 0 {
			sections = append(sections, e.markdown())
		}
	}
	if s.probeFailed() {
		sections = append(sections, "### Probes\n\n"+codeBlock(s.Probed()))
	}
	if table := s.Differences(); table != nil {
		sections = append(sections, "### Differences between nodes\n\n"+markdownTable(table, escape))
	}
	var text strings.Builder
	for i, section := range sections {
		if text.Len()+len(section) > maxMarkdownBytes {
			fmt.Fprintf(&text, "%d more sections do not fit in a job summary. The HTML report has them.\n", len(sections)-i)
			break
		}
		text.WriteString(section + "\n")
	}
	_, err := io.WriteString(w, text.String())
	return err
}

func (s *Summary) markdownGrid() string {
	grid := s.Grid()
	if len(grid.Rows) == 0 {
		return ""
	}
	rows := [][]string{{"platform"}}
	for _, stack := range grid.Stacks {
		rows[0] = append(rows[0], escape(stack))
	}
	for _, row := range grid.Rows {
		line := []string{escape(row.Platform)}
		for _, slot := range row.Slots {
			var results []string
			for _, e := range slot {
				result := marks[e.Outcome] + " " + escape(e.InGrid()) + " " + string(e.Outcome)
				if e.Emulated {
					result += " (emulated)"
				}
				results = append(results, result)
			}
			line = append(line, strings.Join(results, "<br>"))
		}
		rows = append(rows, line)
	}
	return markdownTable(rows, func(escaped string) string { return escaped })
}

func (e *Entry) markdown() string {
	heading := fmt.Sprintf("### %s %s\n\n%s: %s\n", marks[e.Outcome], escape(e.Label), e.Outcome, codeSpan(e.Headline()))
	if evidence := e.evidence(); evidence != "" && e.Outcome != runs.Unsupported {
		return heading + "\n" + codeBlock(evidence)
	}
	return heading
}

func markdownTable(rows [][]string, escape func(string) string) string {
	var text strings.Builder
	for i, row := range rows {
		for _, field := range row {
			text.WriteString("| " + escape(field) + " ")
		}
		if text.WriteString("|\n"); i == 0 {
			text.WriteString(strings.Repeat("| --- ", len(row)) + "|\n")
		}
	}
	return text.String()
}

var (
	// What begins a link without any bracket is among these.
	markup    = regexp.MustCompile("[\\\\`*_\\[\\]<>|&~$#!@:]|(?i:www)\\.")
	backticks = regexp.MustCompile("`+")
)

func escape(text string) string {
	return markup.ReplaceAllStringFunc(oneLine(text), func(mark string) string { return mark[:len(mark)-1] + `\` + mark[len(mark)-1:] })
}

// fence is longer than any run of backticks in text.
func fence(text string, least int) string {
	for _, run := range backticks.FindAllString(text, -1) {
		least = max(least, len(run)+1)
	}
	return strings.Repeat("`", least)
}

func codeSpan(line string) string { return fence(line, 1) + " " + line + " " + fence(line, 1) }

func codeBlock(text string) string {
	text = strings.Join(printable.Lines(strings.Split(strings.TrimRight(text, "\n "), "\n")), "\n")
	return fence(text, 3) + "text\n" + text + "\n" + fence(text, 3) + "\n"
}
