package process

import (
	"bufio"
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"
)

func TestTheCommandsOwnPathFindsTheProgram(t *testing.T) {
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "only-here"), []byte("#!/bin/sh\necho \"$WORD\"\n"), 0o755); err != nil {
		t.Fatal(err)
	}
	command := Command{Args: []string{"only-here"}}
	if err := command.Run(t.Context()); !errors.Is(err, exec.ErrNotFound) {
		t.Errorf("with our own PATH: %v", err)
	}
	command.Env = command.Env.With(map[string]string{"PATH": dir, "WORD": "passed"})
	if out, err := command.Output(t.Context()); out != "passed\n" || err != nil {
		t.Errorf("got %q, %v", out, err)
	}
	if Installed("only-here") || os.Getenv("WORD") != "" {
		t.Error("our own environment changed")
	}
	t.Chdir(dir)
	if (Env{"PATH=.:"}).Has("only-here") {
		t.Error("a program was found through a relative directory")
	}
}

func TestEnvIsAValue(t *testing.T) {
	first := Env{"A=1", "B=2", "A=3"}
	second := first.With(map[string]string{"A": "4"})
	if first.Get("A") != "3" || !slices.Equal(second, Env{"B=2", "A=4"}) {
		t.Errorf("got %q and %q", first, second)
	}
	if empty := first.Without(func(string) bool { return true }); len(empty.Pairs()) != 0 {
		t.Errorf("an emptied environment holds %q", empty.Pairs())
	}
}

func TestAFailureCarriesItsMessageAndStatus(t *testing.T) {
	out, err := Command{Args: []string{"sh", "-c", "echo half; echo no such thing >&2; exit 3"}}.Output(t.Context())
	exit, _ := errors.AsType[*exec.ExitError](err)
	if out != "half\n" || exit == nil || exit.ExitCode() != 3 || err.Error() != "sh: no such thing" {
		t.Errorf("got %q, %v", out, err)
	}
}

func TestAGroupEndsWhole(t *testing.T) {
	read, write, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	done := make(chan error)
	go func() {
		defer write.Close()
		done <- Command{Args: []string{"sh", "-c", "sleep 3600 & echo started; wait"}, Stdout: write, Group: true}.Run(ctx)
	}()
	output := bufio.NewReader(read)
	if _, err := output.ReadString('\n'); err != nil {
		t.Error(err)
	}
	cancel()
	if err := <-done; !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
	// The pipe ends only when the child's child has gone too.
	if _, err := io.ReadAll(output); err != nil {
		t.Error(err)
	}
}
