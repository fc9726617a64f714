package vm

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/mpiport/mpiport/facts"
	"github.com/mpiport/mpiport/internal/dev/testenv"
)

const (
	driverVariable = "MPIPORT_TEST_VM_CONFIG"
	driverIsReady  = "the guest is up"
)

// cachedPart returns the directory of the cached Debian kernel or system that holds file.
func cachedPart(t *testing.T, config Config, part, file string) string {
	t.Helper()
	// QEMU refuses this machine, once the image is made.
	config.Machine = "no-such-machine"
	_, err := boot(t.Context(), config)
	wantErrorWith(t, err, "machine type")
	found, _ := filepath.Glob(filepath.Join(config.CacheDir, part+"-"+config.DebianArch+"-*", file))
	if len(found) == 0 {
		t.Fatalf("%s has no %s", config.CacheDir, part)
	}
	return strings.TrimSuffix(found[0], "/"+file)
}

func TestVMWhoseKernelPanicsWhileBooting(t *testing.T) {
	t.Parallel()
	config := guestConfig(t, "")
	config.Kernel = filepath.Join(cachedPart(t, config, "kernel", "vmlinuz"), "vmlinuz") // and not its modules
	_, err := boot(t.Context(), config)
	wantErrorWith(t, err, "while booting, the guest's kernel panicked", "needs VIRTIO_PCI", "Attempted to kill init")
}

// The driver here is not root, has no apt, names its own kernel and sysroot, and is killed.
func TestVMOfAnOrdinaryUserEndsWithItsDriver(t *testing.T) {
	if text := os.Getenv(driverVariable); text != "" {
		actAsDriver(t, text)
		return
	}
	t.Parallel()
	dir, err := os.MkdirTemp("", "mpiport-vm,")
	must(t, err)
	t.Cleanup(func() { must(t, os.RemoveAll(dir)) })
	text, err := json.Marshal(ownFiles(t, dir))
	must(t, err)

	driver := exec.Command("/proc/self/exe", "-test.run=^"+t.Name()+"$")
	driver.Dir, driver.Env = dir, []string{"PATH=" + dir, "HOME=" + dir, driverVariable + "=" + string(text)}
	if os.Geteuid() == 0 {
		must(t, exec.Command("chown", "-hR", "65534:65534", dir).Run())
		driver.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: 65534, Gid: 65534}}
	}
	_, err = driver.StdinPipe()
	must(t, err)
	pipe, err := driver.StdoutPipe()
	must(t, err)
	must(t, driver.Start())
	output := bufio.NewReader(pipe)
	if line, _ := output.ReadString('\n'); strings.TrimSpace(line) != driverIsReady {
		rest, _ := io.ReadAll(output)
		t.Fatalf("%v: %s%s", driver.Wait(), line, rest)
	}

	qemus := processesThatMention(dir)
	must(t, driver.Process.Kill())
	_ = driver.Wait()
	if len(qemus) != 1 {
		t.Fatalf("QEMU is among %v", qemus)
	}
	for deadline := time.Now().Add(30 * time.Second); len(processesThatMention(dir)) > 0; time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			_ = syscall.Kill(qemus[0], syscall.SIGKILL)
			t.Fatal("QEMU outlived its driver")
		}
	}
}

// ownFiles fills dir with all that a guest needs, as a site without Debian's archive would.
func ownFiles(t *testing.T, dir string) Config {
	config := guestConfig(t, "yama=3")
	kernel, system := cachedPart(t, config, "kernel", "vmlinuz"), cachedPart(t, config, "system", "etc")
	qemu := testenv.Need(t, "qemu-system-aarch64")
	testenv.Need(t, "aarch64-linux-gnu-gcc") // and with it, its sysroot
	script := `cp -R "$1/vmlinuz" "$1/modules" .; cp "$2" probe; ln -s "$3" .
		mkdir -p sysroot/bin sysroot/lib; cp "$4"/lib/ld-* "$4"/lib/libc.so.6 sysroot/lib
		cp "$(find "$5" -type f -path '*/bin/busybox')" sysroot/bin`
	fill := exec.Command("sh", "-ec", script, "sh", kernel, config.Probe, qemu, junoGuest.Sysroot, system)
	fill.Dir = dir
	if output, err := fill.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	config.Kernel, config.Modules, config.Sysroot, config.Probe, config.CacheDir = "vmlinuz", "modules", "sysroot", "probe", "cache"
	return config
}

func actAsDriver(t *testing.T, text string) {
	var config Config
	must(t, json.Unmarshal([]byte(text), &config))
	syscall.Umask(0o077)
	n := bootNode(t, "vm", config)
	wantCMA(t, probeGuest(t, n), 3, facts.Denied)
	testPrivateDir(t, n)
	testAnyDirectory(t, n, config.Probe)
	// A healthy guest ends by itself when its ports close. This one cannot.
	must(t, n.guest.asRoot(t.Context(), "echo 0 >/proc/sys/kernel/panic; kill -STOP -1"))
	if !t.Failed() {
		fmt.Println(driverIsReady)
		_, _ = io.ReadAll(os.Stdin)
	}
}

func processesThatMention(text string) []int {
	var pids []int
	commands, _ := filepath.Glob("/proc/[0-9]*/cmdline")
	for _, path := range commands {
		if command, _ := os.ReadFile(path); strings.Contains(string(command), text) {
			pid, _ := strconv.Atoi(filepath.Base(filepath.Dir(path)))
			pids = append(pids, pid)
		}
	}
	return pids
}
