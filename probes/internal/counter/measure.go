package counter

import (
	"math"
	"runtime"
	"slices"
	"syscall"
	"time"
	"unsafe"

	"github.com/mpiport/mpiport/facts"
)

// measure leaves the calling thread bound to one CPU.
func measure(read func() uint64) facts.Counter {
	runtime.LockOSThread()
	var counter facts.Counter
	counter.CPUsChecked, counter.CPUsAgree = compareCPUs(read, allowedCPUs(), moveTo)

	first := sample(read)
	step, cost, monotonic := burst(read)
	time.Sleep(10*time.Millisecond - time.Since(first.at))
	last := sample(read)
	if last.ticks <= first.ticks {
		return facts.Counter{Usable: new(false), Error: "it did not advance in 10 ms"}
	}
	hz := float64(last.ticks-first.ticks) / last.at.Sub(first.at).Seconds()
	counter.Usable, counter.Monotonic = new(true), &monotonic
	counter.Hz = int64(math.Round(hz))
	counter.ResolutionNS = hundredths(float64(step) / hz * 1e9)
	counter.CostNS = hundredths(cost)
	return counter
}

func hundredths(x float64) float64 { return math.Round(x*100) / 100 }

type reading struct {
	at    time.Time
	ticks uint64
}

// sample keeps the reading that the clock brackets most tightly, so that being
// preempted does not bend the rate.
func sample(read func() uint64) (best reading) {
	tightest := time.Duration(math.MaxInt64)
	for range 32 {
		before, ticks := time.Now(), read()
		if width := time.Since(before); width < tightest {
			best, tightest = reading{before.Add(width / 2), ticks}, width
		}
	}
	return best
}

// burst finds the smallest step seen, and the nanoseconds a read takes in the quickest round.
func burst(read func() uint64) (step uint64, cost float64, monotonic bool) {
	const rounds, reads = 16, 512
	cost, monotonic = math.Inf(1), true
	previous := read()
	for range rounds {
		start := time.Now()
		for range reads {
			now := read()
			if now < previous {
				monotonic = false
			} else if now > previous && (step == 0 || now-previous < step) {
				step = now - previous
			}
			previous = now
		}
		cost = min(cost, float64(time.Since(start))/reads)
	}
	return step, cost, monotonic
}

// compareCPUs walks the CPUs up and then down, so that an offset of either sign
// shows as a step backwards, if it exceeds the time that a move takes. On a busy
// machine each move waits its turn, so the walk may end early, with no verdict.
func compareCPUs(read func() uint64, cpus []int, move func(cpu int) bool) (checked int, agree *bool) {
	if len(cpus) == 0 {
		return 0, nil
	}
	down := slices.Clone(cpus[:len(cpus)-1])
	slices.Reverse(down)
	start, previous := time.Now(), uint64(0)
	for i, cpu := range slices.Concat(cpus, down) {
		if (i > 4 && time.Since(start) > 50*time.Millisecond) || !move(cpu) {
			return checked, nil
		}
		checked = min(i+1, len(cpus))
		now := read()
		if now < previous {
			return checked, new(false)
		}
		previous = now
	}
	return checked, new(true)
}

const wordBits = 8 * int(unsafe.Sizeof(uintptr(0)))

// cpuSet has room for the kernel's largest NR_CPUS.
type cpuSet [8192 / wordBits]uintptr

func (s *cpuSet) call(number uintptr) bool {
	_, _, errno := syscall.RawSyscall(number, 0, unsafe.Sizeof(*s), uintptr(unsafe.Pointer(s)))
	return errno == 0
}

func allowedCPUs() (cpus []int) {
	var set cpuSet
	set.call(syscall.SYS_SCHED_GETAFFINITY)
	for cpu := range len(set) * wordBits {
		if set[cpu/wordBits]>>(cpu%wordBits)&1 != 0 {
			cpus = append(cpus, cpu)
		}
	}
	return cpus
}

func moveTo(cpu int) bool {
	var set cpuSet
	set[cpu/wordBits] = 1 << (cpu % wordBits)
	return set.call(syscall.SYS_SCHED_SETAFFINITY)
}
