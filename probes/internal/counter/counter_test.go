package counter

import (
	"runtime"
	"testing"
	"testing/synctest"
	"time"

	"github.com/mpiport/mpiport/probes/internal/kernelfs/fakeroot"
)

// measured gives measure a thread that is thrown away, as it is left bound.
func measured(read func() uint64) (usable, monotonic bool, hz int64) {
	done := make(chan struct{})
	go func() {
		defer close(done)
		runtime.LockOSThread()
		c := measure(read)
		usable, monotonic, hz = *c.Usable, c.Monotonic != nil && *c.Monotonic, c.Hz
	}()
	<-done
	return usable, monotonic, hz
}

func TestAKnownCounterIsMeasured(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		start := time.Now()
		fiftyMHz := func() uint64 { return uint64(time.Since(start) / 20) }
		usable, monotonic, hz := measured(fiftyMHz)
		if !usable || !monotonic || hz != 50e6 || *mismatch(50.01e6, 50e6) || !*mismatch(hz, 62.5e6) || mismatch(hz, 0) != nil {
			t.Errorf("usable %v, monotonic %v, %d Hz", usable, monotonic, hz)
		}
	})
	if usable, _, _ := measured(func() uint64 { return 7 }); usable {
		t.Error("a counter that stands still is called usable")
	}
}

func TestAStepBackIsSeen(t *testing.T) {
	var reads uint64
	step, _, monotonic := burst(func() uint64 {
		if reads++; reads == 1000 {
			return 0
		}
		return 4 * reads
	})
	if monotonic || step != 4 {
		t.Errorf("monotonic %v, step %d", monotonic, step)
	}
}

func TestAnOffsetOfEitherSignIsSeen(t *testing.T) {
	for offset, want := range map[int]bool{0: true, 500: false, -500: false} {
		now, current := 1000, 0
		read := func() uint64 { now++; return uint64(now + current*offset) }
		checked, agree := compareCPUs(read, []int{0, 1}, func(cpu int) bool { current = cpu; return true })
		if checked != 2 || agree == nil || *agree != want {
			t.Errorf("offset %d: %d checked, agree %v", offset, checked, agree)
		}
	}
	if _, agree := compareCPUs(read, []int{0, 1}, func(int) bool { return false }); agree != nil {
		t.Error("a verdict without a move")
	}
}

func TestFirmwareHz(t *testing.T) {
	const tree = "sys/firmware/devicetree/base/cpus/timebase-frequency"
	for want, files := range map[int64]map[string]string{
		10e6:  {tree: "\x00\x98\x96\x80"},
		1e6:   {tree: "\x00\x00\x00\x00\x00\x0f\x42\x40"},
		512e6: {"proc/cpuinfo": "processor\t: 0\n\ntimebase\t: 512000000\n"},
		0:     {},
	} {
		if got := firmwareHz(fakeroot.New(t, files)); got != want {
			t.Errorf("got %d, want %d", got, want)
		}
	}
}
