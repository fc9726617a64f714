package cma

import (
	"syscall"
	"testing"

	"github.com/mpiport/mpiport/facts"
	"github.com/mpiport/mpiport/probes/internal/kernelfs/fakeroot"
)

func TestTheBlockerIsNamed(t *testing.T) {
	failed := func(errno syscall.Errno, onSelf bool) outcome {
		return outcome{access: facts.Denied, failure: reply{Errno: errno}, onSelf: onSelf}
	}
	for _, c := range []struct {
		yama, seccomp, idMap string
		outcome              outcome
		want                 string
	}{
		{"2", "2", "", outcome{access: facts.Open}, "open "}, // the measurement wins over any setting
		{"1", "0", "", outcome{access: facts.OptIn}, "opt-in yama"},
		{"2", "2", "", failed(syscall.EPERM, false), "denied yama"},
		{"2", "2", "", failed(syscall.EPERM, true), "denied seccomp"},
		{"", "0", "", failed(syscall.ENOSYS, true), "absent kernel"},
		{"0", "0", "0 1000 1", failed(syscall.EPERM, false), "denied user-namespace"},
		{"0", "2", "0 0 4294967295", failed(syscall.EPERM, false), "denied unknown"},
	} {
		access, blocker := readSetting(fakeroot.New(t, map[string]string{
			"proc/sys/kernel/yama/ptrace_scope": c.yama + "\n",
			"proc/self/status":                  "Seccomp_filters:\t2\nSeccomp:\t" + c.seccomp + "\n",
			"proc/self/uid_map":                 c.idMap,
		})).explain(c.outcome)
		if got := string(access) + " " + blocker; got != c.want {
			t.Errorf("%+v: got %q", c, got)
		}
	}
}

func TestTheOrdinaryUserIsOneThatIsMapped(t *testing.T) {
	for idMap, want := range map[string]int{
		"0 0 4294967295": 65534, "0 1000 1": 0, "0 100000 1000": 1, "0 1000 1\n  500 100000 10": 500,
	} {
		root := fakeroot.New(t, map[string]string{"proc/self/uid_map": idMap, "proc/self/gid_map": idMap})
		if got := readSetting(root).ordinaryUser; got != want {
			t.Errorf("%q: got %d, want %d", idMap, got, want)
		}
	}
}

func TestWrongDataIsAFailure(t *testing.T) {
	self := syscall.Getpid()
	address := uintptr(answer(request{Step: prepare}).Address)
	if got := answer(request{Step: verify}); got.Error == "" {
		t.Error("a write that never came was verified")
	}
	buffer[len(buffer)-1]++
	if got := exchange(self, address); got.Error == "" {
		t.Error("a wrong last byte went unseen")
	}
}
