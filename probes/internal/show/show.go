// Package show words a report for a person.
package show

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/mpiport/mpiport/facts"
	"github.com/mpiport/mpiport/finding"
)

// group is nodes that agree. The first of them supplies the details.
type group struct {
	names    []string
	rows     rows
	findings []finding.Finding
}

// Report shows the largest group in full, and the others by how they differ from it.
func Report(report facts.Report) string {
	var out strings.Builder
	groups := fold(report.Nodes)
	for i, g := range groups {
		if i == 0 {
			g.write(&out, nil)
		} else {
			out.WriteString("\n")
			g.write(&out, groups[0])
		}
	}
	dead := 0
	for _, node := range report.Nodes {
		if node.Error == "" {
			continue
		}
		if dead++; dead == 1 && len(groups) > 0 {
			out.WriteString("\n")
		}
		fmt.Fprintf(&out, "%s: NOT PROBED: %s\n", plain(node.Name), plain(node.Error))
	}
	if len(report.Nodes) > 1 {
		failed := 0
		for _, g := range groups {
			if g.has(finding.Fatal) {
				failed += len(g.names)
			}
		}
		fmt.Fprintf(&out, "\n%d nodes: %d ok, %d failed, %d not probed\n", len(report.Nodes), len(report.Nodes)-failed-dead, failed, dead)
	}
	return out.String()
}

func fold(nodes []facts.Node) []*group {
	var groups []*group
	byKey := map[string]*group{}
	for _, node := range nodes {
		if node.Error != "" {
			continue
		}
		described := describe(node)
		var key strings.Builder
		for _, r := range described {
			key.WriteString(r.name + "\x00" + r.value + "\x00")
		}
		for _, f := range node.Findings {
			key.WriteString(kind(f) + "\x00")
		}
		g := byKey[key.String()]
		if g == nil {
			g = &group{rows: described, findings: node.Findings}
			byKey[key.String()] = g
			groups = append(groups, g)
		}
		g.names = append(g.names, node.Name)
	}
	slices.SortStableFunc(groups, func(a, b *group) int { return len(b.names) - len(a.names) })
	return groups
}

// kind is a finding without its evidence, which holds names and measurements.
func kind(f finding.Finding) string { return string(f.Severity) + " " + f.ID + " " + f.Remedy }

func (g *group) has(severity finding.Severity) bool {
	return slices.ContainsFunc(g.findings, func(f finding.Finding) bool { return f.Severity == severity })
}

func (g *group) verdict() string {
	switch {
	case g.has(finding.Fatal):
		return "FAILED"
	case g.has(finding.Slow):
		return "ok, with warnings"
	}
	return "ok"
}

// write shows what differs from usual, or everything where that is nil.
func (g *group) write(out *strings.Builder, usual *group) {
	fmt.Fprintf(out, "%s: %s", plain(foldNames(g.names)), g.verdict())
	if len(g.names) > 1 {
		fmt.Fprintf(out, " (%d nodes; details from %s)", len(g.names), plain(g.names[0]))
	}
	shown := g.rows
	if usual != nil {
		out.WriteString("; differs from the first entry")
		shown = g.differences(usual)
	}
	out.WriteString("\n")
	width := 12
	for _, r := range shown {
		width = max(width, len(r.name))
	}
	for _, r := range shown {
		fmt.Fprintf(out, "  %-*s %s%s\n", width, plain(r.name), plain(r.value), given(" (%s)", plain(r.detail)))
	}
	for _, f := range g.findings {
		fmt.Fprintf(out, "  [%s] %s: %s\n", plain(string(f.Severity)), plain(f.ID), plain(f.Evidence))
		if usual == nil || !usual.shares(f) {
			fmt.Fprintf(out, "      cause:   %s\n      confirm: %s\n      remedy:  %s\n", plain(f.Cause), plain(f.Confirm), plain(f.Remedy))
		}
	}
	if usual != nil {
		for _, f := range usual.findings {
			if !slices.ContainsFunc(g.findings, func(own finding.Finding) bool { return own.ID == f.ID }) {
				fmt.Fprintf(out, "  without %s\n", plain(f.ID))
			}
		}
	}
}

func (g *group) shares(f finding.Finding) bool {
	return slices.ContainsFunc(g.findings, func(own finding.Finding) bool { return kind(own) == kind(f) && own.Cause == f.Cause })
}

func (g *group) differences(usual *group) rows {
	var differ rows
	for _, r := range g.rows {
		if other := usual.rows.value(r.name); other != r.value {
			differ.add(r.name, r.value, "first entry: "+cmp.Or(other, "none"))
		}
	}
	for _, r := range usual.rows {
		if g.rows.value(r.name) == "" {
			differ.add(r.name, "none", "first entry: "+r.value)
		}
	}
	return differ
}

func (r rows) value(name string) string {
	for _, candidate := range r {
		if candidate.name == name {
			return candidate.value
		}
	}
	return ""
}

// plain keeps text from another machine on one line, and free of escape sequences.
func plain(text string) string {
	return strings.Join(strings.FieldsFunc(text, unicode.IsControl), " ")
}
