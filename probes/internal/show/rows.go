package show

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"github.com/mpiport/mpiport/facts"
	"github.com/mpiport/mpiport/probes/internal/units"
)

// row is one line of facts. Like nodes share its value, but not its detail,
// which holds whatever varies by chance or by the moment.
type row struct{ name, value, detail string }

type rows []row

func (r *rows) add(name, value, detail string) {
	if value != "" {
		*r = append(*r, row{name, value, detail})
	}
}

// join leaves out the parts that are empty.
func join(parts ...string) string {
	known := make([]string, 0, len(parts))
	for _, part := range parts {
		if part != "" {
			known = append(known, part)
		}
	}
	return strings.Join(known, ", ")
}

// given words a value unless it is zero, which here means not known.
func given[T comparable](format string, value T) string {
	if value == *new(T) {
		return ""
	}
	return fmt.Sprintf(format, value)
}

func sized(format string, value int64, word func(int64) string) string {
	if value == 0 {
		return ""
	}
	return fmt.Sprintf(format, word(value))
}

func either(fact *bool, yes, no string) string {
	switch {
	case fact == nil:
		return ""
	case *fact:
		return yes
	}
	return no
}

func describe(node facts.Node) rows {
	f := node.Facts
	r := make(rows, 0, 20)
	r.add("machine", join(f.Arch, given("%d-bit", f.WordBits), given("%s-endian", f.ByteOrder),
		sized("%s pages", int64(f.PageSize), units.Bytes), either(&node.Emulated, "emulated", "")), "")
	r.add("kernel", f.Kernel, "")
	r.add("software", join(f.OS, f.Libc, given("rdma-core %s", f.RDMACore)), "")
	if f.CPU != nil {
		var models []string
		for _, model := range f.CPU.Models {
			models = append(models, fmt.Sprintf("%d x %s", model.Count, model.Name))
		}
		r.add("cpu", join(models...), "")
		r.add("features", strings.Join(f.CPU.Features, " "), "")
	}
	r.counter(f.Counter)
	r.cma(f.CMA)
	r.verbs(f.Verbs)
	if f.Limits != nil {
		r.limit("memlock", f.Limits.Memlock, units.Bytes)
		r.limit("open files", f.Limits.OpenFiles, count)
	}
	if shm := f.SharedMemory; shm != nil && (shm.Error != "" || shm.Bytes == nil || shm.FreeBytes == nil) {
		r.add("/dev/shm", shm.Error, "")
	} else if shm != nil {
		r.add("/dev/shm", units.Bytes(*shm.Bytes), units.Bytes(*shm.FreeBytes)+" free")
	}
	if host := f.Hostname; host != nil {
		r.add("host name", cmp.Or(either(host.Resolves, "resolves", "does not resolve"), "unknown"), join(host.Addresses...))
	}
	if f.Slurm != nil {
		r.add("srun --mpi", join(f.Slurm.MPI...), "")
	}
	for _, unknown := range f.Unknown {
		r.add(unknown.Probe, "unknown", unknown.Reason)
	}
	return r
}

func count(n int64) string {
	if n == facts.Unlimited {
		return "unlimited"
	}
	return strconv.FormatInt(n, 10)
}

func (r *rows) limit(name string, limit *facts.Limit, word func(int64) string) {
	if limit != nil {
		r.add(name, word(limit.Soft), "hard limit "+word(limit.Hard))
	}
}

func (r *rows) counter(c *facts.Counter) {
	if c == nil {
		return
	}
	// A busy node may not finish comparing its CPUs. Disagreement is a finding.
	r.add("counter",
		join(c.Name, either(c.Usable, "usable", "not usable"), either(c.Invariant, "invariant", "not declared invariant")),
		join(c.Error, either(c.Monotonic, "monotonic", "not monotonic"),
			either(c.CPUsAgree, "agrees across CPUs", "differs across CPUs")))
	if c.Hz != 0 || c.DeclaredHz != 0 {
		r.add("rate", cmp.Or(sized("declared %s", c.DeclaredHz, units.Hz), "not declared"),
			join(sized("measured %s", c.Hz, units.Hz), given("steps of %g ns", c.ResolutionNS), given("%g ns a read", c.CostNS)))
	}
	r.add("clocksource", c.Clocksource, "")
	if c.Cycles != nil {
		r.add("core cycles", c.Cycles.Name+either(&c.Cycles.Readable, " is readable", " traps"), "")
	}
}

func (r *rows) cma(c *facts.CMA) {
	if c == nil {
		return
	}
	scope, root := "", ""
	if c.YamaScope != nil {
		scope = "Yama scope " + strconv.Itoa(*c.YamaScope)
	}
	if c.RootAccess != c.Access {
		root = given("%s for root", c.RootAccess)
	}
	blocker := given("blocked by %s", c.BlockedBy)
	if c.Access == facts.OptIn {
		blocker = "needs PR_SET_PTRACER"
	}
	r.add("cma", join(string(c.Access), blocker, scope), join(root, c.Note))
}

func (r *rows) verbs(v *facts.Verbs) {
	if v == nil {
		return
	}
	if len(v.Devices) == 0 {
		r.add("verbs", words(v.Status), "")
		return
	}
	r.add("verbs", words(v.Status), join(given("through %s", v.Via), v.Note))
	for _, d := range v.Devices {
		parts := []string{words(d.Status)}
		for _, port := range d.Ports {
			parts = append(parts, fmt.Sprintf("port %d %s%s", port.Number, port.State, given(" on %s", port.LinkLayer)))
		}
		parts = append(parts, cmp.Or(either(d.QPCreated, "QP created", "no QP created"), "QP creation unknown"), given("firmware %s", d.Firmware))
		if len(d.QPTypes) > 0 {
			parts = append(parts, "QP types "+strings.ToUpper(strings.Trim(fmt.Sprint(d.QPTypes), "[]")))
		}
		if d.Transport != "infiniband" {
			parts = append(parts, given("transport %s", d.Transport))
		}
		inUse := ""
		if d.QPsInUse != nil {
			inUse = fmt.Sprintf("QPs in use: %d", *d.QPsInUse)
		}
		r.add(d.Name, join(parts...), inUse)
		r.add(d.Name+" limits", join(given("max_qp %d", d.MaxQP), given("max_qp_wr %d", d.MaxQPWR), given("max_sge %d", d.MaxSGE),
			given("max_cqe %d", d.MaxCQE), either(d.SRQ, "SRQ", "no SRQ"), either(d.XRC, "XRC", "no XRC")), "")
		if s := d.Stress; s != nil {
			r.add(d.Name+" stress", cmp.Or(stops[s.StoppedBy], s.StoppedBy), join(fmt.Sprintf("%d of %d QPs", s.Created, s.Requested), s.Error))
		}
	}
}

var stops = map[string]string{
	"request": "all were made", "adapter": "reached the ceiling",
	"time": "stopped at the time limit", "memory": "stopped to spare the node's memory",
}

func words(status facts.VerbsStatus) string { return strings.ReplaceAll(string(status), "-", " ") }
