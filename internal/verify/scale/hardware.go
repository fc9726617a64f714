package scale

import (
	"fmt"
	"slices"

	"github.com/mpiport/mpiport/facts"
	"github.com/mpiport/mpiport/internal/base/printable"
	"github.com/mpiport/mpiport/internal/config/recipe"
)

// bound is a limit of the hardware, and where it was learnt. The zero value is not known.
type bound struct {
	most   int64
	source string
}

func (b bound) known() bool { return b.source != "" }

func (b *bound) lower(most int64, source string) {
	if !b.known() || most < b.most {
		*b = bound{most, printable.Line(source)}
	}
}

// hardware is what the weakest of the nodes allows.
type hardware struct {
	qps, softFiles, hardFiles, cpus bound
	lacks                           []recipe.Capability
	// networks has each node's that is known.
	networks []string
	// withoutQPLimit names the nodes that gave none.
	withoutQPLimit []string
}

func hardwareOf(nodes []facts.Node, maxQP int64) hardware {
	var h hardware
	for _, n := range nodes {
		if !h.addAdapters(n) {
			h.withoutQPLimit = append(h.withoutQPLimit, printable.Line(n.Name))
		}
		if verbs := n.Facts.Verbs; verbs != nil && verbs.Network() != "" && !slices.Contains(h.networks, verbs.Network()) {
			h.networks = append(h.networks, verbs.Network())
		}
		if limits := n.Facts.Limits; limits != nil && limits.OpenFiles != nil {
			// A hand-written file may leave either out.
			if files := limits.OpenFiles.Soft; files > 0 {
				h.softFiles.lower(files, "ulimit -Sn on "+n.Name)
			}
			if files := limits.OpenFiles.Hard; files > 0 {
				h.hardFiles.lower(files, "ulimit -Hn on "+n.Name)
			}
		}
		if cpu := n.Facts.CPU; cpu != nil {
			var cpus int64
			for _, model := range cpu.Models {
				cpus = plus(cpus, int64(model.Count))
			}
			if cpus > 0 {
				h.cpus.lower(cpus, n.Name)
			}
		}
	}
	if maxQP > 0 {
		h.qps, h.withoutQPLimit = bound{maxQP, "--max-qp"}, nil
	}
	return h
}

// addAdapters counts each adapter that a job could be given. Where none works today, it counts all.
func (h *hardware) addAdapters(n facts.Node) (limited bool) {
	if n.Facts.Verbs == nil {
		return false
	}
	devices := slices.DeleteFunc(slices.Clone(n.Facts.Verbs.Devices), func(d facts.Device) bool {
		return d.Status != "" && d.Status != facts.VerbsOK || d.Ports != nil && !slices.ContainsFunc(d.Ports, facts.Port.Active)
	})
	if len(devices) == 0 {
		devices = n.Facts.Verbs.Devices
	}
	// An iWARP port that happens to be on the board is not what a job gets beside InfiniBand or RoCE.
	if network := n.Facts.Verbs.Network(); network == "infiniband" || network == "roce" {
		devices = slices.DeleteFunc(devices, func(d facts.Device) bool { return d.Network() == "iwarp" || d.Network() == "other" })
	}
	for _, d := range devices {
		for capability, has := range map[recipe.Capability]*bool{recipe.SRQ: d.SRQ, recipe.XRC: d.XRC} {
			if has != nil && !*has {
				h.lacks = append(h.lacks, capability)
			}
		}
		for _, kind := range recipe.QPTypes {
			if d.Lacks(facts.QPType(kind)) {
				h.lacks = append(h.lacks, kind)
			}
		}
		where := d.Name + " on " + n.Name
		if d.Stress != nil && d.Stress.StoppedBy == "adapter" {
			limited = true
			h.qps.lower(int64(d.Stress.Created), "where "+where+" gave out under --qp-stress")
		}
		if d.MaxQP > 0 {
			limited = true
			h.qps.lower(int64(d.MaxQP), "max_qp of "+where)
			if d.QPsInUse != nil && *d.QPsInUse > 0 {
				h.qps.lower(int64(max(d.MaxQP-*d.QPsInUse, 0)), fmt.Sprintf("max_qp of %s, less %s in use", where, commas(int64(*d.QPsInUse))))
			}
		}
	}
	return limited
}
