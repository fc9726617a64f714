package needs

import (
	"bytes"
	"context"
	"debug/elf"
	_ "embed"
	"fmt"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/mpiport/mpiport/finding"
	"github.com/mpiport/mpiport/internal/base/printable"
	"github.com/mpiport/mpiport/internal/base/process"
	"github.com/mpiport/mpiport/internal/node"
)

//go:embed look.sh
var look string

const (
	fanOut      = 64
	lookTimeout = 2 * time.Minute
	maxNamed    = 4
)

// identityOf is the class and the machine, as od prints those bytes of the header.
func identityOf(file *elf.File) string {
	var machine [2]byte
	file.ByteOrder.PutUint16(machine[:], uint16(file.Machine))
	return fmt.Sprintf("%02x%x", byte(file.Class), machine)
}

// Compare has a finding for each library that some host lacks, or has too old. env has the modules that the install was built with.
func (n Needs) Compare(ctx context.Context, on node.Node, env process.Env, hosts []string) ([]finding.Finding, error) {
	args := []string{"/bin/sh", "-c", look, n.identity}
	for _, library := range n.Libraries {
		args = append(args, library.Name, strings.Join(library.RunPath, ":"), strings.Join(library.Versions, " "))
	}
	outputs := make([]bytes.Buffer, len(hosts))
	var group errgroup.Group
	group.SetLimit(fanOut)
	for i, host := range hosts {
		group.Go(func() error {
			_, err := on.Run(ctx, node.Job{Hosts: []string{host}, Args: args, CallerEnv: env, Output: &outputs[i], Timeout: lookTimeout})
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	var lacks []string
	hostsOf := map[string][]string{}
	for i, host := range hosts {
		for line := range strings.Lines(outputs[i].String()) {
			if hostsOf[line] == nil {
				lacks = append(lacks, line)
			}
			hostsOf[line] = append(hostsOf[line], host)
		}
	}
	var findings []finding.Finding
	for _, line := range lacks {
		fields := strings.SplitN(strings.TrimSpace(line), "|", 4)
		i := slices.IndexFunc(n.Libraries, func(l Library) bool { return len(fields) == 4 && l.Name == fields[0] })
		if i >= 0 {
			findings = append(findings, n.Libraries[i].finding(fields[1], fields[2], fields[3], hostsOf[line]))
		}
	}
	return findings, nil
}

func (l Library) finding(file, versions, glibc string, hosts []string) finding.Finding {
	where := strings.Join(hosts[:min(len(hosts), maxNamed)], ", ")
	if len(hosts) > maxNamed {
		where += fmt.Sprintf(" and %d more", len(hosts)-maxNamed)
	}
	f := finding.Finding{
		ID: "missing-library", Severity: finding.Fatal,
		Evidence: fmt.Sprintf("%s needs %s, which is missing on %s", l.User, l.Name, where),
		Cause:    "The install was linked to a library that the node does not have.",
		Confirm:  "ldconfig -p | grep " + l.Name + ", on " + hosts[0],
		Remedy:   "Install it there, or put it where LD_LIBRARY_PATH or the install's rpath leads; or build on the node with --build-on.",
	}
	if file != "" {
		f.Evidence = fmt.Sprintf("the install needs %s of %s, which %s on %s lacks", strings.Join(strings.Fields(versions), ", "), l.Name, file, where)
		f.ID, f.Cause, f.Confirm = "library-too-old", "The install was linked to a newer library than the node has.", "strings "+file+", on "+hosts[0]
		f.Remedy = "Build on the node with --build-on, or against its libraries with --sysroot."
	}
	if file != "" && strings.Contains(versions, "GLIBC_") {
		f.ID, f.Cause, f.Confirm = "glibc-too-old", "The install was built against a newer C library than the node's, "+glibc+".", "getconf GNU_LIBC_VERSION, on "+hosts[0]
	}
	if l.Optional {
		f.Severity, f.Cause = finding.Slow, f.Cause+" Only a plug-in or a language binding needs it, which will not load."
	}
	f.Evidence, f.Cause = printable.Line(f.Evidence), printable.Line(f.Cause)
	return f
}
