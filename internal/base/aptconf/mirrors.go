// Package aptconf reads where this machine's apt gets Debian's archive from.
// It asks apt itself, so APT_CONFIG and both source list formats count.
package aptconf

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"

	"github.com/mpiport/mpiport/internal/base/process"
)

// ErrNoApt says that apt is not installed.
var ErrNoApt = errors.New("this machine has no apt")

// debianSuite leaves out the security suites, whose archive has its own pool.
var debianSuite = regexp.MustCompile(`^((old)*stable|testing|unstable|sid|buster|bullseye|bookworm|trixie|forky|duke)(-updates|-backports)?$`)

// Mirrors returns the base URLs of Debian's archive, best first, without a
// final slash, and at least one. Their schemes are http, https or file, and
// they may hold credentials. It needs neither root nor apt-get update.
func Mirrors(ctx context.Context) ([]string, error) {
	// Once apt has fetched an archive's Release file, that says whose it is.
	known, err := indexTargets(ctx)
	if err != nil {
		return nil, err
	}
	var debian, likely, possible, foreign []string
	for _, t := range known {
		if t.label == "Debian" {
			debian = append(debian, t.uri)
		} else if t.label != "" && !strings.HasPrefix(t.label, "Debian") && t.label != "$(LABEL)" {
			foreign = append(foreign, t.uri)
		}
	}
	if mirrors := expand(debian); len(mirrors) > 0 {
		return mirrors, nil
	}
	listed, err := indexTargets(ctx, "--no-release-info")
	if err != nil {
		return nil, err
	}
	for _, t := range listed {
		switch {
		case t.component != "main" || !debianSuite.MatchString(t.suite):
		case strings.HasSuffix(t.uri, "/debian") || strings.HasPrefix(t.uri, "mirror+"):
			likely = append(likely, t.uri)
		case !slices.Contains(foreign, t.uri):
			// Vendors borrow Debian's suite names, so these are a last resort.
			possible = append(possible, t.uri)
		}
	}
	for _, uris := range [][]string{likely, possible} {
		if mirrors := expand(uris); len(mirrors) > 0 {
			return mirrors, nil
		}
	}
	return nil, errors.New("apt's sources name no Debian archive")
}

type target struct{ uri, suite, component, label string }

func indexTargets(ctx context.Context, flags ...string) ([]target, error) {
	args := []string{"indextargets", "--format", "$(REPO_URI)\t$(RELEASE)\t$(COMPONENT)\t$(LABEL)"}
	out, err := run(ctx, "apt-get", append(args, flags...)...)
	var targets []target
	for line := range strings.SplitSeq(out, "\n") {
		if f := strings.Split(line, "\t"); len(f) == 4 {
			targets = append(targets, target{strings.TrimRight(f[0], "/"), f[1], f[2], f[3]})
		}
	}
	return targets, err
}

// expand replaces mirror lists, as in Debian's cloud images, by their entries,
// and drops repeats and the transports that only apt speaks.
func expand(uris []string) []string {
	var mirrors []string
	for _, uri := range uris {
		entries := []string{uri}
		if list, err := url.Parse(uri); err == nil && list.Scheme == "mirror+file" {
			text, _ := os.ReadFile(list.Path) // an unreadable list names no mirror
			entries = strings.Split(string(text), "\n")
		}
		for _, entry := range entries {
			entry, _, _ = strings.Cut(strings.TrimSpace(entry), "\t")
			entry = strings.TrimRight(entry, "/")
			scheme, _, _ := strings.Cut(entry, ":")
			if slices.Contains([]string{"http", "https", "file"}, scheme) && !slices.Contains(mirrors, entry) {
				mirrors = append(mirrors, entry)
			}
		}
	}
	return mirrors
}

func run(ctx context.Context, program string, args ...string) (string, error) {
	out, err := process.Command{Args: append([]string{program}, args...)}.Output(ctx)
	switch {
	case ctx.Err() != nil:
		return "", ctx.Err()
	case errors.Is(err, exec.ErrNotFound):
		return "", ErrNoApt
	case err != nil:
		// apt's own words are left out: they can quote a URL with its password.
		return "", fmt.Errorf("apt cannot read its configuration (%w); `%s %s` says why", errors.Unwrap(err), program, args[0])
	}
	return out, nil
}
