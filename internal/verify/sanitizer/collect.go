package sanitizer

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/mpiport/mpiport/internal/base/process"
	"github.com/mpiport/mpiport/internal/node"
	"github.com/mpiport/mpiport/internal/node/agent"
)

const (
	collectTimeout = 2 * time.Minute
	// A runtime adds the process's id to its log_path.
	asanFile, ubsanFile = "mpiport-asan", "mpiport-ubsan"
	joinedFile          = "mpiport-reports"
	noReports           = 3
)

// joinScript runs in the job's scratch directory. It writes a file, as an agent does not wait for output once the job is dead.
var joinScript = fmt.Sprintf(`status=%d; for file in %s.* %s.*; do if [ -f "$file" ]; then status=0; cat "$file" >>%s || exit; fi; done; exit $status`,
	noReports, ubsanFile, asanFile, joinedFile)

// Env has each process write its reports to files of its own, past the launcher, and go on after them.
// The caller's own options count, but for the place.
func Env(caller process.Env) []string {
	options := func(variable, ours, file string) string {
		all := []string{ours, caller.Get(variable), "log_path=" + node.ScratchMark + "/" + file}
		return variable + "=" + strings.Join(slices.DeleteFunc(all, func(part string) bool { return part == "" }), ":")
	}
	return []string{
		options("ASAN_OPTIONS", "detect_leaks=0:halt_on_error=0:print_legend=0", asanFile),
		options("UBSAN_OPTIONS", "print_stacktrace=1", ubsanFile),
	}
}

// Collect brings the reports of a job that ran with Env from its hosts into the file at path. Without any, it makes no file.
func Collect(ctx context.Context, sessions []node.Session, path string) error {
	ctx, cancel := context.WithTimeout(ctx, collectTimeout)
	defer cancel()
	var failures []error
	for _, session := range sessions {
		if err := collectFrom(ctx, session, path); err != nil {
			failures = append(failures, fmt.Errorf("%s: %w", session.Host, err))
		}
	}
	return errors.Join(failures...)
}

func collectFrom(ctx context.Context, session node.Session, path string) error {
	var said strings.Builder
	exit, err := session.Run(ctx, agent.Command{Args: []string{"/bin/sh", "-c", joinScript}, Stdout: &said})
	switch {
	case err != nil || exit.Code == noReports:
		return err
	case exit.Code != 0:
		return fmt.Errorf("joining the files ended with status %d: %s", exit.Code, strings.TrimSpace(said.String()))
	}
	part := path + ".part"
	defer os.Remove(part)
	if err := session.Fetch(ctx, joinedFile, part); err != nil {
		return err
	}
	from, err := os.Open(part)
	if err != nil {
		return err
	}
	defer from.Close()
	to, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o644)
	if err != nil {
		return err
	}
	// The heading also ends the line of a rank that was killed as it wrote.
	_, err = io.Copy(to, io.MultiReader(strings.NewReader("\n# on "+session.Host+"\n"), from))
	return errors.Join(err, to.Close())
}

// ReadFile parses what Collect has written, which may be nothing.
func ReadFile(path string) ([]Report, error) {
	file, err := os.Open(path)
	if errors.Is(err, os.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	defer file.Close()
	var p Parser
	lines := bufio.NewScanner(file)
	lines.Buffer(nil, 1<<20)
	for number := 1; lines.Scan(); number++ {
		p.Line(number, lines.Bytes())
	}
	return p.Reports(), lines.Err()
}
