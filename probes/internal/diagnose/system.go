package diagnose

import (
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"github.com/mpiport/mpiport/facts"
	"github.com/mpiport/mpiport/finding"
	"github.com/mpiport/mpiport/probes/internal/units"
)

const mebibyte = 1 << 20

func below(value, bound int64) bool { return value != facts.Unlimited && value < bound }

func (l *list) memlock(f facts.Facts) {
	if f.Limits == nil || f.Limits.Memlock == nil {
		return
	}
	limit := *f.Limits.Memlock
	var devices []facts.Device
	if f.Verbs != nil {
		devices = f.Verbs.Devices
	}
	linked := slices.ContainsFunc(devices, func(d facts.Device) bool { return slices.ContainsFunc(d.Ports, facts.Port.Active) })
	refused := slices.ContainsFunc(devices, func(d facts.Device) bool { return is(d.MemoryRegistered, false) })
	found := &finding.Finding{
		ID:       "memlock-limit",
		Evidence: fmt.Sprintf("locked memory is limited to %s (hard limit: %s)", units.Bytes(limit.Soft), units.Bytes(limit.Hard)),
		Cause:    "RDMA locks each queue and buffer in memory, and fails when the limit is reached.",
		Confirm:  "ulimit -l",
		Remedy:   "As root, put \"* - memlock unlimited\" in /etc/security/limits.conf, and LimitMEMLOCK=infinity in the unit of the batch daemon.",
	}
	if refused {
		found.Evidence += ", and a 4 MiB buffer could not be registered"
	}
	if limit.Hard == facts.Unlimited {
		found.Remedy = "Run ulimit -l unlimited before the job."
	}
	switch {
	case !below(limit.Soft, 1024*mebibyte):
		return
	case linked && (refused || limit.Soft < 4*mebibyte):
		found.Severity = finding.Fatal
	case linked:
		found.Severity = finding.Slow
	case limit.Soft < 4*mebibyte:
		found.Severity = finding.Harmless
		found.Cause += " No RDMA port is active here now."
	default:
		return
	}
	l.add(found)
}

// openFiles reckons with one rank on each CPU, for which a launcher holds some
// eight pipes and sockets.
func (l *list) openFiles(f facts.Facts) {
	if f.Limits == nil || f.Limits.OpenFiles == nil {
		return
	}
	limit, cpus := *f.Limits.OpenFiles, 0
	if f.CPU != nil {
		for _, model := range f.CPU.Models {
			cpus += model.Count
		}
	}
	wanted := int64(max(1024, 8*cpus+64))
	if !below(limit.Soft, wanted) {
		return
	}
	found := &finding.Finding{
		ID: "open-files-limit", Severity: finding.Slow,
		Evidence: fmt.Sprintf("a process may open %d files, and a full node needs about %d", limit.Soft, wanted),
		Cause:    "The launcher holds pipes and sockets for each rank, and TCP takes one for each peer, so large jobs fail to start.",
		Confirm:  "ulimit -n",
		Remedy:   "As root, put \"* - nofile 65536\" in /etc/security/limits.conf, and LimitNOFILE=65536 in the unit of the batch daemon.",
	}
	if !below(limit.Hard, wanted) {
		found.Remedy = "Run ulimit -n $(ulimit -Hn) before the job."
	}
	if limit.Soft < 64 {
		found.Severity = finding.Fatal
	}
	l.add(found)
}

func (l *list) sharedMemory(shm *facts.SharedMemory) {
	switch {
	case shm == nil:
	case shm.Error != "":
		l.add(&finding.Finding{
			ID: "shm-unusable", Severity: finding.Fatal,
			Evidence: "/dev/shm: " + shm.Error,
			Cause:    "Ranks on one node talk through files in /dev/shm, and none can be made there.",
			Confirm:  "ls -ld /dev/shm; df -i /dev/shm",
			Remedy:   "As root: mkdir -p /dev/shm && mount -t tmpfs -o mode=1777 tmpfs /dev/shm",
		})
	case shm.Bytes != nil && shm.FreeBytes != nil && below(*shm.FreeBytes, 128*mebibyte):
		found := &finding.Finding{
			ID: "shm-too-small", Severity: finding.Slow,
			Evidence: fmt.Sprintf("/dev/shm has %s free of %s", units.Bytes(*shm.FreeBytes), units.Bytes(*shm.Bytes)),
			Cause:    "Each rank maps several MiB of /dev/shm, and dies of SIGBUS when it touches a page for which there is no room.",
			Confirm:  "df -h /dev/shm; ls -l /dev/shm",
			Remedy:   "As root: mount -o remount,size=50% /dev/shm (Docker: --shm-size=1g).",
		}
		if *shm.Bytes >= 256*mebibyte {
			found.Remedy = "Remove the files that ended jobs have left in /dev/shm."
		}
		if *shm.FreeBytes < 16*mebibyte {
			found.Severity = finding.Fatal
		}
		l.add(found)
	}
}

func (l *list) hostname(host *facts.Hostname) {
	if host == nil {
		return
	}
	found := &finding.Finding{
		ID: "hostname-unresolved", Severity: finding.Slow,
		Cause:   "Launchers and TCP transports look the node's name up, and stall or fail where they cannot.",
		Confirm: `time getent ahosts "$(hostname)"`,
		Remedy:  "Give the name the node's address on the cluster's network, in /etc/hosts or in DNS.",
	}
	reachable := func(text string) bool {
		address, err := netip.ParseAddr(text)
		return err != nil || !address.IsLoopback()
	}
	switch {
	case host.Resolves == nil:
		found.Evidence = "looking up " + host.Name + " gave no answer in time"
		found.Remedy += " Check the servers in /etc/resolv.conf."
	case !*host.Resolves:
		found.Evidence = host.Name + " does not resolve"
	case len(host.Addresses) > 0 && !slices.ContainsFunc(host.Addresses, reachable):
		found.ID, found.Severity = "wrong-interface", finding.Harmless
		found.Evidence = host.Name + " resolves only to loopback: " + strings.Join(host.Addresses, ", ")
		found.Cause = "Jobs on this node alone work. Across nodes, a rank may publish an address that its peers cannot reach."
	default:
		return
	}
	l.add(found)
}

func (l *list) machine(f facts.Facts) {
	if f.PageSize > 4096 {
		l.add(&finding.Finding{
			ID: "page-size", Severity: finding.Harmless,
			Evidence: "pages have " + units.Bytes(int64(f.PageSize)),
			Cause:    "A library or an allocator that was built for 4 KiB pages does not load here.",
			Confirm:  "getconf PAGESIZE",
			Remedy:   fmt.Sprintf("Use programs linked with -Wl,-z,max-page-size=%d or more, or boot a kernel with 4 KiB pages.", f.PageSize),
		})
	}
	if f.CPU != nil && len(f.CPU.Models) > 1 {
		var names []string
		for _, model := range f.CPU.Models {
			names = append(names, fmt.Sprintf("%d x %s", model.Count, model.Name))
		}
		l.add(&finding.Finding{
			ID: "mixed-cpus", Severity: finding.Slow,
			Evidence: strings.Join(names, ", "),
			Cause:    "The cores differ, so ranks wait for the slowest, and timings depend on where a rank lands.",
			Confirm:  "lscpu --extended",
			Remedy:   "Keep a job on one kind of core, with taskset or a cpuset.",
		})
	}
}
