package node

import "testing"

func TestProbeArch(t *testing.T) {
	for _, c := range []struct {
		target             Target
		uname, order, want string
	}{
		{Target{}, "mips64", "little", "mips64el"},
		{Target{}, "armv8l", "little", "armv7l"},
		{Target{Arch: "s390x"}, "x86_64", "little", "x86_64"},
		{Target{Arch: "i686", RunsOn: []string{"x86_64"}}, "x86_64", "little", "i686"},
		// Go has no 32-bit POWER, so the host's own probe serves.
		{Target{Arch: "ppc", RunsOn: []string{"ppc64"}}, "ppc64", "big", "ppc64"},
	} {
		if got := (Options{Target: c.target}).ProbeArch(c.uname, c.order); got != c.want {
			t.Errorf("%s on %s: got %s, want %s", c.target.Arch, c.uname, got, c.want)
		}
	}
}
