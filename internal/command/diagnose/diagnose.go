package diagnose

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"strings"

	"github.com/mpiport/mpiport/facts"
	"github.com/mpiport/mpiport/internal/base/usage"
	"github.com/mpiport/mpiport/internal/config/catalog"
	"github.com/mpiport/mpiport/internal/config/rule"
	"github.com/mpiport/mpiport/internal/pipeline/workspace"
	"github.com/mpiport/mpiport/internal/verify/diagnose"
)

// standardInput is the name of the log that is read from request.Stdin.
const standardInput = "-"

// request asks for logs to be explained.
type request struct {
	Logs  []string
	Stdin io.Reader
	// Stack is NAME[@VERSION], or empty to go by the logs.
	Stack     string
	FactsFile string
}

// run reads the logs, and ranks the causes that they show.
func run(ctx context.Context, w *workspace.Workspace, req request) (diagnose.Report, error) {
	set, err := w.Catalog.Rules()
	if err != nil {
		return diagnose.Report{}, err
	}
	rules := diagnose.Compile(set)
	known, err := req.known(w.Catalog, set)
	if err != nil {
		return diagnose.Report{}, err
	}
	// A wrong name is refused before any long log is read.
	for _, name := range req.Logs {
		if err := checkLog(name); err != nil {
			return diagnose.Report{}, err
		}
	}
	var logs []*diagnose.Log
	for i, name := range req.Logs {
		if slices.Contains(req.Logs[:i], name) {
			continue
		}
		log, err := req.readUntilInterrupted(ctx, rules, name)
		if err != nil {
			return diagnose.Report{}, unreadable(name, err)
		}
		if log.ReadError != nil {
			w.Say("%s breaks off (%v); only what came before was read", name, log.ReadError)
		}
		sayAdapters(w, log)
		logs = append(logs, log)
	}
	return diagnose.ExplainWithAdapters(logs, known, w.Catalog.Recipes()), nil
}

// sayAdapters shows that ibv_devinfo's output was understood, as a healthy adapter gives no finding.
func sayAdapters(w *workspace.Workspace, log *diagnose.Log) {
	for _, host := range log.Adapters() {
		for _, device := range host.Facts.Verbs.Devices {
			parts := []string{cmp.Or(facts.PortStates(device.Ports), "its ports are cut off")}
			if network := device.Network(); network != "" {
				parts = append(parts, "network "+network)
			}
			if device.MaxQP > 0 {
				parts = append(parts, fmt.Sprintf("max_qp %d", device.MaxQP))
			}
			w.Say("%s lists the adapter %s: %s", host.Name, device.Name, strings.Join(parts, ", "))
		}
	}
}

func (req request) known(c *catalog.Catalog, set *rule.Set) (known diagnose.Known, err error) {
	if req.Stack != "" {
		ref, err := c.StackOr(req.Stack, set.StackNames())
		if err != nil {
			return known, err
		}
		known.Stack, known.Version = ref.Name, ref.Version
	}
	if req.FactsFile != "" {
		probed, err := facts.Read(req.FactsFile)
		if err != nil {
			return known, usage.Errorf("%w", err)
		}
		known.Hosts = probed.Nodes
	}
	return known, nil
}

func checkLog(name string) error {
	if name == standardInput {
		return nil
	}
	info, err := os.Stat(name)
	if err != nil {
		return unreadable(name, err)
	}
	if info.IsDir() {
		return usage.Errorf("%s is a directory; name the logs in it, as in %s/*.log", name, strings.TrimRight(name, "/"))
	}
	return nil
}

func unreadable(name string, err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	return usage.Errorf("cannot read the log %s: %w", name, err)
}

// readUntilInterrupted does not wait for a pipe that has fallen silent.
func (req request) readUntilInterrupted(ctx context.Context, rules *diagnose.Rules, name string) (*diagnose.Log, error) {
	var log *diagnose.Log
	done := make(chan error, 1)
	go func() {
		var err error
		if name == standardInput {
			log, err = rules.Read(ctx, name, req.Stdin)
		} else {
			log, err = rules.ReadFile(ctx, name)
		}
		done <- err
	}()
	select {
	case err := <-done:
		return log, err
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}
