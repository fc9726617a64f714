// Package testenv lets a test say what it needs of the machine.
package testenv

import (
	"os"
	"os/exec"
	"testing"
)

// Lacks skips the test with its reason. In CI, where all is installed, it fails it.
func Lacks(t testing.TB, format string, args ...any) {
	t.Helper()
	if os.Getenv("CI") != "" {
		t.Fatalf(format, args...)
	}
	t.Skipf(format, args...)
}

// Need returns the path of a program that the test cannot do without.
func Need(t testing.TB, program string) string {
	t.Helper()
	path, err := exec.LookPath(program)
	if err != nil {
		Lacks(t, "%s is not installed; go tool mage test installs it", program)
	}
	return path
}
