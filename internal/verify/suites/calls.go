package suites

import (
	"fmt"
	"strings"

	"github.com/mpiport/mpiport/internal/base/printable"
	"github.com/mpiport/mpiport/internal/result"
)

// calls holds what the conformance tests have said of their calls, by step.
type calls struct {
	wrong map[int][]result.WrongCall
	// stopped is the call in which a rank first crashed, and stuck the last that took long.
	stopped, stuck map[int]result.WrongCall
}

func newCalls() calls {
	return calls{map[int][]result.WrongCall{}, map[int]result.WrongCall{}, map[int]result.WrongCall{}}
}

// parse reads STEP RANK CALL TYPE OP DETAIL, as conformance/check.c writes it.
func (c calls) parse(verb, text string) {
	var (
		step int
		call result.WrongCall
	)
	text = printable.Line(text)
	if _, err := fmt.Sscan(text, &step, &call.Rank, &call.Call, &call.Type, &call.Op); err != nil {
		return
	}
	if fields := strings.SplitN(text, " ", 6); len(fields) == 6 {
		call.Detail = strings.TrimSpace(fields[5])
	}
	call.Type, call.Op = strings.TrimPrefix(call.Type, "-"), strings.TrimPrefix(call.Op, "-")
	switch _, hasStopped := c.stopped[step]; {
	case verb == "wrong":
		c.wrong[step] = append(c.wrong[step], call)
	case verb == "stuck":
		c.stuck[step] = call
	case !hasStopped:
		c.stopped[step] = call
	}
}

// attach gives a case its wrong calls, and names the call in which it crashed or hung.
func (c calls) attach(step int, to *Case) {
	to.WrongCalls = c.wrong[step]
	call, found := c.stopped[step]
	if !found && to.Failure == result.Hang {
		call, found = c.stuck[step]
	}
	if found && to.Verdict == result.Fail {
		to.stoppedIn = call
		to.Reason += fmt.Sprintf(", with rank %d in %s", call.Rank, call)
	}
}
