package diagnose

import (
	"cmp"
	"fmt"

	"github.com/mpiport/mpiport/facts"
	"github.com/mpiport/mpiport/finding"
)

// verbs has nothing to say of a node without an adapter, nor of a spare adapter
// that is not cabled.
func (l *list) verbs(v *facts.Verbs) {
	if v == nil {
		return
	}
	for _, device := range v.Devices {
		if spare := device.Status == facts.PortDown && v.Status == facts.VerbsOK; !spare {
			l.add(deviceLack(device))
		}
		if device.RootOnly {
			l.add(deviceLack(facts.Device{Name: device.Name, Status: facts.NoPermission, Error: "only root can open it"}))
		}
		if s := device.Stress; s != nil && s.StoppedBy == "adapter" {
			l.add(&finding.Finding{
				ID: "qp-create-failed", Severity: finding.Slow,
				Evidence: fmt.Sprintf("%s gave %d of %d queue pairs (max_qp %d): %s", device.Name, s.Created, s.Requested, device.MaxQP, s.Error),
				Cause:    "The real ceiling is lower than what was asked for. All of a node's processes share the adapter's queue pairs.",
				Confirm:  "rdma resource show; ulimit -l; sysctl vm.max_map_count",
				Remedy:   "Raise the memlock limit or vm.max_map_count if one of them was reached, or run fewer processes on the node.",
			})
		}
	}
}

func verbsLack(v *facts.Verbs) *finding.Finding {
	for _, device := range v.Devices {
		if lack := deviceLack(device); lack != nil && device.Status == v.Status {
			return lack
		}
	}
	if v.Status == facts.VerbsUnknown {
		return noAnswer(facts.Unknown{Probe: "verbs", Reason: "the adapters could not be listed"})
	}
	return &finding.Finding{
		ID:       "no-verbs-device",
		Evidence: "no usable RDMA adapter was found",
		Cause:    "The node has no adapter, or its container is not shown one.",
		Confirm:  "ls /sys/class/infiniband",
		Remedy:   "Use a node with an adapter. For tests, root can add a software one: rdma link add rxe0 type rxe netdev INTERFACE",
	}
}

var deviceFaults = map[facts.VerbsStatus]finding.Finding{
	facts.NoDriver: {
		ID:      "verbs-no-driver",
		Cause:   "There is an adapter, but the kernel offers no verbs interface to it.",
		Confirm: "lspci -k; ls /sys/class/infiniband_verbs",
		Remedy:  "As root, load ib_uverbs and the adapter's own module, such as mlx5_ib, with modprobe.",
	},
	facts.NoProvider: {
		ID:      "verbs-no-provider",
		Cause:   "The kernel has the adapter, but libibverbs or its provider for this adapter is missing.",
		Confirm: "ls /sys/class/infiniband /etc/libibverbs.d; ibv_devinfo",
		Remedy:  "Install ibverbs-providers (Debian, Ubuntu) or libibverbs (RHEL, SUSE), or name a private copy with --verbs-lib.",
	},
	facts.NoPermission: {
		ID:      "verbs-no-permission",
		Cause:   "An ordinary user cannot open the adapter's device file.",
		Confirm: "ls -l /dev/infiniband",
		Remedy:  "As root: chmod 666 /dev/infiniband/uverbs*, as rdma-core's udev rules do. Give a container --device=/dev/infiniband.",
	},
	facts.OpenFailed: {
		ID:      "verbs-open-failed",
		Cause:   "The provider could not open or query the adapter. It may not match the kernel's driver.",
		Confirm: "ibv_devinfo -v; dmesg | tail",
		Remedy:  "Install a driver and a provider of the same release, and reload the driver.",
	},
	facts.PortDown: {
		ID:      "verbs-port-down",
		Cause:   "No port of the adapter is active.",
		Confirm: "grep . /sys/class/infiniband/*/ports/*/state",
		Remedy:  "For a port that is down, check the cable and bring the link up. One that stays in init needs a subnet manager, such as opensm.",
	},
	facts.QPFailed: {
		ID:      "qp-create-failed",
		Cause:   "The adapter opens, but gives no queue pair.",
		Confirm: "rdma resource show; ulimit -l",
		Remedy:  "Raise the memlock limit, or end the jobs that hold the adapter's queue pairs.",
	},
	facts.VerbsUnknown: {
		ID:      "verbs-untested",
		Cause:   "The kernel shows the adapter, but the probe could not try it.",
		Confirm: "ibv_devinfo -v",
		Remedy:  "Use the mpiprobe of a release, or one that mpiport built with a C compiler at hand, or install ibv_devinfo.",
	},
}

var noQPType = finding.Finding{
	ID:      "verbs-no-qp-type",
	Cause:   "The adapter has no type of queue pair that MPI can use, as where it offers only raw packets.",
	Confirm: "ibv_devinfo -v; rdma link",
	Remedy:  "Turn RDMA on in the adapter's driver or firmware, if it has it. Else use another adapter, or TCP.",
}

func deviceLack(device facts.Device) *finding.Finding {
	fault, ok := deviceFaults[device.Status]
	if !ok {
		return nil
	}
	if device.Status == facts.QPFailed && device.QPTypes != nil {
		fault = noQPType
	}
	fault.Severity = finding.Slow // MPI falls back to TCP
	if device.Status == facts.VerbsUnknown {
		fault.Severity = finding.Harmless
	}
	fault.Evidence = device.Name + ": " + cmp.Or(device.Error, string(device.Status))
	return &fault
}
