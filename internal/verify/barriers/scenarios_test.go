package barriers

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/mpiport/mpiport/internal/base/process"
	"github.com/mpiport/mpiport/internal/config/recipe"
)

func TestScenarios(t *testing.T) {
	lacks := map[string]string{
		"released": "", "unreleased": "release", "remapped": "release", "system-v": "release",
		"threads-released": "", "threads": "release", "mutex": "", "pipe": "", "yield": "both", "polled": "", "killed": "",
	}
	for _, arch := range Architectures() {
		t.Run(arch, func(t *testing.T) {
			b := newBench(t, arch, "testdata/scenarios.c")
			for scenario, want := range lacks {
				if trace := b.trace(t, scenario); verdictOf(trace.Faults()).Lacks != want || trace.Exchanges == 0 {
					t.Errorf("%s: want lacks=%q, got %+v after %d exchanges", scenario, want, trace.Faults(), trace.Exchanges)
				}
			}
			if trace := b.trace(t, "private"); trace.Exchanges != 0 {
				t.Errorf("a program that shares nothing has made %d exchanges", trace.Exchanges)
			}
			checkFinding(t, b.trace(t, "unreleased").Faults())
		})
	}
}

// checkFinding looks for the callers of memcpy and of the atomic operation, each at its line.
func checkFinding(t *testing.T, faults []Fault) {
	t.Helper()
	source, err := os.ReadFile("testdata/scenarios.c")
	groups := Group(faults)
	if err != nil || len(groups) != 1 {
		t.Fatalf("one fault has become %d findings (%v)", len(groups), err)
	}
	at := func(function string) string {
		before, _, _ := strings.Cut(string(source), " "+function+"(")
		return fmt.Sprintf("%s (scenarios.c:%d)", function, strings.Count(before, "\n")+1)
	}
	f := Finding(groups[0], func(string) Spelling { return Spelling{Write: "wmb()"} }, "")
	for _, want := range []string{
		"payload store: " + at("fill_buffer"), "flag store: " + at("raise_flag"), "flag load: " + at("await_flag"), "payload load: " + at("empty_buffer"),
		"lacks a release", "Add `wmb();` before the flag's store in " + at("raise_flag"),
	} {
		if text := f.Evidence + f.Cause + f.Remedy; !strings.Contains(text, want) {
			t.Errorf("%q is not in:\n%s", want, text)
		}
	}
	fill, empty := []string{"fill_*"}, []string{"empty_*"}
	reversed := faults[0].ReviewedBy(recipe.ReviewedAccess{First: empty, Second: fill})
	if listed := faults[0].ReviewedBy(recipe.ReviewedAccess{First: fill, Second: empty}); reversed || !listed {
		t.Errorf("reviewed by an entry for other functions: %v; by its own: %v", reversed, listed)
	}
}

func TestAnEmulatorThatCannotTraceIsUnavailable(t *testing.T) {
	dir := t.TempDir()
	emulator := filepath.Join(dir, "qemu-aarch64")
	for script, want := range map[string]string{
		"echo usage": emulator + " was built without plug-ins",
		`[ "$1" = -h ] && echo QEMU_PLUGIN || { echo too new >&2; exit 1; }`: emulator + " does not load the plug-in (too new)",
	} {
		if err := os.WriteFile(emulator, []byte("#!/bin/sh\n"+script+"\n"), 0o755); err != nil {
			t.Fatal(err)
		}
		if _, err := compilePlugin(t.Context(), nil, cache); err != nil {
			t.Fatal(err)
		}
		_, err := NewTracer(t.Context(), "aarch64", process.Env{"PATH=" + dir}, cache)
		if _, is := errors.AsType[Unavailable](err); !is || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

var traceLines = []string{
	`{"module":{"id":1,"path":"/no/such/library.so"}}`,
	`{"site":{"id":1,"at":{"module":1,"offset":16}}}`,
	`{"site":{"id":2,"at":{"module":1,"offset":32}}}`,
	`{"site":{"id":3,"at":{"module":1,"offset":48}}}`,
	`{"report":{"id":7,"first":1,"first_is_store":true,"second":2,"acquired":true}}`,
	`{"report":{"id":8,"first":1,"first_is_store":true,"second":3,"acquired":true}}`,
	`{"polled":3}`,
	`{"count":{"id":7,"times":1000000}}`,
}

func TestATraceMeansTheSameInAnyOrder(t *testing.T) {
	random, lines := rand.New(rand.NewPCG(1, 2)), slices.Clone(traceLines)
	for range 50 {
		random.Shuffle(len(lines), func(i, j int) { lines[i], lines[j] = lines[j], lines[i] })
		text := strings.Join(lines, "\n")
		trace, err := parseTrace(strings.NewReader(text))
		if err != nil {
			t.Fatal(err)
		}
		if faults := trace.Faults(); len(faults) != 1 || faults[0].Second.Name() != "library.so+0x20" || faults[0].Times != 1e6 {
			t.Fatalf("%s\ngives %+v", text, faults)
		}
		if _, err := parseTrace(strings.NewReader(text[:len(text)-1])); err == nil || !strings.Contains(err.Error(), "line 8") {
			t.Fatalf("a trace that is cut short gives %v", err)
		}
	}
}

func FuzzParseTrace(f *testing.F) {
	f.Add(strings.Join(traceLines, "\n"))
	f.Fuzz(func(t *testing.T, text string) {
		if trace, err := parseTrace(strings.NewReader(text)); err == nil {
			clear(trace.modules) // they name files to open
			if faults := trace.Faults(); len(faults) > len(trace.reports) {
				t.Errorf("%d faults of %d reports", len(faults), len(trace.reports))
			}
		}
	})
}
