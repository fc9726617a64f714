package download

import (
	"strings"
	"testing"
	"time"
)

func TestProgressLinesAreSparse(t *testing.T) {
	var out strings.Builder
	meter := newMeter(&out, "p 1", 4<<20).(*lineMeter)
	meter.last = time.Now().Add(time.Hour)
	_, _ = meter.Write(make([]byte, 1<<20))
	meter.last = time.Now().Add(-lineInterval)
	_, _ = meter.Write(make([]byte, 1<<20))
	if out.String() != "p 1: 2.0 MiB of 4.0 MiB\n" {
		t.Errorf("got %q", out.String())
	}
}
