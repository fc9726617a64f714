package main

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/mpiport/mpiport/facts"
	"github.com/mpiport/mpiport/internal/dev/testenv"
)

func TestCalls(t *testing.T) {
	for args, want := range map[string]struct {
		status int
		text   string
	}{
		"--help":               {0, "Usage: mpiprobe"},
		"-h":                   {0, "--qp-stress N"},
		"--version":            {0, "schema 1"},
		"--jsno":               {2, "unknown flag: --jsno"},
		"n01":                  {2, `unexpected argument "n01"`},
		"--require":            {2, "needs an argument: --require"},
		"--require=cma,verb":   {2, `unknown requirement "verb" (valid: cma, counter, verbs)`},
		"--qp-stress -1":       {2, "--qp-stress: give a whole number"},
		"--qp-stress 99999999": {2, "to 16777216"},
		"--timeout 5":          {2, "such as 500ms"},
		"--verbs-lib /no/such": {2, "that exists"},
	} {
		var stdout, stderr strings.Builder
		status := run(t.Context(), strings.Fields(args), &stdout, &stderr)
		text := map[int]string{0: stdout.String(), 2: stderr.String()}[status]
		if status != want.status || !strings.Contains(text, want.text) {
			t.Errorf("%s: status %d\n%s%s", args, status, &stdout, &stderr)
		}
	}
}

func TestAnInterruptedProbePrintsNoResult(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	var out strings.Builder
	if status := run(ctx, nil, &out, &out); status != 130 || out.Len() > 0 {
		t.Errorf("status %d\n%s", status, &out)
	}
}

func TestThisMachine(t *testing.T) {
	f, findings, _ := testNode{}.probe(t, `ulimit -Sn 200; ulimit -Sl 32; "$0"`)
	if f.Limits.OpenFiles.Soft != 200 || f.Limits.Memlock.Soft != 32<<10 ||
		!strings.Contains(findings, "open-files-limit") || !strings.Contains(findings, "memlock-limit") {
		t.Errorf("%+v, %+v: %s", f.Limits.OpenFiles, f.Limits.Memlock, findings)
	}
	if !*f.Counter.Usable || f.Counter.Hz < 1e6 || f.Counter.CostNS <= 0 || f.PageSize != os.Getpagesize() || len(f.CPU.Models) == 0 {
		t.Errorf("%+v, %+v", f, f.Counter)
	}
}

func TestWhatItPrintsIsAFactsFile(t *testing.T) {
	file := filepath.Join(t.TempDir(), "facts.json")
	testNode{env: []string{"FILE=" + file}}.shell(t, `"$0" --json >"$FILE"`)
	report, err := facts.Read(file)
	if err != nil {
		t.Fatal(err)
	}
	flat := report.Nodes[0].Facts.Flat()
	for _, fact := range facts.Definitions() {
		// Those need Slurm or an adapter, and libc is a platform's.
		if _, known := flat[fact.Name]; !known && !slices.Contains([]string{"slurm.mpi", "verbs.network", "verbs.qp_types", "libc"}, fact.Name) {
			t.Errorf("no %s in %+v", fact.Name, flat)
		}
	}
}

func TestASeccompFilterIsDeniedAndNamed(t *testing.T) {
	for _, action := range []string{"EPERM", "ENOSYS", "writev", "trap", "kill", "kill thread"} {
		f, findings, status := testNode{fault: "seccomp " + action}.probe(t, `"$0" --require cma`)
		if f.CMA.Access != facts.Denied || f.CMA.BlockedBy != "seccomp" || status != 1 || !strings.Contains(findings, "fatal cma-denied") {
			t.Errorf("%s: status %d, %+v, %s", action, status, f.CMA, findings)
		}
	}
	if _, findings, _ := (testNode{fault: "seccomp EPERM"}).probe(t, `"$0"`); !strings.Contains(findings, "slow cma-denied") {
		t.Errorf("where CMA is not required: %s", findings)
	}
	if f, _, _ := (testNode{fault: "seccomp of another"}).probe(t, `"$0"`); f.CMA.BlockedBy == "seccomp" {
		t.Errorf("a filter that lets CMA pass was blamed: %+v", f.CMA)
	}
}

func TestRootAnswersForAUserWhoCannotReadTheProgram(t *testing.T) {
	if os.Geteuid() != 0 {
		testenv.Lacks(t, "only root can become another user")
	}
	f, _, _ := testNode{}.probe(t, `chmod 700 . && install -m 700 "$0" probe && ./probe`)
	if f.CMA.RootAccess == "" || f.CMA.Note != "" || f.CMA.YamaScope == nil && f.CMA.Access != facts.Open {
		t.Errorf("%+v", f.CMA)
	}
}

func TestAUserNamespaceWithOnlyRootSaysSo(t *testing.T) {
	f, findings, _ := testNode{onlyRoot: true}.probe(t, `"$0"`)
	if f.CMA.Access == facts.Denied {
		testenv.Lacks(t, "this machine denies CMA: %+v", f.CMA)
	}
	if !strings.Contains(f.CMA.Note, "no other user is mapped") || !strings.Contains(findings, "cma-user-namespace") {
		t.Errorf("%+v, %s", f.CMA, findings)
	}
}

func TestSharedMemory(t *testing.T) {
	for fault, want := range map[string]string{"small shm": "fatal shm-too-small", "read-only shm": "fatal shm-unusable"} {
		if _, findings, status := (testNode{fault: fault}).probe(t, `"$0"`); status != 1 || !strings.Contains(findings, want) {
			t.Errorf("%s: status %d, %s", fault, status, findings)
		}
	}
}

func TestHostNameWithAndWithoutGetent(t *testing.T) {
	for _, script := range []string{`"$0"`, `PATH=/none "$0"`} {
		t.Run(script, func(t *testing.T) {
			t.Parallel()
			f, findings, _ := testNode{fault: "dead DNS"}.probe(t, script)
			if f.Hostname.Resolves != nil || !strings.Contains(findings, "hostname-unresolved") {
				t.Errorf("dead DNS: %+v, %s", f.Hostname, findings)
			}
			// On a loaded machine this too may run out of time.
			f, findings, _ = testNode{fault: "unknown name"}.probe(t, script)
			if f.Hostname.Name != "n01.invalid" || !strings.Contains(findings, "hostname-unresolved") {
				t.Errorf("unknown name: %+v, %s", f.Hostname, findings)
			}
		})
	}
}

func TestTheNHCCheck(t *testing.T) {
	check, err := filepath.Abs("../../contrib/nhc/mpiprobe.nhc")
	if err != nil {
		t.Fatal(err)
	}
	// This die returns, as NHC's does when it runs every check.
	const nhc = `die() { echo "die $*"; }; . "$CHECK"; MPIPROBE=$0; `
	for script, want := range map[string]string{
		"check_mpiprobe --require cma":     "die 1 check_mpiprobe:  cma-denied: process_vm_readv: operation not permitted (cma is required)",
		"check_mpiprobe --jsno":            "die 1 check_mpiprobe:  mpiprobe ended with status 2: mpiprobe: unknown flag: --jsno",
		"MPIPROBE=/none; check_mpiprobe":   "die 1 check_mpiprobe:  mpiprobe ended with status 127",
		"check_mpiprobe --help && echo ok": "ok",
	} {
		output, status := testNode{fault: "seccomp EPERM", env: []string{"CHECK=" + check}}.shell(t, nhc+script)
		if !strings.HasPrefix(output, want) || strings.Count(output, "\n") != 1 || (status == 0) != (want == "ok") {
			t.Errorf("%s: status %d\n%s", script, status, output)
		}
	}
}
