package result

// Mixed is what a job across two installs saw. Each of its Tests is the worse direction's, with the cases of both.
type Mixed struct {
	Smoke
	Directions []Direction
	// Types are those that cannot travel between the two.
	Types []TypeSizes
	// Refusal says why nothing was launched, if nothing was.
	Refusal *MixedRefusal
	// WorkedAround says that the caller's environment kept the job clear of a known fault.
	WorkedAround bool
}

// Direction is the tests with one side as rank 0, which sends first, and the other as the last rank.
type Direction struct {
	From string `json:"from"`
	To   string `json:"to"`
	// FromHosts and ToHosts are where each side's ranks ran.
	FromHosts []string `json:"from_hosts"`
	ToHosts   []string `json:"to_hosts"`
	Tests     []Test   `json:"tests"`
}

func (d Direction) String() string { return d.From + " -> " + d.To }

// TypeSizes is a C type, with the MPI datatypes that hold one.
type TypeSizes struct {
	CType     string   `json:"c_type"`
	Datatypes []string `json:"datatypes"`
	// Bytes has its size on each side.
	Bytes        int `json:"bytes"`
	AgainstBytes int `json:"against_bytes"`
}

// MismatchID names the finding of two sides that misread each other's messages.
const MismatchID = "heterogeneous-mismatch"

// MixedRefusal is why there can be no mixed job, and where that is written.
type MixedRefusal struct{ Why, From, Remedy string }
