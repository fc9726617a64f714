package bisect

import (
	"context"
	"slices"

	"github.com/mpiport/mpiport/internal/base/usage"
	"github.com/mpiport/mpiport/internal/config/version"
)

// Releases is a history without branches. Its first revision is the good end, and its last the bad one.
type Releases []Revision

// releasesBetween picks the versions from good to bad out of all, which are in order. what names one of them in messages.
func releasesBetween(all []version.Version, what, good, bad string) (Releases, error) {
	var revisions Releases
	var names []string
	for _, v := range all {
		revisions, names = append(revisions, Revision{ID: v.String()}), append(names, v.String())
	}
	var ends [2]int
	for i, end := range [][2]string{{"--good", good}, {"--bad", bad}} {
		wanted, err := version.Parse(end[1])
		if err != nil {
			return nil, usage.Errorf("%s: %w; a commit needs --git DIR", end[0], err)
		}
		if ends[i] = slices.IndexFunc(all, func(v version.Version) bool { return version.Compare(v, wanted) == 0 }); ends[i] < 0 {
			return nil, usage.Errorf("%s: %s", end[0], usage.Unknown(what, end[1], names))
		}
	}
	switch {
	case ends[0] == ends[1]:
		return nil, errSameEnds(good, bad)
	case ends[0] > ends[1]:
		return nil, errGoodIsNewer(good, bad)
	}
	return revisions[ends[0] : ends[1]+1], nil
}

func errSameEnds(good, bad string) error {
	return usage.Errorf("--good %s and --bad %s are the same revision; name an older one that works and a newer one that fails", good, bad)
}

func errGoodIsNewer(good, bad string) error {
	return usage.Errorf("--good %s is newer than --bad %s; a bisect finds where a fault came in, so name an older revision that works", good, bad)
}

// Ends implements History.
func (r Releases) Ends() (good, bad Revision) { return r[0], r[len(r)-1] }

// Search implements History.
func (r Releases) Search(_ context.Context, _ string, judge Judge) (Narrowed, error) {
	good, bad := 0, len(r)-1
	skipped := map[int]bool{}
	for {
		var open []int
		for i := good + 1; i < bad; i++ {
			if !skipped[i] {
				open = append(open, i)
			}
		}
		if len(open) == 0 {
			return Narrowed{Good: r[good : good+1], Suspects: r[good+1 : bad+1]}, nil
		}
		middle := open[len(open)/2]
		switch verdict, err := judge(r[middle]); {
		case err != nil:
			return Narrowed{}, err
		case verdict == Good:
			good = middle
		case verdict == Bad:
			bad = middle
		default:
			skipped[middle] = true
		}
	}
}
