package session

import (
	"context"
	"path/filepath"
	"strings"

	"github.com/mpiport/mpiport/internal/node"
	"github.com/mpiport/mpiport/internal/result"
	"github.com/mpiport/mpiport/internal/verify/launch"
	"github.com/mpiport/mpiport/internal/verify/postmortem"
)

// observer hands a session's jobs to package postmortem.
type observer struct {
	session  *Session
	examiner postmortem.Examiner
}

// newObserver needs the install and the programs on the hosts.
func newObserver(s *Session) *observer {
	return &observer{s, *postmortem.For(s.bed)}
}

func (o *observer) ReadLog(bed *launch.Testbed, job, path string) launch.LogReader {
	findings := &o.session.findings
	reader := o.session.diagnoser(bed).NewLogReader(path, findings)
	reader.Unchecked = job == result.ProgramTest
	return &sanitizerReader{LogReader: reader, bed: bed, log: path, findings: findings}
}

func (o *observer) Examine(ctx context.Context, log string, sessions []node.Session, hung []string) *result.Postmortem {
	if hung != nil {
		o.session.bed.Say("no progress; taking the ranks' backtraces")
	}
	return o.examiner.Examine(ctx, postmortem.Job{Name: strings.TrimSuffix(filepath.Base(log), ".log"), Sessions: sessions, Hung: hung})
}
