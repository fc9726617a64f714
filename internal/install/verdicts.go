package install

import (
	"maps"
	"slices"

	"github.com/mpiport/mpiport/internal/result"
)

// RecordTests notes verdicts in the manifest of the install in dir. transports are those that
// the run was limited to. Such a run does not undo a failure over another transport.
func RecordTests(dir string, tests []result.Test, transports []string) error {
	m, err := ReadManifest(dir)
	if err != nil {
		return err
	}
	verdicts, failedOver := map[string]result.Verdict{}, map[string][]string{}
	maps.Copy(verdicts, m.Tests)
	maps.Copy(failedOver, m.FailedOver)
	for _, test := range tests {
		// The user's own program says as much about itself as about the install.
		if test.Verdict == result.Skip || !slices.Contains(result.TestNames(), test.Name) {
			continue
		}
		failed := failedTransports(test, transports)
		if len(transports) > 0 && m.Tests[test.Name] == result.Fail {
			earlier := m.FailedOver[test.Name]
			if len(earlier) == 0 { // over which is unknown, so only a run over all can undo it
				continue
			}
			failed = append(failed, slices.DeleteFunc(slices.Clone(earlier), func(name string) bool { return passedOver(test, transports, name) })...)
		}
		verdicts[test.Name] = test.Verdict
		if delete(failedOver, test.Name); len(failed) > 0 {
			verdicts[test.Name], failedOver[test.Name] = result.Fail, slices.Compact(slices.Sorted(slices.Values(failed)))
		}
	}
	if maps.Equal(verdicts, m.Tests) && maps.EqualFunc(failedOver, m.FailedOver, slices.Equal) {
		return nil
	}
	m.Tests, m.FailedOver = verdicts, failedOver
	return m.write(dir)
}

func failedTransports(test result.Test, asked []string) (names []string) {
	for _, c := range test.Cases {
		if c.Verdict == result.Fail && c.Transport != "" {
			names = append(names, c.Transport)
		}
	}
	if len(names) == 0 && test.Verdict == result.Fail {
		return slices.Clone(asked)
	}
	return names
}

func passedOver(test result.Test, asked []string, transport string) bool {
	return test.Verdict == result.Pass && slices.Contains(asked, transport) ||
		slices.ContainsFunc(test.Cases, func(c result.Case) bool { return c.Transport == transport && c.Verdict == result.Pass })
}

// FailedTests lists the tests that have failed, and not passed since.
func (m Manifest) FailedTests() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(m.Tests)), func(name string) bool { return m.Tests[name] != result.Fail })
}
