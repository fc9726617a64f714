package smoke

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"al.essio.dev/pkg/shellescape"

	"github.com/mpiport/mpiport/internal/node"
	"github.com/mpiport/mpiport/internal/result"
	"github.com/mpiport/mpiport/internal/verify/postmortem"
)

// Aftermath is what a failed launch leaves to chase the fault with.
type Aftermath struct {
	// Rerun is one line for a shell that runs the launch again.
	Rerun string `json:"rerun,omitempty"`
	// Postmortem is there for a crash or a hang, and for whatever else left a core.
	Postmortem *result.Postmortem `json:"postmortem,omitempty"`
}

func (e ending) aftermathOf(c Case) Aftermath {
	a := e.aftermath
	if c.Verdict != result.Fail {
		return Aftermath{}
	}
	a.Postmortem = postmortem.Relevant(a.Postmortem, c.Failure)
	return a
}

// examine looks at what is left of a job. Its ranks are the processes of the files that the launcher was given.
func (s *session) examine(ctx context.Context, log string, job node.Job, sessions []node.Session, hung bool) *result.Postmortem {
	if s.examiner == nil {
		s.examiner = &postmortem.Examiner{
			Dir:           filepath.Join(s.WorkDir, "cores"),
			Originals:     map[string]string{s.nodePrograms: filepath.Join(s.WorkDir, "programs")},
			LibraryDirs:   []string{s.libraryDir()},
			RankVariables: s.launcher.RankVariables(),
			Machine:       s.parts.Arch.Machine,
		}
		if !s.parts.System {
			s.examiner.Originals[s.nodePrefix] = s.Prefix
		}
	}
	failed := postmortem.Job{Name: strings.TrimSuffix(filepath.Base(log), ".log"), Sessions: sessions}
	if hung {
		s.say("no progress; taking the ranks' backtraces")
		failed.Hung = slices.DeleteFunc(slices.Clone(job.Args[1:]), func(word string) bool { return !filepath.IsAbs(word) })
	}
	return s.examiner.Examine(ctx, failed)
}

// rerunLine is the launcher's own line where the job needed nothing of the node. Elsewhere the hosts, the
// copies and the emulator last only as long as mpiport does, so the line calls that.
func (s *session) rerunLine(job node.Job, test string) (string, error) {
	if s.Node.Name() != "local" || job.Uses(node.RemoteShellMark) || job.Uses(node.ProbeMark) {
		return s.smokeLine(test), nil
	}
	dir := filepath.Join(s.WorkDir, "rerun")
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return "", err
	}
	for name, text := range job.Files {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o644); err != nil {
			return "", err
		}
	}
	fill := strings.NewReplacer(node.ScratchMark, dir, node.SharedMemoryMark, "/dev/shm")
	return "(cd " + shellescape.Quote(dir) + " && " + shellLine(replaceAll(fill, job.Env), replaceAll(fill, job.Args)) + ")", nil
}

func (s *session) smokeLine(test string) string {
	words := slices.Clone(s.Call.Words)
	if words == nil {
		words = []string{"mpiport", "smoke", "--on=" + s.Node.Name()}
	}
	if !s.Call.PicksInstall {
		words = append(words, "--prefix="+s.Prefix, "--stack="+s.Recipe.Name)
	}
	if slices.Contains(s.Tests, test) {
		words = append(words, "--test="+test)
	} else if test != programTest && len(s.Tests) > 0 && len(s.Recipe.OwnTests) == 0 {
		words = append(words, "--test="+strings.Join(s.Tests, ","))
	}
	line := shellLine(nil, words)
	if s.Call.Dir != "" {
		line = "(cd " + shellescape.Quote(s.Call.Dir) + " && " + line + ")"
	}
	return line
}

// failedTest names the test that a launch ended in.
func failedTest(launch string, l listener) string {
	if t, ours := l.(*transcript); ours && len(t.steps) > 0 {
		return t.steps[max(len(t.cases)-1, 0)].name
	}
	return launch
}
