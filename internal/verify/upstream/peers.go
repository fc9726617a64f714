package upstream

import (
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/mpiport/mpiport/internal/base/fsutil"
	"github.com/mpiport/mpiport/internal/base/inputs"
	"github.com/mpiport/mpiport/internal/result"
)

const verdictsName = "verdicts.json"

// verdicts has the latest of each case that has run on an install.
type verdicts struct {
	Schema int `json:"schema"`
	// Build is the same for installs that differ only in their machine, and Install changes with this one's files.
	Build   string                    `json:"build"`
	Install string                    `json:"install"`
	Machine string                    `json:"machine"`
	Saved   time.Time                 `json:"saved"`
	Cases   map[string]result.Verdict `json:"cases"`
}

func (s *Suite) noVerdicts() verdicts {
	bed := s.Testbed
	build := inputs.Set{"stack": {bed.Recipe.Name, bed.Version.String()}, "options": slices.Sorted(maps.Keys(bed.Options)), "layout": {bed.Parts.Layout.System}}
	v := verdicts{Schema: schema, Build: build.Hash(), Install: installFiles(bed)[0], Machine: bed.Parts.Arch.Machine, Cases: map[string]result.Verdict{}}
	if hosts := bed.Conditions.Hosts; len(hosts) > 0 && hosts[0].Facts.Arch != "" {
		v.Machine = hosts[0].Facts.Arch
	}
	return v
}

func (s *Suite) saveVerdicts(results []Result) error {
	path, v := filepath.Join(s.Dir, verdictsName), s.noVerdicts()
	if old, err := fsutil.ReadJSON[verdicts](path); err == nil && old.Schema == schema && old.Install == v.Install {
		maps.Copy(v.Cases, old.Cases)
	}
	for _, r := range results {
		if r.Verdict == result.Pass || r.Verdict == result.Fail {
			v.Cases[r.Name] = r.Verdict
		}
	}
	v.Saved = time.Now()
	return fsutil.WriteJSON(path, v)
}

// compareWithPeers says of each failure how the same build has fared on other machines.
func (s *Suite) compareWithPeers(results []Result) {
	own := s.noVerdicts()
	var peers []verdicts
	for _, dir := range s.PeerDirs {
		v, err := fsutil.ReadJSON[verdicts](filepath.Join(dir, verdictsName))
		if err == nil && v.Schema == schema && v.Build == own.Build && v.Machine != own.Machine {
			peers = append(peers, v)
		}
	}
	slices.SortFunc(peers, func(a, b verdicts) int { return a.Saved.Compare(b.Saved) })
	for i, r := range results {
		if r.Verdict != result.Fail {
			continue
		}
		latest := map[string]result.Verdict{}
		for _, peer := range peers {
			if verdict, ran := peer.Cases[r.Name]; ran {
				latest[peer.Machine] = verdict
			}
		}
		machines := map[result.Verdict][]string{}
		for _, machine := range slices.Sorted(maps.Keys(latest)) {
			machines[latest[machine]] = append(machines[latest[machine]], machine)
		}
		if failed := machines[result.Fail]; failed != nil {
			results[i].Reason += "; it fails on " + strings.Join(failed, ", ") + " too"
		}
		if passed := machines[result.Pass]; passed != nil {
			results[i].Reason += "; it passes on " + strings.Join(passed, ", ")
		}
	}
}
