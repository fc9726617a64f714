package removal

import (
	"context"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/mpiport/mpiport/internal/result"
	"github.com/mpiport/mpiport/internal/verify/barriers"
)

var (
	partTime         = regexp.MustCompile(`(?m)^\w+: ([\d.]+) s$`)
	proportionalSize = regexp.MustCompile(`(?m)^Pss: +(\d+) kB$`)
)

// driverSeconds sums the times that the driver has printed for its parts.
func driverSeconds(b *testing.B, cell *result.Cell, err error) (sum float64) {
	b.Helper()
	if err != nil || cell.Verdict != result.Pass {
		b.Fatalf("the driver did not pass: %+v, %v", cell, err)
	}
	log, err := os.ReadFile(cell.Tests[len(cell.Tests)-1].Cases[0].Log)
	if err != nil {
		b.Fatal(err)
	}
	for _, match := range partTime.FindAllSubmatch(log, -1) {
		seconds, _ := strconv.ParseFloat(string(match[1]), 64)
		sum += seconds
	}
	return sum
}

// peakMemory watches the emulators that have the plug-in, whose shared state it counts once, until ctx ends.
func peakMemory(ctx context.Context) (mebibytes float64) {
	for ; ctx.Err() == nil; time.Sleep(100 * time.Millisecond) {
		processes, _ := filepath.Glob("/proc/[0-9]*")
		var sum float64
		for _, dir := range processes {
			if env, _ := os.ReadFile(dir + "/environ"); strings.Contains(string(env), "QEMU_PLUGIN=") {
				sizes, _ := os.ReadFile(dir + "/smaps_rollup")
				if match := proportionalSize.FindSubmatch(sizes); match != nil {
					kibibytes, _ := strconv.ParseFloat(string(match[1]), 64)
					sum += kibibytes / 1024
				}
			}
		}
		mebibytes = max(mebibytes, sum)
	}
	return mebibytes
}

// BenchmarkCost runs the driver on 4 ranks with and without the plug-in: the driver's own time, and that of the whole command.
func BenchmarkCost(b *testing.B) {
	i := realInstall(b)
	driver := filepath.Join(b.TempDir(), "driver.c")
	if err := os.WriteFile(driver, barriers.Driver, 0o644); err != nil {
		b.Fatal(err)
	}
	var plain, traced, plainWhole, tracedWhole, memory float64
	for b.Loop() {
		cell, err := i.smoke(b.Context(), "--program", driver, "--ppn", "4")
		plain, plainWhole = plain+driverSeconds(b, cell, err), plainWhole+cell.Seconds

		watching, stop := context.WithCancel(b.Context())
		peak := make(chan float64)
		go func() { peak <- peakMemory(watching) }()
		cell, err = i.smoke(b.Context(), "--test", result.BarriersTest, "--barriers-only", cases[0])
		stop()
		memory = max(memory, <-peak)
		traced, tracedWhole = traced+driverSeconds(b, cell, err), tracedWhole+cell.Seconds
	}
	b.ReportMetric(traced/plain, "driver-ratio")
	b.ReportMetric(tracedWhole/plainWhole, "command-ratio")
	b.ReportMetric(memory, "peak-MiB")
}
