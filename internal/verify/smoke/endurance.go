package smoke

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/mpiport/mpiport/internal/config/recipe"
	"github.com/mpiport/mpiport/internal/result"
)

const (
	defaultStarts   = 10
	defaultSoakTime = time.Minute
	// enoughFailedStarts ends wireup early, as each hang takes a whole timeout.
	enoughFailedStarts = 3
)

func (s *session) runWireup(ctx context.Context) ([]Case, error) {
	return s.overEachTransport(func(transport recipe.Transport) (Case, error) {
		var kept Case
		var starts result.Measurements
		var hosts []string
		for starts.Starts < cmp.Or(s.WireupStarts, defaultStarts) && starts.FailedStarts < enoughFailedStarts {
			began := time.Now()
			c, err := s.runAlone(ctx, transport, s.suitePerNode(), extraStep(wireupTest))
			if err != nil {
				return Case{}, err
			}
			if starts.FailedStarts == 0 {
				kept = c
			}
			if starts.Starts++; c.Verdict == result.Fail {
				starts.FailedStarts++
				hosts = union(hosts, c.Hosts)
			} else {
				starts.SlowestStartSeconds = max(starts.SlowestStartSeconds, time.Since(began).Round(time.Millisecond).Seconds())
			}
		}
		kept.Measurements, kept.Hosts = starts, hosts
		if kept.Verdict == result.Fail {
			kept.Reason = fmt.Sprintf("in %d of %s: %s", starts.FailedStarts, result.Counted(starts.Starts, "start"), kept.Reason)
		}
		return kept, nil
	})
}

// runSoak shares the time among the transports.
func (s *session) runSoak(ctx context.Context) ([]Case, error) {
	soak := extraStep(soakTest)
	soak.seconds = cmp.Or(s.SoakTime, defaultSoakTime).Seconds() / float64(max(len(s.chosenTransports()), 1))
	return s.overEachTransport(func(transport recipe.Transport) (Case, error) {
		s.say("soaking over %s for %s", transport.Name, result.SecondsText(soak.seconds))
		c, err := s.runAlone(ctx, transport, s.suitePerNode(), soak)
		if c.Verdict == result.Fail && c.Messages > 0 {
			c.Reason = fmt.Sprintf("after %s and %d good messages: %s", result.SecondsText(c.Seconds), c.Messages, c.Reason)
		}
		return c, err
	})
}

func (s *session) overEachTransport(run func(recipe.Transport) (Case, error)) ([]Case, error) {
	var cases []Case
	for _, transport := range s.chosenTransports() {
		c, err := run(transport)
		if err != nil {
			return nil, err
		}
		cases = append(cases, c)
	}
	return cases, nil
}

func (c *Case) hearTraffic(text string) {
	var seconds string
	var messages, bytes int64
	if _, err := fmt.Sscan(text, &seconds, &messages, &bytes); err == nil {
		c.Seconds, c.Messages, c.Bytes = figure(seconds), messages, bytes
	}
}
