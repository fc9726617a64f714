package develop

import (
	"strings"
	"testing"
)

func TestSetupTakesThePlatformsOfTheOtherTargets(t *testing.T) {
	for line, want := range map[string]string{
		"setup":                           "",
		"setup test lint":                 "",
		"setup probe -platform=s390x":     "",
		"setup build:aarch64":             "aarch64",
		"setup build:aarch64 test":        "aarch64",
		"Setup Build:X86_64 build:i686":   "i686 x86_64",
		"setup build:platform My-Board":   "My-Board",
		"setup build:platform dist":       "dist",
		"setup build:platform":            "",
		"setup bench build:aarch64":       "aarch64",
		"setup bench -platform=riscv64":   "riscv64",
		"setup build:i686 dist":           "",
		"setup build:i686 matrix":         "",
		"setup matrix probe -platform=a":  "",
		"setup matrix -on=vm -platform=a": "a",
		"build:i686 probe -platform=a":    "a i686",
	} {
		if got := strings.Join(PlatformsOf(strings.Fields(line)), " "); got != want {
			t.Errorf("mage %s: got %q, want %q", line, got, want)
		}
	}
}
