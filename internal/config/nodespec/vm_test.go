package nodespec

import (
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/mpiport/mpiport/internal/base/usage"
)

func TestVMSettings(t *testing.T) {
	got, err := parseVMSettings("yama=2, verbs=rxe,memlock=64k,shm=16MiB")
	if err != nil || *got.Yama != 2 || !got.SoftRoCE || got.Memlock != 65536 || got.SharedMemory != 16<<20 {
		t.Errorf("got %+v, %v", got, err)
	}
	got, err = parseVMSettings("")
	if err != nil || got != (VMSettings{Memlock: Unlimited, SharedMemory: 1 << 30}) {
		t.Errorf("the defaults are %+v, %v", got, err)
	}
	got, err = parseVMSettings("memlock=0,shm=unlimited")
	if err != nil || got.Memlock != 0 || got.SharedMemory != Unlimited {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestBadSettingsAreUsageErrors(t *testing.T) {
	for text, want := range map[string]string{
		"yamma=1":          `did you mean "yama"`,
		"memlok=1k":        `did you mean "memlock"`,
		"verbs=rxe0":       `did you mean "rxe"`,
		"yama=4":           "0, 1, 2 or 3",
		"yama":             "0, 1, 2 or 3",
		"yama=1,yama=2":    "twice",
		"yama=1,":          "unknown option",
		"shm=-1":           "such as 64k",
		"shm=1.5G":         "such as 64k",
		"shm=1k;reboot":    "such as 64k",
		"shm=0":            "smallest",
		"memlock=64":       "whole number of KiB",
		"shm=99999999999G": "too large",
	} {
		if _, err := parseVMSettings(text); !usage.Is(err) || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want a usage error with %q", text, err, want)
		}
	}
}

func TestSizesScaleByTheirUnit(t *testing.T) {
	units := map[string]Size{"": 1, "k": 1024, "KB": 1024, "M": 1024 * 1024, "GiB": 1024 * 1024 * 1024}
	rapid.Check(t, func(t *rapid.T) {
		count := rapid.Int64Range(1, 1<<32).Draw(t, "count")
		for unit, bytes := range units {
			got, err := parseVMSettings(fmt.Sprintf("shm=%d%s", count, unit))
			if err != nil || got.SharedMemory != Size(count)*bytes {
				t.Fatalf("%d%s is %d, %v", count, unit, got.SharedMemory, err)
			}
		}
	})
}

func FuzzParseVMSettings(f *testing.F) {
	f.Add("yama=2,verbs=rxe,memlock=64k,shm=unlimited")
	f.Fuzz(func(t *testing.T, text string) {
		got, err := parseVMSettings(text)
		if err != nil && !usage.Is(err) {
			t.Fatalf("not a usage error: %v", err)
		}
		if err == nil && (got.Memlock < Unlimited || got.SharedMemory < Unlimited || got.SharedMemory == 0) {
			t.Fatalf("got %+v", got)
		}
	})
}
