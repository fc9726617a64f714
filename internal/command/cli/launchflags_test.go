package cli

import (
	"slices"
	"testing"

	"github.com/spf13/cobra"

	"github.com/mpiport/mpiport/internal/pipeline"
)

func TestRerunOfABuildIsASmokeCommand(t *testing.T) {
	var tests pipeline.Tests
	cmd := &cobra.Command{Use: "build PLATFORM", Args: OnePlatform, RunE: func(*cobra.Command, []string) error { return nil }}
	TestFlags(cmd.Flags(), &tests)
	cmd.Flags().Bool("clean", false, "")
	passProgramArguments(cmd)
	cmd.SetArgs([]string{"juno", "--clean", "--on", "vm:yama=2", "--test", "ring", "--timeout", "90s", "--program", "p.c", "--arg", "a,b", "--", "", "--x"})
	if err := cmd.Execute(); err != nil {
		t.Fatal(err)
	}
	want := []string{"smoke", "juno", "--arg=a,b", "--arg=", "--arg=--x", "--on=vm:yama=2", "--program=p.c", "--timeout=1m30s"}
	if got := tests.Call.Words[1:]; !slices.Equal(got, want) || tests.Call.PicksInstall {
		t.Errorf("got %q, want %q", got, want)
	}
}
