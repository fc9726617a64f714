// Package removal measures the test barriers: it takes one barrier at a time out of a copy of a real aarch64 install,
// and counts those that the test misses.
package removal

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/mpiport/mpiport/internal/base/fsutil"
	"github.com/mpiport/mpiport/internal/verify/barriers"
)

// A barrier is judged by the first of these cases that executes it. Those on other CPUs differ only in libgcc's atomic functions.
var cases = []string{"processes", "threads"}

// Options say what to measure.
type Options struct {
	// Command is the mpiport to measure, and Prefix an install for aarch64 that was built --with debug.
	Command, Prefix string
	// Only matches the names of the barriers to take out.
	Only *regexp.Regexp
	Out  io.Writer
}

// barrier is a line of the source, with each of its instructions that was executed.
type barrier struct {
	offsets map[string][]uint64
	// firstCase is the first that executed it.
	firstCase string
}

// Counts sum up the barriers that were taken out.
type Counts struct{ Caught, Redundant, Outside, Unexplained int }

// Measure prints what became of each barrier of the shared-memory transports.
func Measure(ctx context.Context, o Options) (counts Counts, err error) {
	known, err := loadReview()
	if err != nil {
		return counts, err
	}
	dir, err := os.MkdirTemp("", "mpiport-removal")
	if err != nil {
		return counts, err
	}
	defer os.RemoveAll(dir)
	copied := install{o.Command, filepath.Join(dir, "install")}
	if err := fsutil.Copy(o.Prefix, copied.prefix); err != nil {
		return counts, err
	}
	executed, err := copied.executedBarriers(ctx, known)
	if err != nil {
		return counts, err
	}
	for _, name := range slices.Sorted(maps.Keys(executed)) {
		if !o.Only.MatchString(name) {
			continue
		}
		report, err := copied.traceWithout(ctx, executed[name])
		if err != nil {
			return counts, fmt.Errorf("without %s: %w", name, err)
		}
		fmt.Fprintf(o.Out, "%s\n    %s\n", name, counts.add(report, known.reasonFor(name)))
	}
	fmt.Fprintf(o.Out, "\n%d caught, %d redundant, %d outside the model, %d unexplained\n", counts.Caught, counts.Redundant, counts.Outside, counts.Unexplained)
	return counts, nil
}

func (c *Counts) add(report string, r reason) string {
	switch {
	case report != "":
		c.Caught++
		return "caught: " + report
	case r.Redundant != "":
		c.Redundant++
		return "redundant: " + r.Redundant
	case r.Outside != "":
		c.Outside++
		return "outside the model: " + r.Outside
	}
	c.Unexplained++
	return "missed, and review.toml gives no reason"
}

// executedBarriers traces the install as it is, which must pass.
func (i install) executedBarriers(ctx context.Context, known review) (map[string]*barrier, error) {
	found := map[string]*barrier{}
	for _, name := range cases {
		run, err := i.trace(ctx, name)
		if err != nil {
			return nil, err
		} else if run.report != "" {
			return nil, fmt.Errorf("the test fails with no barrier taken out: %s", run.report)
		}
		trace, err := barriers.ReadTrace(run.file)
		if err != nil {
			return nil, err
		}
		for _, b := range trace.Barriers() {
			if !strings.HasPrefix(b.File, i.prefix) || !known.isTransport(b.Place) {
				continue
			}
			key := b.Source()
			if b.Shared {
				// One of libgcc's functions orders for all its callers or for none.
				key = b.Through
			}
			entry := cmp.Or(found[key], &barrier{map[string][]uint64{}, name})
			entry.offsets[b.File] = append(entry.offsets[b.File], b.Offset)
			found[key] = entry
		}
	}
	if len(found) == 0 {
		return nil, fmt.Errorf("%s executed no barrier in the files that review.toml lists; build it --with debug", i.prefix)
	}
	return found, nil
}

// traceWithout returns what the test reports when the barrier is missing.
func (i install) traceWithout(ctx context.Context, b *barrier) (report string, err error) {
	for file, offsets := range b.offsets {
		var restore func() error
		if restore, err = takeOut(file, offsets); err != nil {
			return "", err
		}
		defer func() { err = cmp.Or(err, restore()) }()
	}
	run, err := i.trace(ctx, b.firstCase)
	return run.report, err
}
