package suites

import (
	"strings"
	"testing"

	"github.com/mpiport/mpiport/internal/config/recipe"
	"github.com/mpiport/mpiport/internal/result"
	"github.com/mpiport/mpiport/internal/verify/postmortem"
)

func TestAKnownBugExcusesOnlyItself(t *testing.T) {
	signed := recipe.KnownBug{Cases: []string{"reductions/*"}, Types: []string{"MPI_UNSIGNED*"}, Ops: []string{"MPI_MAX"}}
	aborting := recipe.KnownBug{Cases: []string{"reductions/local"}, Aborts: true}
	overTCP, overShm := signed, signed
	overTCP.Transports, overShm.Transports = []string{"tcp"}, []string{"shm"}
	known := result.WrongCall{Call: "MPI_Reduce", Type: "MPI_UNSIGNED_LONG", Op: "MPI_MAX"}
	other := result.WrongCall{Call: "MPI_Reduce", Type: "MPI_UNSIGNED_LONG", Op: "MPI_SUM"}
	for name, c := range map[string]struct {
		bug      recipe.KnownBug
		test     string
		calls    []result.WrongCall
		failure  result.Failure
		ours     bool
		verdict  result.Verdict
		findings string
	}{
		"it shows":                     {signed, "reductions", []result.WrongCall{known}, "", true, result.Skip, "known-bug"},
		"beside another":               {signed, "reductions", []result.WrongCall{known, other}, "", true, result.Fail, "known-bug"},
		"in another test":              {signed, "atomics", []result.WrongCall{known}, "", true, result.Fail, ""},
		"over its transport":           {overTCP, "reductions", []result.WrongCall{known}, "", true, result.Skip, "known-bug"},
		"over another transport":       {overShm, "reductions", []result.WrongCall{known}, "", true, result.Fail, ""},
		"not gone by another's pass":   {overShm, "reductions", nil, "", true, result.Pass, ""},
		"before a crash":               {signed, "reductions", []result.WrongCall{known}, result.Crash, true, result.Fail, "known-bug"},
		"gone from our build":          {signed, "reductions", nil, "", true, result.Pass, "known-bug-gone"},
		"gone from a vendor's":         {signed, "reductions", nil, "", false, result.Pass, ""},
		"a crash that is known":        {aborting, "reductions", nil, result.Crash, true, result.Skip, "known-bug"},
		"a job that has never started": {aborting, "reductions", nil, result.Launch, true, result.Fail, ""},
	} {
		r := &Runner{table: table, Config: Config{Tests: Names(), Findings: &postmortem.Findings{}, Rerun: func(string) string { return "" }}}
		bugs, ran := &knownBugs{Runner: r, bugs: []*knownBug{{KnownBug: c.bug}}, ours: c.ours}, Case{}
		if ran.Verdict, ran.Transport, ran.WrongCalls = result.Pass, "tcp", c.calls; c.failure != "" {
			ran.fail(c.failure, "it has ended")
		}
		bugs.judge(step{test: lookup(c.test), part: "local"}, &ran)
		bugs.report()
		var ids []string
		for _, f := range *r.Findings {
			ids = append(ids, f.ID)
		}
		if ran.Verdict != c.verdict || strings.Join(ids, " ") != c.findings {
			t.Errorf("%s: %s with %q, want %s with %q", name, ran.Verdict, ids, c.verdict, c.findings)
		}
	}
}

func TestAKnownCrashIsAvoidedUnlessItsTestIsNamed(t *testing.T) {
	bug := recipe.KnownBug{Cases: []string{"reductions/*"}, Calls: []string{"MPI_Scan", "MPI_Exscan"}, Aborts: true}
	for name, c := range map[string]struct {
		part    string
		named   bool
		skipped bool
		avoided string
	}{
		"a whole case":        {part: "local", skipped: true},
		"two calls of a case": {part: layoutsPart, avoided: "reductions-layouts/MPI_Scan/* reductions-layouts/MPI_Exscan/*"},
		"a named test's case": {part: "local", named: true},
		"a named test's call": {part: layoutsPart, named: true},
	} {
		bugs, s := &knownBugs{Runner: &Runner{byDefault: !c.named}, bugs: []*knownBug{{KnownBug: bug}}}, step{test: lookup("reductions"), part: c.part}
		if _, skipped := bugs.avoid(&s, recipe.Transport{}); skipped != c.skipped || strings.Join(s.avoided, " ") != c.avoided {
			t.Errorf("%s: skipped is %v and it avoids %q, want %v and %q", name, skipped, s.avoided, c.skipped, c.avoided)
		}
	}
}

func TestAWrongResultIsNotCalledAHang(t *testing.T) {
	record := newTranscript([]step{{test: lookup("messages"), part: "matching"}})
	for _, line := range []string{"begin 0 messages-matching", "wrong 0 3 MPI_Probe MPI_INT - any tag: the status's tag is 7, and should be 8", "stuck 0 3 MPI_Recv MPI_INT - "} {
		record.Parse(reportMark + line)
	}
	c := record.cases[0]
	c.fail(result.Hang, "no progress")
	record.calls.attach(0, &c)
	(&knownBugs{Runner: &Runner{Config: Config{Rerun: func(string) string { return "" }}}}).judge(record.steps[0], &c)
	if c.Failure != result.Corrupt || c.Reason != "rank 3: MPI_Probe of MPI_INT, any tag: the status's tag is 7, and should be 8" {
		t.Errorf("%s: %s", c.Failure, c.Reason)
	}
}
