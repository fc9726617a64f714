package barriers

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
)

// Trace is what the plug-in wrote of one job.
type Trace struct {
	Totals
	// Stopped says which limit ended the tracing early, if one did.
	Stopped string

	modules map[int]string
	sites   map[int]site
	polled  []int
	reports []report
	times   map[int]uint64
}

// Totals count a job's threads, its accesses to shared memory, and its loads there of another thread's store.
type Totals struct {
	Threads   int    `json:"threads"`
	Accesses  uint64 `json:"accesses"`
	Exchanges uint64 `json:"exchanges"`
}

// address is an offset in the file of a program or library. Module 0 is none.
type address struct {
	Module int    `json:"module"`
	Offset uint64 `json:"offset"`
}

// site is an instruction, with the call of its function.
type site struct {
	ID     int     `json:"id"`
	At     address `json:"at"`
	Caller address `json:"caller"`
	Atomic bool    `json:"atomic"`
	// Barrier marks a fence, an acquire and a release.
	Barrier bool `json:"barrier"`
}

// report names sites by their ids. See Fault.
type report struct {
	ID            int  `json:"id"`
	First         int  `json:"first"`
	FirstIsStore  bool `json:"first_is_store"`
	Second        int  `json:"second"`
	SecondIsStore bool `json:"second_is_store"`
	FlagStore     int  `json:"flag_store"`
	FlagLoad      int  `json:"flag_load"`
	Released      bool `json:"released"`
	Acquired      bool `json:"acquired"`
	Relayed       bool `json:"relayed"`
	WrongKind     int  `json:"wrong_kind"`
}

// record is a line of the trace, which has one of these.
type record struct {
	Module *struct {
		ID   int    `json:"id"`
		Path string `json:"path"`
	} `json:"module"`
	Site   *site   `json:"site"`
	Polled *int    `json:"polled"`
	Report *report `json:"report"`
	Count  *struct {
		ID    int    `json:"id"`
		Times uint64 `json:"times"`
	} `json:"count"`
	Totals  *Totals `json:"totals"`
	Stopped string  `json:"stopped"`
}

// ReadTrace reads a trace. A job that has mapped no shared memory leaves no file, and its trace is empty.
func ReadTrace(path string) (*Trace, error) {
	file, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return &Trace{}, nil
	} else if err != nil {
		return nil, err
	}
	defer file.Close()
	trace, err := parseTrace(file)
	if err != nil {
		return nil, fmt.Errorf("%s: %w; check that its disk has room, and run the test again", path, err)
	}
	return trace, nil
}

func parseTrace(text io.Reader) (*Trace, error) {
	t := &Trace{modules: map[int]string{}, sites: map[int]site{}, times: map[int]uint64{}}
	decoder := json.NewDecoder(text)
	for line := 1; ; line++ {
		var r record
		switch err := decoder.Decode(&r); {
		case errors.Is(err, io.EOF):
			return t, nil
		case err != nil:
			return nil, fmt.Errorf("line %d: %w", line, err)
		case r.Module != nil:
			t.modules[r.Module.ID] = r.Module.Path
		case r.Site != nil:
			t.sites[r.Site.ID] = *r.Site
		case r.Polled != nil:
			t.polled = append(t.polled, *r.Polled)
		case r.Report != nil:
			t.reports = append(t.reports, *r.Report)
		case r.Count != nil:
			t.times[r.Count.ID] = r.Count.Times
		case r.Totals != nil:
			t.Totals = *r.Totals
		case r.Stopped != "":
			t.Stopped = r.Stopped
		}
	}
}
