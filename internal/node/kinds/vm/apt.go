package vm

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mpiport/mpiport/internal/base/aptconf"
	"github.com/mpiport/mpiport/internal/base/fsutil"
	"github.com/mpiport/mpiport/internal/base/process"
)

// aptSettings are read after the machine's, whose proxy and keys still hold.
// Paths are given as options, as this syntax cannot quote them.
const aptSettings = `
#clear APT::Update::Pre-Invoke;
#clear APT::Update::Post-Invoke;
#clear APT::Update::Post-Invoke-Success;
#clear APT::Architectures;
#clear APT::Default-Release;
#clear Acquire::IndexTargets::deb::DEP-11;
#clear Acquire::IndexTargets::deb::Contents-deb;
APT::Get::AllowUnauthenticated "false";
APT::Install-Recommends "false";
APT::Update::Error-Mode "any";
Acquire::AllowInsecureRepositories "false";
Acquire::EnableSrvRecords "false";
Acquire::GzipIndexes "false";
Acquire::Languages "none";
Debug::NoLocking "true";
`

// privateApt is apt with a state directory of its own, in which nothing counts as installed.
type privateApt struct{ dir, arch string }

func newPrivateApt(ctx context.Context, dir, arch string) (privateApt, error) {
	apt := privateApt{dir, arch}
	for _, program := range []string{"apt-get", "apt-cache", "dpkg-deb"} {
		if !process.Installed(program) {
			return apt, fmt.Errorf("%s is not installed; name a kernel and a sysroot in the platform's [vm] table", program)
		}
	}
	mirrors, err := aptconf.Mirrors(ctx)
	if err != nil {
		return apt, err
	}
	for _, name := range []string{"lists/partial", "archives/partial", "empty"} {
		if err := os.MkdirAll(apt.path(name), 0o755); err != nil {
			return apt, err
		}
	}
	for name, text := range map[string]string{"apt.conf": aptSettings, "status": ""} {
		if err := os.WriteFile(apt.path(name), []byte(text), 0o644); err != nil {
			return apt, err
		}
	}
	var failures error
	for _, mirror := range mirrors {
		if err = apt.update(ctx, mirror); err == nil {
			return apt, nil
		}
		failures = errors.Join(failures, err)
	}
	return apt, failures
}

// update has short timeouts, so that a machine with no network learns of it soon.
func (a privateApt) update(ctx context.Context, mirror string) error {
	const keyring = "/usr/share/keyrings/debian-archive-keyring.gpg"
	options := "arch=" + a.arch
	if fsutil.Exists(keyring) {
		options += " signed-by=" + keyring
	}
	// The mirror's address may hold a password.
	source := fmt.Sprintf("deb [%s] %s %s main\n", options, mirror, hostSuite())
	if err := os.WriteFile(a.path("sources.list"), []byte(source), 0o600); err != nil {
		return err
	}
	_, err := a.run(ctx, "apt-get", "update",
		"-o", "Acquire::Retries=0", "-o", "Acquire::http::Timeout=5", "-o", "Acquire::https::Timeout=5")
	return err
}

// hostSuite is this machine's own release of Debian, whose libraries match its compilers.
func hostSuite() string {
	text, _ := os.ReadFile("/etc/os-release")
	lines := strings.Split(strings.ReplaceAll(string(text), `"`, ""), "\n")
	for _, line := range lines {
		if name, ok := strings.CutPrefix(line, "VERSION_CODENAME="); ok && name != "" && slices.Contains(lines, "ID=debian") {
			return name
		}
	}
	return "stable"
}

func (a privateApt) path(name string) string { return filepath.Join(a.dir, name) }

func (a privateApt) run(ctx context.Context, program string, args ...string) (string, error) {
	options := []string{program, "-q", "-c", a.path("apt.conf")}
	for _, option := range []string{
		"APT::Architecture=" + a.arch, "APT::Architectures::=" + a.arch,
		"Dir::State=" + a.dir, "Dir::State::Lists=" + a.path("lists"), "Dir::State::status=" + a.path("status"),
		"Dir::Cache=" + a.dir, "Dir::Cache::Archives=" + a.path("archives"),
		"Dir::Cache::pkgcache=" + a.path("pkgcache.bin"), "Dir::Cache::srcpkgcache=",
		"Dir::Etc::SourceList=" + a.path("sources.list"), "Dir::Etc::SourceParts=" + a.path("empty"),
		"Dir::Etc::Preferences=" + a.path("status"), "Dir::Etc::PreferencesParts=" + a.path("empty"),
		"Dir::Log=" + a.dir,
	} {
		options = append(options, "-o", option)
	}
	// Where a firewall drops packets, the resolver's defaults wait ten seconds a name server.
	env := process.Env(nil).With(map[string]string{"LC_ALL": "C", "RES_OPTIONS": "timeout:3 attempts:1"})
	return process.Command{Args: append(options, args...), Dir: a.path("archives"), Env: env, Group: true}.Output(ctx)
}

func (a privateApt) downloadWithDependencies(ctx context.Context, packages []string) ([]string, error) {
	return a.fetch(ctx, append([]string{"install", "--download-only", "--yes", "--"}, packages...))
}

// downloadKernel fetches a kernel package, or the one that a metapackage stands
// for. Its other dependencies serve only to install it.
func (a privateApt) downloadKernel(ctx context.Context, name string) ([]string, error) {
	listing, err := a.run(ctx, "apt-cache", "depends", "--", name)
	if err != nil {
		return nil, fmt.Errorf("kernel_package %s for %s: %w", name, a.arch, err)
	}
	args := []string{"download", "--", name}
	for line := range strings.Lines(listing) {
		if needed, ok := strings.CutPrefix(strings.TrimSpace(line), "Depends: "); ok && strings.HasPrefix(needed, "linux-image-") {
			args = append(args, needed)
		}
	}
	return a.fetch(ctx, args)
}

// fetch returns the files that apt-get has checked against the signed index.
func (a privateApt) fetch(ctx context.Context, args []string) ([]string, error) {
	if _, err := a.run(ctx, "apt-get", args...); err != nil {
		return nil, err
	}
	debs, err := fs.Glob(os.DirFS(a.dir), "archives/*.deb")
	for i, deb := range debs {
		debs[i] = a.path(deb)
	}
	return debs, err
}
