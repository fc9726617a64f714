package verbs

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"strconv"
	"strings"
	"time"

	"github.com/mpiport/mpiport/facts"
	"github.com/mpiport/mpiport/probes/internal/kernelfs"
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

func parseDevinfo(text string) []facts.Device {
	var devices []facts.Device
	for _, section := range strings.Split("\n"+text, "\nhca_id:")[1:] {
		name, _, _ := strings.Cut(section, "\n")
		number := func(field string) int {
			value, _ := strconv.ParseInt(kernelfs.Field(section, field), 0, 64)
			return int(value)
		}
		if number("max_qp") == 0 {
			continue // it was cut short
		}
		const xrcFlag = 1 << 20
		devices = append(devices, facts.Device{
			Name: strings.TrimSpace(name), Status: facts.VerbsOK, Ports: []facts.Port{},
			MaxQP: number("max_qp"), MaxQPWR: number("max_qp_wr"), MaxSGE: number("max_sge"), MaxCQE: number("max_cqe"),
			SRQ: new(number("max_srq") > 0), XRC: new(number("device_cap_flags")&xrcFlag != 0),
		})
	}
	return devices
}
