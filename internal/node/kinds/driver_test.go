package kinds_test

import (
	"bufio"
	"context"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/mpiport/mpiport/internal/config/nodespec"
	"github.com/mpiport/mpiport/internal/node"
	"github.com/mpiport/mpiport/internal/node/agent"
	"github.com/mpiport/mpiport/internal/node/kinds"
)

const driverArgument = "--test-driver"

// cacheDir keeps the probes that the tests compile. It is made with the first
// of them, so that a copy of this program that gets killed leaves nothing.
var cacheDir = filepath.Join(os.TempDir(), "test-"+agent.NewName())

func TestMain(m *testing.M) {
	if len(os.Args) > 1 && os.Args[1] == driverArgument {
		os.Exit(drive(os.Args[2], os.Args[3], os.Args[4:]))
	}
	defer os.RemoveAll(cacheDir)
	m.Run()
}

// drive is a driver for tests to kill. It runs one job on two hosts, or on the only one.
func drive(cache, spec string, args []string) int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	o := node.Options{CacheDir: cache, Progress: os.Stdout}
	if strings.HasPrefix(spec, "slurm") {
		o.Nodes = 2
	}
	n, err := kinds.Open(ctx, nodespec.MustParse(spec), o)
	if err == nil {
		defer n.Close()
		_, err = n.Run(ctx, node.Job{Hosts: n.Hosts(), Args: args, Output: os.Stdout})
	}
	fmt.Println("error:", err)
	return 1
}

type driver struct {
	cmd   *exec.Cmd
	lines *bufio.Scanner
}

func startDriver(t *testing.T, spec string, job node.Job) driver {
	t.Helper()
	cmd := exec.Command(os.Args[0], append([]string{driverArgument, cacheDir, spec}, job.Args...)...)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	output, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
	})
	return driver{cmd, bufio.NewScanner(output)}
}

// await returns the next line that holds text.
func (d driver) await(t *testing.T, text string) string {
	t.Helper()
	var others []string
	for d.lines.Scan() {
		if strings.Contains(d.lines.Text(), text) {
			return d.lines.Text()
		}
		others = append(others, d.lines.Text())
	}
	t.Fatalf("the driver ended without %q:\n%s", text, strings.Join(others, "\n"))
	return ""
}

// signal hits the driver's whole process group, as a terminal does.
func (d driver) signal(t *testing.T, sig syscall.Signal) {
	t.Helper()
	if err := syscall.Kill(-d.cmd.Process.Pid, sig); err != nil {
		t.Fatal(err)
	}
	_ = d.cmd.Wait()
}

// eventuallyNone waits for left to have nothing to report.
func eventuallyNone(t *testing.T, left func() string) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(50 * time.Millisecond) {
		found := left()
		if found == "" {
			return
		}
		if time.Now().After(deadline) {
			t.Fatalf("left behind: %s", found)
		}
	}
}
