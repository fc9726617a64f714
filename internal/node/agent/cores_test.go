package agent

import (
	"strings"
	"testing"
)

func TestNoCoreReasonNamesWhereCoresGo(t *testing.T) {
	for _, c := range []struct {
		pattern string
		limit   uint64
		want    string
	}{
		{"core", 1, ""},
		{"core.%e.%p", 1, ""},
		{"core", 0, "ulimit -Hc"},
		{"|/usr/lib/systemd/systemd-coredump %P", 0, "coredumpctl"},
		{"|/usr/share/apport/apport -p%p", 1, "another program (|/usr/share/apport"},
		{"/var/crash/core.%p", 1, "outside the job's directory (/var/crash"},
	} {
		if got := noCoreReasonOf(c.pattern, c.limit); !strings.Contains(got, c.want) || (got == "") != (c.want == "") {
			t.Errorf("%+v: got %q", c, got)
		}
	}
}
