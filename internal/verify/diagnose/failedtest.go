package diagnose

import (
	"fmt"
	"slices"

	"github.com/mpiport/mpiport/internal/config/rule"
)

// FailedTest is how a smoke test failed.
type FailedTest struct {
	Name, Transport, Log string
	// Failure is crash, hang, corrupt or launch.
	Failure                      string
	LastGoodBytes, FirstBadBytes *int
	// Mixed is set if the job's ranks differ in architecture.
	Emulated, Mixed bool
}

func (t FailedTest) String() string {
	text := fmt.Sprintf("%s over %s: %s", t.Name, t.Transport, t.Failure)
	if t.FirstBadBytes != nil {
		text += fmt.Sprintf(" at %d bytes", *t.FirstBadBytes)
	}
	if t.LastGoodBytes != nil {
		text += fmt.Sprintf(", after %d bytes passed", *t.LastGoodBytes)
	}
	return text
}

func (t FailedTest) matches(s *rule.TestSign) bool {
	among := func(list []string, value string) bool { return len(list) == 0 || slices.Contains(list, value) }
	is := func(want *bool, value bool) bool { return want == nil || *want == value }
	sized := s.FromBytes == 0 || t.LastGoodBytes != nil && t.FirstBadBytes != nil && *t.FirstBadBytes >= s.FromBytes
	return sized && among(s.Failure, t.Failure) && among(s.Transport, t.Transport) && is(s.Emulated, t.Emulated) && is(s.Mixed, t.Mixed)
}
