package suites

import (
	"cmp"
	"context"
	"math"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/mpiport/mpiport/internal/config/recipe"
	"github.com/mpiport/mpiport/internal/result"
	"github.com/mpiport/mpiport/internal/verify/launch"
)

// smallMessage is the largest size whose time counts as a latency.
const smallMessage = 64

// prepareBenchmarks compiles nothing: the test runs those of its benchmarks that the install has.
func prepareBenchmarks(_ context.Context, r *Runner, t test) (runFunc, error) {
	return func(ctx context.Context) ([]Case, error) {
		var cases []Case
		for _, b := range r.bed.Recipe.BenchmarksOf(t.name) {
			file := r.bed.FindFile(b.Program...)
			if file == "" {
				cases = append(cases, skipped(b.Name, "the install does not have the "+strings.ToUpper(t.name)+" benchmarks"))
				continue
			}
			c, err := r.runSized(ctx, t.name, b.Name, b.Ranks, benchmarkJob(r.bed, b, file), &benchmarkOutput{benchmark: b})
			if err != nil {
				return nil, err
			}
			cases = append(cases, c)
		}
		if slices.ContainsFunc(cases, func(c Case) bool { return c.Verdict != result.Skip }) {
			for i := range cases {
				if cases[i].Verdict == result.Skip {
					cases[i].Reason = "the install does not have it"
				}
			}
		}
		return cases, nil
	}, nil
}

func benchmarkJob(bed *launch.Testbed, b recipe.Benchmark, file string) launch.Job {
	job := launch.Job{Name: b.Test, Command: []string{filepath.Join(bed.NodePrefix, file)}}
	ranks := strconv.Itoa(cmp.Or(b.Ranks, suitePerNode(bed)*len(bed.Hosts)))
	for _, word := range b.Args {
		job.Command = append(job.Command, strings.ReplaceAll(word, "{ranks}", ranks))
	}
	if !bed.Parts.System {
		// It was linked elsewhere, and may have no run path or an old one.
		job.Env = map[string]string{"LD_LIBRARY_PATH": bed.LibraryPath()}
	}
	return job
}

// benchmarkOutput reads a benchmark's rows: a size in bytes, and then numbers.
type benchmarkOutput struct {
	excerpt
	benchmark recipe.Benchmark
	figures   []result.Figure
}

func (o *benchmarkOutput) Parse(line string) (progress, decided bool) {
	row, isRow := o.row(line)
	// Sizes only rise, which also bounds what a program that prints without end can add.
	if isRow = isRow && (len(o.figures) == 0 || row.Bytes > o.figures[len(o.figures)-1].Bytes); isRow {
		o.figures = append(o.figures, row)
	} else if !strings.HasPrefix(line, "#") {
		o.add(line)
	}
	return isRow, false
}

func (o *benchmarkOutput) row(line string) (row result.Figure, isRow bool) {
	fields := strings.Fields(line)
	if len(fields) < max(o.benchmark.LatencyColumn, o.benchmark.BandwidthColumn, 1) {
		return row, false
	}
	bytes, err := strconv.Atoi(fields[0])
	isRow = err == nil && bytes >= 0
	column := func(number int) *float64 {
		if number == 0 {
			return nil
		}
		value, err := strconv.ParseFloat(fields[number-1], 64)
		isRow = isRow && err == nil && value >= 0 && !math.IsInf(value, 0)
		return &value
	}
	row = result.Figure{Bytes: bytes, LatencyMicroseconds: column(o.benchmark.LatencyColumn), MegabytesPerSecond: column(o.benchmark.BandwidthColumn)}
	return row, isRow
}

func (o *benchmarkOutput) judge(c *Case) {
	if len(o.figures) == 0 {
		reason := "it printed no figures"
		if c.Verdict == result.Fail {
			reason += ": " + c.Reason
		}
		c.fail(result.Launch, reason)
		return
	}
	c.Figures, c.LastGoodBytes = o.figures, new(o.figures[len(o.figures)-1].Bytes)
	for _, row := range o.figures {
		if time := row.LatencyMicroseconds; time != nil && *time > 0 && row.Bytes > 0 && row.Bytes <= smallMessage &&
			(c.LatencyMicroseconds == 0 || *time < c.LatencyMicroseconds) {
			c.LatencyMicroseconds = *time
		}
		if row.MegabytesPerSecond != nil {
			c.MegabytesPerSecond = max(c.MegabytesPerSecond, *row.MegabytesPerSecond)
		}
	}
}
