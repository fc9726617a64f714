package show

import (
	"cmp"
	"slices"
	"strings"

	"github.com/mpiport/mpiport/facts"
)

// Differences has a column for each group of like nodes, and a row for each fact on which groups differ.
func Differences(nodes []facts.Node) [][]string {
	groups := fold(nodes)
	var names []string
	table := [][]string{{"fact"}}
	for _, g := range groups {
		table[0] = append(table[0], plain(foldNames(g.names)))
		var found []string
		for _, f := range g.findings {
			found = append(found, f.ID+" ("+string(f.Severity)+")")
		}
		g.rows.add("findings", strings.Join(found, ", "), "")
		for _, r := range g.rows {
			if !slices.Contains(names, r.name) {
				names = append(names, r.name)
			}
		}
	}
	for _, name := range names {
		line := []string{plain(name)}
		for _, g := range groups {
			line = append(line, plain(cmp.Or(g.rows.value(name), "none")))
		}
		if slices.ContainsFunc(line[1:], func(value string) bool { return value != line[1] }) {
			table = append(table, line)
		}
	}
	return table
}
