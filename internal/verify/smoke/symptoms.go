package smoke

import (
	"context"
	"io"
	"slices"

	"github.com/mpiport/mpiport/facts"
	"github.com/mpiport/mpiport/finding"
	"github.com/mpiport/mpiport/internal/config/rule"
	"github.com/mpiport/mpiport/internal/result"
	"github.com/mpiport/mpiport/internal/verify/diagnose"
)

// logReader finds in one launch's output what counts even if its tests pass.
type logReader struct {
	session *session
	log     *diagnose.Log
	lines   int
}

func (s *session) newLogReader(log string) *logReader {
	return &logReader{session: s, log: s.rules().NewLog(log)}
}

// rules are the caller's, or else the shipped ones with the recipe's symptoms.
func (s *session) rules() *diagnose.Rules {
	if s.Rules != nil {
		return s.Rules
	}
	return diagnose.Shipped(s.Recipe)
}

func (r *logReader) hear(number int, line string) {
	// The log file also holds lines of our own.
	for r.lines++; r.lines < number; r.lines++ {
		_, _ = io.WriteString(r.log, "\n")
	}
	_, _ = io.WriteString(r.log, line+"\n")
}

func (r *logReader) finish() {
	r.log.End()
	known := r.session.known()
	known.Passed = true
	for _, f := range r.log.Findings(known) {
		r.session.note(f.Cited())
	}
}

func (s *session) known() diagnose.Known {
	return diagnose.Known{Stack: s.Recipe.Name, Version: s.Version, Cross: s.Cross, Host: s.Install.Context().Host, Options: s.Install.Options, Hosts: s.conditions.Hosts}
}

// explain returns the session's findings, with the causes of the failed tests before them and mere effects after.
func (s *session) explain(ctx context.Context, tests []result.Test) []finding.Finding {
	var causes, effects []finding.Finding
	for _, f := range s.diagnoseFailures(ctx, tests) {
		own := slices.IndexFunc(s.findings, func(noted finding.Finding) bool { return noted.ID == f.ID })
		switch {
		case f.ID == launcherMismatch && own >= 0:
			// The session knows the plug-ins of the install and of Slurm, and the log does not.
			causes = slices.Insert(causes, 0, s.findings[own])
		case f.Confidence == rule.Effect || f.Confidence == rule.Faint:
			effects = append(effects, f.Cited())
		default:
			causes = append(causes, f.Cited())
		}
	}
	others := slices.DeleteFunc(slices.Clone(s.findings), func(noted finding.Finding) bool {
		// Beside a cause, a log's word that all is well would mislead.
		return len(causes) > 0 && noted.Severity == finding.Harmless && noted.Line > 0 ||
			slices.ContainsFunc(slices.Concat(causes, effects), func(f finding.Finding) bool { return f.ID == noted.ID })
	})
	return slices.Concat(causes, others, effects)
}

func (s *session) diagnoseFailures(ctx context.Context, tests []result.Test) []diagnose.Finding {
	known := s.known()
	known.Failed = true
	var logs []*diagnose.Log
	died := false
	for _, test := range tests {
		for _, c := range test.Cases {
			if c.Verdict != result.Fail {
				continue
			}
			died = died || c.Failure == result.Crash || c.Failure == result.Launch
			known.Tests = append(known.Tests, diagnose.FailedTest{
				Name: test.Name, Transport: c.Transport, Failure: string(c.Failure), Log: c.Log,
				LastGoodBytes: c.LastGoodBytes, FirstBadBytes: c.FirstBadBytes, Emulated: s.Node.Emulated(), Mixed: unlike(known.Hosts),
			})
			if slices.ContainsFunc(logs, func(log *diagnose.Log) bool { return log.Name == c.Log }) {
				continue
			}
			if log, err := s.rules().ReadFile(ctx, c.Log); err == nil {
				logs = append(logs, log)
			}
		}
	}
	// Where a test hung or saw wrong data, it was we who killed the ranks.
	return slices.DeleteFunc(diagnose.Explain(logs, known).Findings, func(f diagnose.Finding) bool {
		return f.Severity != finding.Fatal || f.Confidence == rule.Effect && !died
	})
}

func unlike(hosts []facts.Node) bool {
	return slices.ContainsFunc(hosts, func(host facts.Node) bool { return host.Facts.Arch != hosts[0].Facts.Arch })
}
