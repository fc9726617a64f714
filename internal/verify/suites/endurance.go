package suites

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

func runWireup(ctx context.Context, r *Runner, t test) ([]Case, error) {
	return r.overEachTransport(func(transport recipe.Transport) (Case, error) {
		var kept Case
		var starts result.Measurements
		var hosts []string
		for starts.Starts < cmp.Or(r.WireupStarts, defaultStarts) && starts.FailedStarts < enoughFailedStarts {
			began := time.Now()
			c, err := r.runStep(ctx, transport, suitePerNode(r.bed), step{test: t})
			if err != nil {
				return Case{}, err
			}
			if starts.FailedStarts == 0 {
				kept = c
			}
			if starts.Starts++; c.Verdict == result.Fail {
				starts.FailedStarts++
				hosts = Union(hosts, c.Hosts)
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
func runSoak(ctx context.Context, r *Runner, t test) ([]Case, error) {
	soak := step{test: t}
	soak.seconds = cmp.Or(r.SoakTime, defaultSoakTime).Seconds() / float64(max(len(r.chosenTransports()), 1))
	return r.overEachTransport(func(transport recipe.Transport) (Case, error) {
		r.bed.Say("soaking over %s for %s", transport.Name, result.SecondsText(soak.seconds))
		c, err := r.runStep(ctx, transport, suitePerNode(r.bed), soak)
		if c.Verdict == result.Fail && c.Messages > 0 {
			c.Reason = fmt.Sprintf("after %s and %d good messages: %s", result.SecondsText(c.Seconds), c.Messages, c.Reason)
		}
		return c, err
	})
}

func (c *Case) parseTraffic(text string) {
	var seconds string
	var messages, bytes int64
	if _, err := fmt.Sscan(text, &seconds, &messages, &bytes); err == nil {
		c.Seconds, c.Messages, c.Bytes = figure(seconds), messages, bytes
	}
}
