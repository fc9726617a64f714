// Package result holds what mpiport found: verdicts, test results and the steps of a build.
package result

// Schema is the version of the JSON that commands print.
const Schema = 1

// Verdict is how a test, a check or a whole cell came out.
type Verdict string

// The verdicts. Skip is for tests and checks, and the last three are for cells.
const (
	Pass        Verdict = "pass"
	Fail        Verdict = "fail"
	Skip        Verdict = "skip"
	Planned     Verdict = "planned"
	Built       Verdict = "built"
	Unsupported Verdict = "unsupported"
)
