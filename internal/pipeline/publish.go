package pipeline

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/mpiport/mpiport/internal/base/usage"
	"github.com/mpiport/mpiport/internal/install"
	"github.com/mpiport/mpiport/internal/result"
)

// publish puts a candidate in place, unless it has failed its tests, now or before.
func (*run) publish(_ context.Context, c *Cell) error {
	if c.verdict() == result.Fail {
		return nil
	}
	if c.Install.Prefix == c.Slot.Prefix {
		// The plan is back to what the prefix holds, so any candidate is out of date.
		if install.ForeignFile(c.Slot.Candidate()) != "" {
			return nil
		}
		return notRefusal(c.Slot.Discard(c.Slot.Candidate()))
	}
	m, _ := install.ReadManifest(c.Install.Prefix)
	if failed := m.FailedTests(); len(failed) > 0 {
		for i, name := range failed {
			if over := slices.DeleteFunc(m.FailedOver[name], func(t string) bool { return t == result.DefaultTransport }); len(over) > 0 {
				failed[i] += " (over " + strings.Join(over, " and ") + ")"
			}
		}
		return fmt.Errorf("it has failed the smoke tests %s, so it is not published; build again with those tests, or with --clean", strings.Join(failed, ", "))
	}
	if err := c.Slot.Publish(); err != nil {
		return notRefusal(err)
	}
	c.Install.Prefix = c.Slot.Prefix
	return nil
}

// notRefusal keeps the words of an error that comes after the work, when the call can no longer be refused.
func notRefusal(err error) error {
	if usage.Is(err) {
		return errors.New(err.Error())
	}
	return err
}
