package result

// Postmortem is what was left of a failed job.
type Postmortem struct {
	Backtraces []Backtrace `json:"backtraces"`
	Cores      []Core      `json:"cores"`
	// Deaths are the crashes that have no backtrace.
	Deaths []Death `json:"deaths,omitempty"`
	// Notes say what is missing, and why.
	Notes []string `json:"notes"`
}

// Death is the processes that one signal has ended.
type Death struct {
	Processes []Process `json:"processes"`
	Signal    string    `json:"signal"`
}

// FirstSignal is that of the first crash that is listed, or "".
func (p *Postmortem) FirstSignal() string {
	if len(p.Backtraces) > 0 && p.Backtraces[0].Signal != "" {
		return p.Backtraces[0].Signal
	}
	if len(p.Deaths) > 0 {
		return p.Deaths[0].Signal
	}
	return ""
}

// Process is a rank, or another process of the job, such as a launcher's daemon.
type Process struct {
	Rank    *int   `json:"rank,omitempty"`
	Host    string `json:"host"`
	Program string `json:"program"`
}

// Backtrace is a place at which some processes were.
type Backtrace struct {
	Processes []Process `json:"processes"`
	// Signal is what killed them. It is empty for those that were alive.
	Signal string `json:"signal,omitempty"`
	// Frames are those of the thread that crashed, or else of the main one, innermost first.
	Frames []string `json:"frames"`
}

// Core is a core file that was kept.
type Core struct {
	Process
	Path string `json:"path"`
	// Debug is a line for a shell that opens it in gdb.
	Debug string `json:"debug,omitempty"`
}
