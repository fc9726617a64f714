package verbs

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"strings"
	"time"

	"github.com/mpiport/mpiport/facts"
)

// runDevinfo gets the limits without the child. It cannot try a queue pair.
func (p Probe) runDevinfo(ctx context.Context) (trial, error) {
	cmd := exec.CommandContext(ctx, "ibv_devinfo", "-v")
	cmd.Env, cmd.WaitDelay = p.environment(), 100*time.Millisecond
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if errors.Is(err, exec.ErrNotFound) {
		return trial{}, errors.New("ibv_devinfo is not installed")
	}
	t := trial{via: "ibv_devinfo", devices: parseDevinfo(string(out)), rest: facts.NoProvider, why: providerMissing}
	switch message := stderr.String(); {
	case err != nil && cmd.ProcessState.ExitCode() < 0: // it never ran, hung or crashed
		t.rest, t.why = facts.VerbsUnknown, fmt.Sprintf("ibv_devinfo: %v", err)
	case strings.Contains(message, "Failed to open device"), strings.Contains(message, "Failed to query device"):
		t.rest, t.why = facts.OpenFailed, "ibv_devinfo could not open or query it"
	}
	return t, nil
}

// parseDevinfo leaves out a device whose listing was cut short. The kernel has the last word on the ports.
func parseDevinfo(text string) (devices []facts.Device) {
	var listed facts.Devinfo
	_, _ = io.WriteString(&listed, text)
	for _, host := range listed.Nodes("") {
		for _, device := range host.Facts.Verbs.Devices {
			if device.MaxQP > 0 {
				device.Status, device.Error, device.Ports = facts.VerbsOK, "", []facts.Port{}
				devices = append(devices, device)
			}
		}
	}
	return devices
}
