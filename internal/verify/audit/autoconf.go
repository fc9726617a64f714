package audit

import (
	"bytes"
	"context"
	"fmt"
	"path"
	"regexp"
	"slices"
	"time"

	"al.essio.dev/pkg/shellescape"

	"github.com/mpiport/mpiport/finding"
	"github.com/mpiport/mpiport/internal/base/process"
	"github.com/mpiport/mpiport/internal/verify/cpp"
)

const scriptTimeout = 5 * time.Second

var (
	scriptDate  = regexp.MustCompile(`(?m)^timestamp=.*`)
	linuxCases  = regexp.MustCompile(`([\w*?\[\]]+):Linux:`)
	staleRemedy = "Replace it with a current one, such as automake's, or run autoreconf -fi."
)

// configSub runs the script, as its patterns are too intricate to read.
func (m *machine) configSub(ctx context.Context, file string, script []byte) ([]Finding, error) {
	ctx, cancel := context.WithTimeout(ctx, scriptTimeout)
	defer cancel()
	input := bytes.NewReader(bytes.ReplaceAll(script, []byte("\r\n"), []byte("\n")))
	if err := (process.Command{Args: []string{"sh", "-s", m.Triple}, Dir: "/", Env: m.Env, Stdin: input, Group: true}).Run(ctx); !process.Exited(err) {
		return nil, err
	}
	return []Finding{m.staleScript(file, script, fmt.Sprintf("It does not know %s, so configure stops at once.", m.Triple),
		shellescape.QuoteCommand([]string{"sh", file, m.Triple}))}, nil
}

func (m *machine) configGuess(file string, script []byte) []Finding {
	cases := linuxCases.FindAllSubmatch(script, -1)
	if len(cases) == 0 || slices.ContainsFunc(cases, func(match [][]byte) bool {
		knows, _ := path.Match(string(match[1]), m.Arch)
		return knows
	}) {
		return nil
	}
	f := m.staleScript(file, script, fmt.Sprintf("It does not know %s, so on such a machine configure stops unless it is given --build=%s.", m.Arch, m.Triple),
		shellescape.QuoteCommand([]string{"grep", m.Arch + ":Linux", file}))
	if !m.Native {
		f.demote("a cross build does not guess")
	}
	return []Finding{f}
}

func (m *machine) staleScript(file string, script []byte, cause, confirm string) Finding {
	at := line{cpp.Line{Number: 1, Text: "it has no date"}, place{reach: cpp.Yes}}
	if date := scriptDate.FindIndex(script); date != nil {
		at.Line = cpp.Line{Number: 1 + bytes.Count(script[:date[0]], []byte("\n")), Text: string(script[date[0]:date[1]])}
	}
	return (&view{machine: m, path: file}).finding(at, staleConfig, finding.Fatal, cause, confirm, staleRemedy)
}
