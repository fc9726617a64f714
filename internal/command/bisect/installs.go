package bisect

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/mpiport/mpiport/internal/base/fsutil"
	"github.com/mpiport/mpiport/internal/base/inputs"
	"github.com/mpiport/mpiport/internal/base/progress"
	"github.com/mpiport/mpiport/internal/base/usage"
	"github.com/mpiport/mpiport/internal/build"
	"github.com/mpiport/mpiport/internal/install"
	"github.com/mpiport/mpiport/internal/pipeline"
	"github.com/mpiport/mpiport/internal/plan"
	"github.com/mpiport/mpiport/internal/result"
)

// slots are where a revision is built, and where it stays. A release of the recipe is
// the cell that mpiport build makes, unless that holds something else, which must not be lost.
func (b *stackTester) slots(p *plan.Plan, key build.Key) (work, final install.Slot) {
	usual := b.cellOf(p).Slot
	own := func(mark string) install.Slot {
		return install.Slot{Prefix: filepath.Join(filepath.Dir(usual.Prefix), "bisect."+p.Name()+"."+mark)}
	}
	if p.Commit != nil {
		// Commits share a build tree, and so the prefix that configure is given. Nothing stays there.
		return own("git-" + inputs.Set{"repository": {b.origin}}.Hash()[:8]), own(p.Commit.ID[:12])
	}
	if key.Matches(usual.Prefix) || key.Matches(usual.Candidate()) || (b.over == "recipe" && usual.Latest() == "") {
		return usual, usual
	}
	final = own((p.Release.SHA256 + p.Release.Distro.SHA256)[:12])
	return final, final
}

// install gives the trial its prefix, which stays locked until unlock.
func (b *stackTester) install(ctx context.Context, p *plan.Plan, r Revision, logs string, trial *Trial) (unlock func(), err error) {
	key, err := build.KeyOf(ctx, p)
	if err != nil {
		return nil, err
	}
	work, final := b.slots(p, key)
	if unlock, err = b.LockSlots(ctx, work, final); err != nil {
		return nil, err
	}
	for _, trial.Prefix = range []string{final.Prefix, final.Candidate()} {
		if key.Matches(trial.Prefix) {
			return unlock, nil
		}
	}
	if trial.Prefix, err = b.build(ctx, p, r, work, logs); err == nil && strings.HasPrefix(filepath.Base(final.Prefix), "bisect.") {
		trial.Prefix, err = final.Prefix, moveInstall(trial.Prefix, final)
	}
	if trial.Built = true; err != nil {
		unlock()
		return nil, err
	}
	return unlock, nil
}

// moveInstall publishes before the tests, as the installs that fail are the ones that a bisect is for.
func moveInstall(dir string, to install.Slot) error {
	if dir != to.Candidate() {
		if err := to.Discard(to.Candidate()); err != nil {
			return err
		}
		if err := os.Rename(dir, to.Candidate()); err != nil {
			return err
		}
	}
	return to.Publish()
}

func (b *stackTester) build(ctx context.Context, p *plan.Plan, r Revision, slot install.Slot, logs string) (string, error) {
	if err := pipeline.CheckPackages(ctx, p); err != nil {
		return "", &Untestable{Err: err}
	}
	built, err := b.builder.Build(ctx, p, slot, progress.New(b.Progress, p.Recipe.Name+" "+r.Short()))
	if err == nil || ctx.Err() != nil || usage.Is(err) {
		return built.Dir, err
	}
	untestable := &Untestable{Err: fmt.Errorf("it does not build: %w", err)}
	if step, isStep := errors.AsType[*result.StepError](err); isStep {
		if step.Aborted {
			return "", fmt.Errorf("the build of %s was killed, or the disk is full: %w", r.Short(), err)
		}
		// The next commit's build takes over the tree and its logs.
		if kept := filepath.Join(logs, filepath.Base(step.Log)); p.Commit != nil && fsutil.CopyFile(step.Log, kept) == nil {
			step.Log, step.Reopen = kept, ""
		}
		untestable.Err, untestable.Log, untestable.Lasting = fmt.Errorf("it does not build: %w", step), step.Log, true
	}
	return "", untestable
}
