// Package dist makes the release archives.
package dist

import (
	"context"
	"debug/buildinfo"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/mpiport/mpiport/internal/base/architecture"
	"github.com/mpiport/mpiport/internal/base/download"
	"github.com/mpiport/mpiport/internal/base/fsutil"
	"github.com/mpiport/mpiport/internal/config/catalog"
	"github.com/mpiport/mpiport/internal/install/pack"
	"github.com/mpiport/mpiport/internal/node/probebin"
)

// Sums is the file that sha256sum --check reads.
const Sums = "SHA256SUMS"

// Release says what to make of a checkout, and where.
type Release struct {
	Checkout, Dir string
	// Drivers get an mpiport, and Probes an mpiprobe.
	Drivers  []architecture.Architecture
	Probes   []string
	Progress io.Writer

	version string
	// made is the commit's time, so that one commit gives the same archives again.
	made time.Time
}

// Whole is a release with every architecture.
func Whole(checkout, dir string, progress io.Writer) Release {
	return Release{Checkout: checkout, Dir: dir, Drivers: architecture.Hosts(), Probes: architecture.Names(), Progress: progress}
}

// Make replaces what is in Dir, and returns the paths of the archives and their sums.
func (r Release) Make(ctx context.Context) (files []string, err error) {
	if err := r.checkCompilers(); err != nil {
		return nil, err
	}
	if err := fsutil.CheckFree(r.Dir); err != nil {
		return nil, err
	}
	legal, manual, err := documents(ctx, r.Checkout)
	if err != nil {
		return nil, err
	}
	programs, err := r.compile(ctx)
	if err != nil {
		return nil, err
	}
	archives := map[string][]pack.File{}
	for _, own := range r.Drivers {
		archives["mpiport_"+r.version+"_linux_"+own.GOARCH] = slices.Concat(programs.withDriverFor(own.Name), legal, manual)
	}
	for _, arch := range r.Probes {
		archives["mpiprobe_"+r.version+"_linux_"+arch] = append([]pack.File{programs.file("mpiprobe-"+arch, "mpiprobe")}, legal...)
	}
	return r.write(archives)
}

// checkCompilers insists on the verbs child for the shipped platforms. Debian has no compiler for some of Go's other ports.
func (r Release) checkCompilers() error {
	shipped, err := catalog.Load(nil)
	if err != nil {
		return err
	}
	for _, arch := range slices.DeleteFunc(slices.Clone(r.Probes), probebin.HasVerbsChild) {
		if _, err := shipped.Generic(arch); err == nil {
			return fmt.Errorf("there is no C compiler for %s, so that probe could not test verbs; go tool mage setup installs it", arch)
		}
		fmt.Fprintf(r.Progress, "mpiprobe-%s gets no verbs child, as there is no C compiler for it\n", arch)
	}
	return nil
}

// programs holds each one's contents, by its name with the architecture.
type programs map[string][]byte

func (p programs) file(program, name string) pack.File {
	return pack.File{Name: name, Content: p[program], Mode: 0o755}
}

// withDriverFor has all the programs, as mpiport looks for those of other architectures beside itself.
func (p programs) withDriverFor(arch string) []pack.File {
	files := []pack.File{p.file("mpiport-"+arch, "mpiport"), p.file("mpiprobe-"+arch, "mpiprobe")}
	for _, name := range slices.Sorted(maps.Keys(p)) {
		if name != "mpiport-"+arch {
			files = append(files, p.file(name, name))
		}
	}
	return files
}

func (r *Release) compile(ctx context.Context) (programs, error) {
	scratch, err := os.MkdirTemp("", "mpiport-dist-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(scratch)
	built := programs{}
	add := func(name string, build func(file string) error) (err error) {
		fmt.Fprintln(r.Progress, "compiling", name)
		if err = build(filepath.Join(scratch, name)); err == nil {
			built[name], err = os.ReadFile(filepath.Join(scratch, name))
		}
		return err
	}
	for _, d := range r.Drivers {
		if err := add("mpiport-"+d.Name, func(file string) error { return probebin.BuildDriver(ctx, d.Name, r.Checkout, file, "-buildvcs=auto") }); err != nil {
			return nil, err
		}
	}
	if err := r.readStamp(filepath.Join(scratch, "mpiport-"+r.Drivers[0].Name)); err != nil {
		return nil, err
	}
	for _, arch := range r.Probes {
		if err := add("mpiprobe-"+arch, func(file string) error { return probebin.BuildAs(ctx, r.version, arch, file) }); err != nil {
			return nil, err
		}
	}
	return built, nil
}

// readStamp takes the version that Go gave the program: the tag, or else one made of the commit.
func (r *Release) readStamp(program string) error {
	info, err := buildinfo.ReadFile(program)
	if err != nil {
		return err
	}
	r.version, r.made = strings.Trim(info.Main.Version, "()"), time.Now()
	for _, setting := range info.Settings {
		if committed, err := time.Parse(time.RFC3339, setting.Value); setting.Key == "vcs.time" && err == nil {
			r.made = committed
		}
	}
	return nil
}

func (r Release) write(archives map[string][]pack.File) (files []string, err error) {
	if err := fsutil.Renew(r.Dir); err != nil {
		return nil, err
	}
	var sums []byte
	for _, name := range slices.Sorted(maps.Keys(archives)) {
		file := filepath.Join(r.Dir, name+".tar.gz")
		if err := pack.WriteFiles(file, name, archives[name], r.made); err != nil {
			return nil, err
		}
		sum, err := download.Sum(file)
		if err != nil {
			return nil, err
		}
		files, sums = append(files, file), fmt.Appendf(sums, "%s  %s\n", sum, filepath.Base(file))
	}
	file := filepath.Join(r.Dir, Sums)
	return append(files, file), fsutil.WriteFile(file, sums, 0o666)
}
