package plan

import (
	"cmp"
	"strings"

	"github.com/mpiport/mpiport/finding"
	"github.com/mpiport/mpiport/internal/result"
)

// Cell is the plan as reports give it, for an install at prefix.
func (p *Plan) Cell(prefix string) *result.Cell {
	c := result.NewCell(p.Platform.Name, p.Recipe.Name, p.Release.Version.String(), "")
	c.Options, c.Choices, c.Proven = p.Options, p.Choices, append(c.Proven, p.Release.Proven...)
	if c.Unsupported = p.Unsupported; c.Unsupported != nil {
		c.Verdict = result.Unsupported
		remedy := "Choose another stack, platform or option."
		if c.Unsupported.Nearest != "" {
			remedy = "The nearest version that works is " + c.Unsupported.Nearest + ": --stack " + c.Stack + "@" + c.Unsupported.Nearest
		}
		c.Findings = append(c.Findings, finding.Finding{
			ID: "unsupported", Severity: finding.Fatal, Evidence: c.Unsupported.From, Cause: c.Unsupported.Why,
			Confirm: "mpiport plan " + c.Platform + " --stack " + c.Stack + "@" + c.Version, Remedy: remedy,
		})
		return c
	}
	c.Verdict, c.Prefix = result.Planned, prefix
	for _, known := range p.KnownFailures {
		c.Known = append(c.Known, result.Known{Fails: append([]string{}, known.Fails...), Intermittent: known.Intermittent, Why: strings.TrimSpace(known.Why), From: known.Pos.String()})
	}
	for _, bug := range p.KnownBugs {
		c.KnownBugs = append(c.KnownBugs, result.KnownBug{Cases: bug.Cases, Sometimes: bug.Sometimes || bug.Links != "", Why: strings.TrimSpace(bug.Why), From: bug.Pos.String()})
	}
	c.Configure, c.Patches = p.ConfigureLine(prefix, p.Installs), p.Values(result.ChoicePatch)
	for _, library := range p.Built {
		c.Libraries = append(c.Libraries, library.In(p.Installs).Cell(library.PrefixIn(cmp.Or(p.Installs, installsMark))).AsLibrary())
	}
	for _, s := range []result.Source{
		{Origin: "upstream", URL: p.Release.URL, SHA256: p.Release.SHA256},
		{Origin: "distro", URL: p.Release.Distro.Path, SHA256: p.Release.Distro.SHA256},
	} {
		if s.SHA256 != "" {
			c.Sources = append(c.Sources, s)
		}
	}
	return c
}
