package smoke

import (
	"context"
	"math"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/mpiport/mpiport/internal/config/recipe"
	"github.com/mpiport/mpiport/internal/result"
)

// smallMessage is the largest size whose time counts as a latency.
const smallMessage = 64

// benchmarkRunner runs those of a test's benchmarks that the install has.
func (s *session) benchmarkRunner(test string) runner {
	return func(ctx context.Context) ([]Case, error) {
		var cases []Case
		for _, b := range s.Recipe.BenchmarksOf(test) {
			file := s.FindFile(b.Program...)
			if file == "" {
				cases = append(cases, skipped(b.Name, "the install does not have the "+strings.ToUpper(test)+" benchmarks"))
				continue
			}
			c, err := s.runForeign(ctx, s.benchmarkProgram(b, file), &table{benchmark: b})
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
	}
}

func (s *session) benchmarkProgram(b recipe.Benchmark, file string) foreignProgram {
	p := foreignProgram{name: b.Name, logName: b.Test, ranks: b.Ranks, command: []string{filepath.Join(s.nodePrefix, file)}}
	ranks := b.Ranks
	if ranks == 0 {
		ranks = s.suitePerNode() * len(s.hosts)
	}
	p.command = append(p.command, replaceAll(strings.NewReplacer("{ranks}", strconv.Itoa(ranks)), b.Args)...)
	if !s.parts.System {
		// It was linked elsewhere, and may have no run path or an old one.
		directories := append([]string{"{prefix}/" + filepath.Dir(s.parts.Library)}, filepath.SplitList(s.Env.Get("LD_LIBRARY_PATH"))...)
		p.env = map[string]string{"LD_LIBRARY_PATH": strings.Join(directories, ":")}
	}
	return p
}

// table reads a benchmark's rows: a size in bytes, and then numbers.
type table struct {
	excerpt
	benchmark recipe.Benchmark
	figures   []result.Figure
}

func (t *table) hear(line string) (progress, decided bool) {
	row, isRow := t.row(line)
	// Sizes only rise, which also bounds what a program that prints without end can add.
	if isRow = isRow && (len(t.figures) == 0 || row.Bytes > t.figures[len(t.figures)-1].Bytes); isRow {
		t.figures = append(t.figures, row)
	} else if !strings.HasPrefix(line, "#") {
		t.add(line)
	}
	return isRow, false
}

func (t *table) row(line string) (row result.Figure, isRow bool) {
	fields := strings.Fields(line)
	if len(fields) < max(t.benchmark.LatencyColumn, t.benchmark.BandwidthColumn, 1) {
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
	row = result.Figure{Bytes: bytes, LatencyMicroseconds: column(t.benchmark.LatencyColumn), MegabytesPerSecond: column(t.benchmark.BandwidthColumn)}
	return row, isRow
}

func (t *table) judge(c *Case) {
	if len(t.figures) == 0 {
		reason := "it printed no figures"
		if c.Verdict == result.Fail {
			reason += ": " + c.Reason
		}
		c.fail(result.Launch, reason)
		return
	}
	c.Figures, c.LastGoodBytes = t.figures, new(t.figures[len(t.figures)-1].Bytes)
	for _, row := range t.figures {
		if time := row.LatencyMicroseconds; time != nil && *time > 0 && row.Bytes > 0 && row.Bytes <= smallMessage &&
			(c.LatencyMicroseconds == 0 || *time < c.LatencyMicroseconds) {
			c.LatencyMicroseconds = *time
		}
		if row.MegabytesPerSecond != nil {
			c.MegabytesPerSecond = max(c.MegabytesPerSecond, *row.MegabytesPerSecond)
		}
	}
}
