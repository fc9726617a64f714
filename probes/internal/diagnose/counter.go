package diagnose

import (
	"cmp"
	"fmt"

	"github.com/mpiport/mpiport/facts"
	"github.com/mpiport/mpiport/finding"
	"github.com/mpiport/mpiport/probes/internal/units"
)

const showClocksource = "cat /sys/devices/system/clocksource/clocksource0/current_clocksource; dmesg | grep -i -e clocksource -e timer"

func counterLack(c *facts.Counter) *finding.Finding {
	if !is(c.Usable, false) {
		return nil
	}
	return &finding.Finding{
		ID: "no-cycle-counter", Severity: finding.Slow,
		Evidence: cmp.Or(c.Name, "the counter") + ": " + cmp.Or(c.Error, "not usable"),
		Cause:    "User space cannot use the counter, so a stack that reads it for its timers dies or hangs.",
		Confirm:  showClocksource,
		Remedy:   "Use a kernel, firmware or hypervisor that lets user space read it. Until then, programs must take their time from clock_gettime.",
	}
}

func (l *list) counter(c *facts.Counter) {
	if c == nil {
		return
	}
	l.add(counterLack(c))
	if is(c.RateMismatch, true) {
		l.add(&finding.Finding{
			ID: "counter-rate-mismatch", Severity: finding.Harmless,
			Evidence: fmt.Sprintf("%s is declared to run at %s and runs at %s", c.Name, units.Hz(c.DeclaredHz), units.Hz(c.Hz)),
			Cause:    "The firmware declares a wrong rate, so times and bandwidths that are derived from it are wrong.",
			Confirm:  showClocksource,
			Remedy:   "Update the firmware, or correct the rate that it declares.",
		})
	}
	unsteady := ""
	switch {
	case is(c.Monotonic, false):
		unsteady = "ran backwards on one CPU"
	case is(c.CPUsAgree, false):
		unsteady = "ran backwards on a move between CPUs"
	default:
		return
	}
	l.add(&finding.Finding{
		ID: "counter-unsteady", Severity: finding.Harmless,
		Evidence: c.Name + " " + unsteady,
		Cause:    "The counter is not one steady clock, so an interval that is timed with it can be wrong or negative.",
		Confirm:  showClocksource,
		Remedy:   "Update the firmware and the kernel. Until then, bind each rank to one CPU.",
	})
}
