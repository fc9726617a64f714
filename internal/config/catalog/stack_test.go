package catalog

import (
	"strings"
	"testing"

	"github.com/mpiport/mpiport/internal/base/usage"
)

func TestAStackReferenceResolvesAliasesAndVersions(t *testing.T) {
	c, err := Load(nil)
	if err != nil {
		t.Fatal(err)
	}
	rules, err := c.Rules()
	if err != nil {
		t.Fatal(err)
	}
	spaced := " MPICH@v4.0.2 "
	for text, want := range map[string]string{
		"mpich": "mpich", spaced: "mpich@4.0.2", "impi": "intelmpi", "Intel-MPI@2021.17": "intelmpi@2021.17", "UCX@1.13": "ucx@1.13",
	} {
		ref, err := c.StackOr(text, rules.StackNames())
		if err != nil || ref.String() != want || (ref.Recipe == nil) != (ref.Name == "ucx") {
			t.Errorf("%q gives %s, %v; want %s", text, ref, err, want)
		}
	}
	for text, want := range map[string]string{
		"ucx": "not an MPI stack", "slurm": "unknown stack", "": "unknown stack", "mpich@": "not a version", "mpich@new": "not a version", "mpich@9.9": "unknown mpich version",
	} {
		ref, err := c.Stack(text)
		if err == nil {
			_, err = ref.Release(ref.Recipe.Default)
		}
		if !usage.Is(err) || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gives %v; want %s", text, err, want)
		}
	}
}
