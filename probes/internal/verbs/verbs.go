// Package verbs finds the RDMA adapters, and tries them through libibverbs.
// Only its providers know how to open real adapters and make queue pairs on them.
package verbs

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/mpiport/mpiport/facts"
	"github.com/mpiport/mpiport/probes/internal/helper"
	"github.com/mpiport/mpiport/probes/internal/kernelfs"
)

// Probe holds the settings of the verbs probe.
type Probe struct {
	Root kernelfs.Root
	// Child is the verbs child's program, or nil where this build has none.
	Child []byte
	// Library is the path of a private libibverbs, or "".
	Library string
	// Stress is how many queue pairs to make on each adapter, within StressTime for them all.
	Stress     int
	StressTime time.Duration
}

// trial is what libibverbs made of the adapters.
type trial struct {
	via, note string
	devices   []facts.Device
	// rest is the status of an adapter that is not among devices, and why.
	rest facts.VerbsStatus
	why  string
}

const providerMissing = "libibverbs does not list it"

// Measure keeps what the kernel says even where the library crashes or hangs.
func (p Probe) Measure(ctx context.Context) (*facts.Verbs, error) {
	devices := kernelDevices(p.Root)
	verbs := &facts.Verbs{Via: "sysfs", Devices: devices}
	// Asking libibverbs on a node without RDMA could make the kernel load modules.
	if len(devices) > 0 || p.Library != "" {
		var inUse map[string]int
		if len(devices) > 0 {
			inUse = queuePairsInUse()
		}
		tried := p.try(ctx)
		verbs.Via, verbs.Note, verbs.Devices = tried.via, tried.note, merge(devices, tried)
		for i, device := range verbs.Devices {
			if count, known := inUse[device.Name]; known {
				verbs.Devices[i].QPsInUse = &count
			}
		}
	}
	if len(verbs.Devices) == 0 {
		verbs.Devices = driverlessAdapters(p.Root)
	}
	verbs.Status = best(verbs.Devices)
	if len(verbs.Devices) == 0 && len(p.Root.List("sys/class")) == 0 {
		verbs.Status = facts.VerbsUnknown // without sysfs an adapter would not show
	}
	return verbs, nil
}

func (p Probe) try(ctx context.Context) trial {
	if helper.Emulated() {
		return trial{via: "sysfs", rest: facts.VerbsUnknown, why: "qemu-user does not pass verbs on"}
	}
	tried, childErr := p.runChild(ctx)
	if childErr == nil {
		return tried
	}
	tried, err := p.runDevinfo(ctx)
	if err != nil {
		return trial{via: "sysfs", rest: facts.VerbsUnknown, why: childErr.Error() + ", and " + err.Error()}
	}
	tried.note = childErr.Error()
	if p.Stress > 0 {
		tried.note += ", so --qp-stress was not run"
	}
	return tried
}

// environment puts a private library's directory first, as its providers lie beside it.
func (p Probe) environment() []string {
	if p.Library == "" {
		return os.Environ()
	}
	directory, _ := filepath.Abs(filepath.Dir(p.Library))
	return append(os.Environ(), "LD_LIBRARY_PATH="+strings.TrimSuffix(directory+":"+os.Getenv("LD_LIBRARY_PATH"), ":"))
}

func merge(kernel []facts.Device, tried trial) []facts.Device {
	merged := append([]facts.Device{}, tried.devices...)
	for _, known := range kernel {
		i := slices.IndexFunc(merged, func(d facts.Device) bool { return d.Name == known.Name })
		if i < 0 {
			merged = append(merged, facts.Device{Name: known.Name, Status: tried.rest, Error: tried.why})
			i = len(merged) - 1
		}
		device := &merged[i]
		device.Firmware, device.Transport, device.Ports, device.RootOnly = known.Firmware, known.Transport, known.Ports, known.RootOnly
		// libibverbs skips a device that it cannot reach, and the kernel's reason is the better one.
		if known.Status != "" && device.MaxQP == 0 {
			device.Status, device.Error = known.Status, known.Error
		}
		down := len(device.Ports) > 0 && !slices.ContainsFunc(device.Ports, facts.Port.Active)
		if down && rank(device.Status) > rank(facts.PortDown) {
			device.Status, device.Error = facts.PortDown, facts.PortStates(device.Ports)
		}
	}
	slices.SortFunc(merged, func(a, b facts.Device) int { return strings.Compare(a.Name, b.Name) })
	return merged
}

func rank(status facts.VerbsStatus) int {
	return slices.Index([]facts.VerbsStatus{
		facts.NoAdapter, facts.NoDriver, facts.NoProvider, facts.NoPermission, facts.OpenFailed,
		facts.PortDown, facts.QPFailed, facts.VerbsUnknown, facts.VerbsOK,
	}, status)
}

func best(devices []facts.Device) facts.VerbsStatus {
	status := facts.NoAdapter
	for _, device := range devices {
		if rank(device.Status) > rank(status) {
			status = device.Status
		}
	}
	return status
}
