package bisect

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/mpiport/mpiport/internal/base/fsutil"
	"github.com/mpiport/mpiport/internal/base/git"
)

// askUs is the command of git bisect run. It sends us the commit, and exits as we answer. If we are gone, it ends the bisect.
const askUs = `git rev-parse BISECT_HEAD >&3 && read -r status <&4 && exit "$status"; exit 255`

var exitStatus = map[Verdict]int{Good: 0, Bad: 1, Skip: 125}

// Search implements History with git bisect run, in a bare repository that borrows the user's objects.
func (c *Commits) Search(ctx context.Context, scratch string, judge Judge) (Narrowed, error) {
	dir, err := os.MkdirTemp(scratch, "git-")
	if err != nil {
		return Narrowed{}, err
	}
	defer os.RemoveAll(dir)
	own := ownRepository{git.Repository(dir)}
	if err := own.start(ctx, c); err != nil {
		return Narrowed{}, err
	}
	verdicts := map[string]Verdict{c.bad.ID: Bad}
	goods := []string{c.good.ID}
	var complaint string
	// With a single suspect, git has named it already.
	if _, err := own.git(ctx, "rev-parse", "--verify", "BISECT_HEAD"); err == nil {
		complaint, err = own.run(ctx, func(id string) (Verdict, error) {
			r, err := c.revision(ctx, id)
			if err != nil {
				return "", err
			}
			if verdicts[id], err = judge(r); verdicts[id] == Good {
				goods = append(goods, id)
			}
			return verdicts[id], err
		})
		if err != nil {
			return Narrowed{}, err
		}
	}
	return c.narrowed(ctx, own, goods, verdicts, complaint)
}

// narrowed reads the outcome from git's references, as its words and exit status differ between versions.
func (c *Commits) narrowed(ctx context.Context, own ownRepository, goods []string, verdicts map[string]Verdict, complaint string) (n Narrowed, err error) {
	suspects, err := own.git(ctx, append([]string{"rev-list", "--topo-order", "--reverse", "refs/bisect/bad", "--not"}, goods...)...)
	if err != nil {
		return n, err
	}
	if suspects == "" {
		base, _ := own.git(ctx, "rev-parse", "refs/bisect/bad")
		return n, fmt.Errorf("the ends are on two branches, and %.12s, where those part, is bad already; name a --good that is older than that", base)
	}
	ids := strings.Fields(suspects)
	for _, id := range ids[:len(ids)-1] {
		if verdicts[id] != Skip {
			return n, fmt.Errorf("git bisect run stopped early: %s", complaint)
		}
	}
	newest, err := own.git(ctx, append([]string{"merge-base", "--independent"}, goods...)...)
	if err != nil {
		return n, err
	}
	for i, id := range append(ids, strings.Fields(newest)...) {
		r, err := c.revision(ctx, id)
		if err != nil {
			return n, err
		}
		if i < len(ids) {
			n.Suspects = append(n.Suspects, r)
		} else {
			n.Good = append(n.Good, r)
		}
	}
	return n, nil
}

// ownRepository is the one that git bisects in.
type ownRepository struct{ git.Repository }

// git names the repository, as a user's settings may forbid finding a bare one.
func (o ownRepository) git(ctx context.Context, args ...string) (string, error) {
	return o.Output(ctx, append([]string{"--git-dir=."}, args...)...)
}

func (o ownRepository) start(ctx context.Context, c *Commits) error {
	dir, create := string(o.Repository), []string{"init", "--quiet", "--bare", "--template="}
	if len(c.bad.ID) > 40 {
		create = append(create, "--object-format=sha256")
	}
	if _, err := o.Output(ctx, create...); err != nil {
		return err
	}
	if err := fsutil.WriteFile(filepath.Join(dir, "objects", "info", "alternates"), []byte(filepath.Join(c.gitDir, "objects")+"\n"), 0o666); err != nil {
		return err
	}
	if err := fsutil.CopyFile(filepath.Join(c.gitDir, "shallow"), filepath.Join(dir, "shallow")); err != nil && !errors.Is(err, os.ErrNotExist) {
		return err
	}
	for _, args := range [][]string{
		{"config", "core.hooksPath", os.DevNull},
		{"update-ref", "HEAD", c.bad.ID},
		{"bisect", "start", "--no-checkout", c.bad.ID, c.good.ID, "--"},
	} {
		if _, err := o.git(ctx, args...); err != nil {
			return err
		}
	}
	return nil
}

// run answers git's questions until it has no more, and returns its last words.
func (o ownRepository) run(ctx context.Context, judge func(id string) (Verdict, error)) (string, error) {
	questions, ask, errAsk := os.Pipe()
	listen, answers, errListen := os.Pipe()
	if err := errors.Join(errAsk, errListen); err != nil {
		return "", err
	}
	defer questions.Close()
	var complaint strings.Builder
	cmd := o.Command("--git-dir=.", "bisect", "run", "sh", "-c", askUs).Cmd(ctx)
	cmd.ExtraFiles, cmd.Stderr = []*os.File{ask, listen}, &complaint
	// Ctrl-C must not reach the command, whose death git could take for a verdict.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if err := errors.Join(cmd.Start(), ask.Close(), listen.Close()); err != nil {
		return "", errors.Join(err, answers.Close())
	}
	var err error
	for lines := bufio.NewScanner(questions); err == nil && lines.Scan(); {
		var verdict Verdict
		if verdict, err = judge(lines.Text()); err == nil {
			_, err = fmt.Fprintln(answers, exitStatus[verdict])
		}
	}
	_, _ = answers.Close(), cmd.Wait() // git fails where only skipped commits are left
	return strings.TrimSpace(complaint.String()), cmp.Or(err, ctx.Err())
}
