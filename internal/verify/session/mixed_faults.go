package session

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mpiport/mpiport/finding"
	"github.com/mpiport/mpiport/internal/base/process"
	"github.com/mpiport/mpiport/internal/config/recipe"
	"github.com/mpiport/mpiport/internal/install"
	"github.com/mpiport/mpiport/internal/result"
	"github.com/mpiport/mpiport/internal/verify/launch"
	"github.com/mpiport/mpiport/internal/verify/suites"
)

// RuledOut says why a recipe allows no mixed job with an install, which need not be built yet.
// Such a Refusal has no Remedy: that lies in another recipe or version.
func RuledOut(i install.Install) *result.MixedRefusal {
	if i.Recipe.Mixed == nil {
		return &result.MixedRefusal{Why: i.Recipe.Title + " has no support for one job across two architectures.", From: i.Recipe.Pos.String()}
	}
	for _, rule := range i.Recipe.Mixed.Unsupported {
		if rule.When.Holds(i.Context()) {
			return &result.MixedRefusal{Why: rule.Why, From: rule.Pos.String()}
		}
	}
	return nil
}

// Refuse is RuledOut, and also wants the recipe's option, unless both sides are of one architecture.
func (s Side) Refuse(other Side) (*result.MixedRefusal, error) {
	if refusal := RuledOut(s.Install); refusal != nil {
		return refusal, nil
	}
	r, m := s.Recipe, s.Recipe.Mixed
	if m.Option == "" || s.RunsOn[0] == other.RunsOn[0] {
		return nil, nil
	}
	lacks, err := s.lacksOption()
	if !lacks || err != nil {
		return nil, err
	}
	return &result.MixedRefusal{
		Why:  fmt.Sprintf("%s lacks the option %s, and so takes every rank for one of its own architecture.", cmp.Or(s.Prefix, "This build"), m.Option),
		From: m.Pos.Key("option").String(), Remedy: fmt.Sprintf("Give --stack %s@%s --with %s, which builds both sides with it.", r.Name, s.Version, m.Option),
	}, nil
}

// lacksOption asks the library of an install that is not ours.
func (s Side) lacksOption() (bool, error) {
	m := s.Recipe.Mixed
	if s.Patches != nil {
		_, on := s.Options[m.Option]
		return !on, nil
	}
	if m.BuiltWithout == nil {
		return false, nil
	}
	found, err := s.Locate()
	if err != nil {
		return false, err
	}
	library, err := os.ReadFile(filepath.Join(s.Prefix, found.Library))
	_, marked := m.BuiltWithout.Find(string(library))
	return marked, err
}

// knownFault is a known fault that one side or both may have.
type knownFault struct {
	recipe.MixedFault
	// unpatched lists the platforms whose installs are known to lack the patch.
	unpatched []string
	// env is the caller's environment.
	env process.Env
}

type knownFaults []knownFault

func (m *mixedJob) faultsFor(sizes typeTable) (faults knownFaults) {
	if !sizes.pointersDiffer() {
		return nil
	}
	s := m.sessions[0].bed
	for _, fault := range s.Recipe.Mixed.Faults {
		e, patched := knownFault{MixedFault: fault, env: m.Env}, 0
		for _, side := range m.Sides {
			if slices.Contains(side.Patches, fault.Patch) {
				patched++
			} else if side.Patches != nil {
				e.unpatched = append(e.unpatched, side.Platform)
			}
		}
		if patched < len(m.Sides) && s.Conditions.OnAnyHost(fault.When) {
			faults = append(faults, e)
		}
	}
	return faults
}

// workaround holds those of the workarounds' variables that the caller has set. None is ever set unasked.
func (faults knownFaults) workaround() map[string]string {
	env := map[string]string{}
	for _, fault := range faults {
		for name := range fault.Workaround {
			if value, set := fault.env.Lookup(name); set {
				env[name] = value
			}
		}
	}
	return env
}

func (faults knownFaults) findings(directions []result.Direction) (found []finding.Finding) {
	for _, fault := range faults {
		f := finding.Finding{
			ID: result.MismatchID, Severity: finding.Fatal, Evidence: fault.firstFailure(directions), Cause: fault.Why,
			Confirm: "the same command with --test pingpong", Remedy: "Build both sides with " + fault.Patch + ", as mpiport does unless --without-patch leaves it out.",
		}
		if len(fault.Workaround) > 0 {
			f.Confirm = "the same command, with " + assignments(fault.Workaround) + " in front"
			f.Remedy += " Without a new build, run with " + assignments(fault.Workaround) + "."
		}
		switch used := (knownFaults{fault}).workaround(); {
		case f.Evidence != "":
		case len(used) > 0:
			f.Severity, f.Evidence = finding.Harmless, "the tests ran with "+assignments(used)+", from the environment"
			f.Confirm = "the same command without it"
		case len(fault.unpatched) > 0:
			f.Severity, f.Evidence = finding.Harmless, "no test showed the fault"
		default:
			continue
		}
		if len(fault.unpatched) > 0 {
			f.Evidence += "; " + fault.Patch + " is missing on " + strings.Join(fault.unpatched, " and ")
		}
		found = append(found, f)
	}
	return found
}

// firstFailure names the first crash or hang that may be the fault's.
func (e knownFault) firstFailure(directions []result.Direction) string {
	for _, direction := range directions {
		for _, test := range direction.Tests {
			// Only a sweep's sizes are those of its messages: a collective joins blocks.
			large := !suites.IsSweep(test.Name) || test.FirstBadBytes != nil && *test.FirstBadBytes >= e.FromBytes
			if (test.Failure == result.Crash || test.Failure == result.Hang) && large && test.Name != result.StartupTest {
				return fmt.Sprintf("%s, %s: %s", test.Name, direction, test.FailureText())
			}
		}
	}
	return ""
}

func assignments(env map[string]string) string {
	var pairs []string
	for _, name := range slices.Sorted(maps.Keys(env)) {
		pairs = append(pairs, name+"="+env[name])
	}
	return strings.TrimSpace(launch.ShellLine(pairs, nil))
}
