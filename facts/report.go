package facts

import (
	"encoding/json"

	"github.com/mpiport/mpiport/finding"
)

// Schema is the version of the JSON that this package writes, and the newest that it reads.
const Schema = 1

// Report is what mpiprobe --json prints.
type Report struct {
	Schema int    `json:"schema"`
	Nodes  []Node `json:"nodes"`
}

// Node is the result of probing one host.
type Node struct {
	Name     string            `json:"name"`
	Emulated bool              `json:"emulated"`
	Findings []finding.Finding `json:"findings"`
	Facts    Facts             `json:"facts"`
	// Error says why the host could not be probed.
	Error string `json:"error,omitempty"`
}

// MarshalJSON fills in the schema, and keeps an empty list from being null.
func (r Report) MarshalJSON() ([]byte, error) {
	type plain Report
	out := plain{Schema: Schema, Nodes: append([]Node{}, r.Nodes...)}
	return json.Marshal(out)
}

// MarshalJSON keeps an empty list from being null.
func (n Node) MarshalJSON() ([]byte, error) {
	type plain Node
	n.Findings = append([]finding.Finding{}, n.Findings...)
	return json.Marshal(plain(n))
}
