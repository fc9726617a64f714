package driver

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/mpiport/mpiport/facts"
	"github.com/mpiport/mpiport/finding"
	"github.com/mpiport/mpiport/internal/base/usage"
	"github.com/mpiport/mpiport/internal/config/catalog"
	"github.com/mpiport/mpiport/internal/config/rule"
	"github.com/mpiport/mpiport/internal/plan"
	"github.com/mpiport/mpiport/internal/result"
	"github.com/mpiport/mpiport/internal/verify/diagnose"
)

// StandardInput is the name of the log that is read from Diagnose.Stdin.
const StandardInput = "-"

// Diagnose asks for logs to be explained.
type Diagnose struct {
	Logs  []string
	Stdin io.Reader
	// Stack is NAME[@VERSION], or empty to go by the logs.
	Stack     string
	FactsFile string
}

// Diagnose reads the logs, and ranks the causes that they show.
func (d *Driver) Diagnose(ctx context.Context, req Diagnose) (diagnose.Report, error) {
	set, err := d.Catalog.Rules()
	if err != nil {
		return diagnose.Report{}, err
	}
	rules := diagnose.Compile(set)
	known, err := req.known(d.Catalog, set)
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
		if log.Damage != nil {
			d.say("%s breaks off (%v); only what came before was read", name, log.Damage)
		}
		logs = append(logs, log)
	}
	return diagnose.Explain(logs, known), nil
}

func (req Diagnose) known(c *catalog.Catalog, set *rule.Set) (known diagnose.Known, err error) {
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
	if name == StandardInput {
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
func (req Diagnose) readUntilInterrupted(ctx context.Context, rules *diagnose.Rules, name string) (*diagnose.Log, error) {
	var log *diagnose.Log
	done := make(chan error, 1)
	go func() {
		var err error
		if name == StandardInput {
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

// diagnoseBuild names the causes of a failed build step. Any other error has none.
func (d *Driver) diagnoseBuild(ctx context.Context, p *plan.Plan, failure error) []finding.Finding {
	step, ok := errors.AsType[*result.StepError](failure)
	if !ok {
		return nil
	}
	rules, err := d.Catalog.Rules()
	if err != nil {
		d.say("the failure cannot be diagnosed: %v", err)
		return nil
	}
	target := facts.Flat{"arch": {p.Platform.Arch}}
	maps.Copy(target, p.Platform.Facts.Values)
	return diagnose.Compile(rules).FailedStep(ctx, step, diagnose.Known{
		Stack: p.Recipe.Name, Version: p.Release.Version, Cross: p.Toolchain.Cross, Host: p.Context().Host, Options: p.Options, Declared: target,
	})
}
