// Package counter reads the architecture's counter, in a helper that may die of it.
package counter

import (
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"math"
	"os"
	"strconv"

	"github.com/mpiport/mpiport/facts"
	"github.com/mpiport/mpiport/probes/internal/helper"
	"github.com/mpiport/mpiport/probes/internal/kernelfs"
)

const (
	counterRole = "counter"
	cyclesRole  = "cycles"
)

func init() {
	helper.Serve(counterRole, func(struct{}) facts.Counter {
		counter := measure(read)
		counter.DeclaredHz, counter.Invariant = declared()
		return counter
	})
	helper.Serve(cyclesRole, func(struct{}) uint64 { return readCycles() })
}

// Measure takes a trap for an answer, and a hang for none.
func Measure(ctx context.Context) (*facts.Counter, error) {
	cycles := make(chan *facts.Cycles, 1)
	go func() { cycles <- tryCycles(ctx) }()
	counter, err := helper.Call[facts.Counter](ctx, counterRole, nil)
	counter.Cycles = <-cycles
	if died := trap(err); died != nil {
		counter.Usable, counter.Error = new(false), died.How
	} else if err != nil {
		return nil, err
	}
	counter.Name = name
	if !helper.Emulated() { // else these files describe the host
		counter.Clocksource = kernelfs.Host.Text("sys/devices/system/clocksource/clocksource0/current_clocksource")
		counter.DeclaredHz = cmp.Or(counter.DeclaredHz, firmwareHz(kernelfs.Host))
	}
	counter.RateMismatch = mismatch(counter.Hz, counter.DeclaredHz)
	return &counter, nil
}

// trap picks out a death by the instruction from one by, say, want of memory.
func trap(err error) *helper.Died {
	var died *helper.Died
	if errors.As(err, &died) && died.Trapped() {
		return died
	}
	return nil
}

func tryCycles(ctx context.Context) *facts.Cycles {
	if cyclesName == "" {
		return nil
	}
	_, err := helper.Call[uint64](ctx, cyclesRole, nil)
	if err != nil && trap(err) == nil {
		return nil
	}
	return &facts.Cycles{Name: cyclesName, Readable: err == nil}
}

// mismatch allows 2%: far above the error of measuring, and below any wrong crystal.
func mismatch(measured, declared int64) *bool {
	if measured == 0 || declared == 0 {
		return nil
	}
	return new(math.Abs(float64(measured-declared)) > 0.02*float64(declared))
}

// firmwareHz is the declared rate where no instruction gives it, or 0.
func firmwareHz(root kernelfs.Root) int64 {
	cell, _ := os.ReadFile(root.Path("sys/firmware/devicetree/base/cpus/timebase-frequency"))
	switch len(cell) {
	case 4:
		return int64(binary.BigEndian.Uint32(cell))
	case 8:
		return int64(binary.BigEndian.Uint64(cell))
	}
	hz, _ := strconv.ParseInt(kernelfs.Field(root.Text("proc/cpuinfo"), "timebase"), 10, 64)
	return hz
}
