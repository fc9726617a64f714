package sysnum

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

func goSays(t *testing.T, args ...string) string {
	t.Helper()
	out, err := exec.Command("go", args...).Output()
	if err != nil {
		t.Fatal(err)
	}
	return strings.TrimSpace(string(out))
}

// x/sys generates its files from each architecture's kernel headers.
func TestEveryPortOfGoHasTheKernelsNumbers(t *testing.T) {
	unix := goSays(t, "list", "-f", "{{.Dir}}", "golang.org/x/sys/unix")
	for port := range strings.FieldsSeq(goSays(t, "tool", "dist", "list")) {
		arch, isLinux := strings.CutPrefix(port, "linux/")
		if !isLinux {
			continue
		}
		calls, _ := os.ReadFile(filepath.Join(unix, "zsysnum_linux_"+arch+".go"))
		constants, _ := os.ReadFile(filepath.Join(unix, "zerrors_linux_"+arch+".go"))
		n := byGOARCH[arch]
		for _, definition := range []string{
			fmt.Sprintf("SYS_PROCESS_VM_READV += %d", n.ProcessVMReadv), fmt.Sprintf("SYS_PROCESS_VM_WRITEV += %d", n.ProcessVMReadv+1),
			fmt.Sprintf("SYS_MEMFD_CREATE += %d", n.MemfdCreate), fmt.Sprintf("RLIMIT_MEMLOCK += %#x", n.RlimitMemlock),
		} {
			if !regexp.MustCompile(definition + "\n").MatchString(string(calls) + string(constants)) {
				t.Errorf("%s does not have %s", arch, definition)
			}
		}
	}
}
