package result

// CheckKind is what a port check looks at.
type CheckKind string

// The kinds of port check.
const (
	FenceCheck   CheckKind = "fence"
	CounterCheck CheckKind = "counter"
	LayoutCheck  CheckKind = "layout"
)

// Check is the outcome of one port check, as reports give it.
type Check struct {
	Name    CheckKind `json:"name"`
	Subject string    `json:"subject"`
	Verdict Verdict   `json:"verdict"`
	// Detail is what was seen, or the reason for a skip.
	Detail string `json:"detail"`
	// Node is where a counter ran, and Against the platform that a layout was compared with.
	Node    string `json:"node,omitempty"`
	Against string `json:"against,omitempty"`
	// Log has the compiler's command and its output.
	Log string `json:"log,omitempty"`
}

// CheckRecord is what an install keeps of a port check.
type CheckRecord struct {
	Check
	// Key stands for the check as it was declared, so that a changed one is made again.
	Key string `json:"key"`
	// Uncompiled marks a check that failed for not compiling.
	Uncompiled bool `json:"uncompiled,omitempty"`
	// Program is a counter's executable, which ProgramSum tells from that of another build.
	Program    string `json:"program,omitempty"`
	ProgramSum string `json:"program_sum,omitempty"`
	// Types are a layout's measurements.
	Types []TypeLayout `json:"types,omitempty"`
}

// TypeLayout is how a structure lies in memory. Size is in bytes.
type TypeLayout struct {
	Name    string         `json:"name"`
	Size    int64          `json:"size"`
	Members []MemberLayout `json:"members"`
}

// MemberLayout is a member of a structure, or of a structure within it.
type MemberLayout struct {
	Name       string `json:"name"`
	OffsetBits int64  `json:"offset_bits"`
	SizeBits   int64  `json:"size_bits"`
}

// Feature says whether an install has something that its build asked for.
type Feature struct {
	Name    string  `json:"name"`
	Verdict Verdict `json:"verdict"`
	// Detail is the evidence, what was not found, or the reason for a skip.
	Detail string `json:"detail"`
}
