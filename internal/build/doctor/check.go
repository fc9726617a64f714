// Package doctor finds what a machine lacks, names its packages and installs them.
package doctor

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/mpiport/mpiport/internal/base/process"
	"github.com/mpiport/mpiport/internal/config/recipe"
	"github.com/mpiport/mpiport/internal/plan"
)

// sbinDirs are missing from an ordinary user's PATH on Debian.
var sbinDirs = []string{"/usr/local/sbin", "/usr/sbin", "/sbin"}

const compilerTimeout = time.Minute

// Check looks for each need, with the PATH of env. cc is the C compiler, with flags if any, and
// defaults to "cc". Check changes nothing and needs no root.
func Check(ctx context.Context, needs []recipe.Need, cc string, env process.Env) Report {
	return CheckNeeds(ctx, declared(needs), cc, env)
}

// CheckBuild looks for what a plan cannot be built without.
func CheckBuild(ctx context.Context, p *plan.Plan) Report {
	needs := declared(p.Needs)
	for _, implied := range compilerNeeds(p) {
		needs = withImplied(needs, implied)
	}
	return CheckNeeds(ctx, slices.DeleteFunc(needs, func(n Need) bool { return n.Optional }), p.Toolchain.CC, p.Toolchain.Loaded.Over(nil))
}

// CheckNeeds is Check for the needs of a plan.
func CheckNeeds(ctx context.Context, needs []Need, cc string, env process.Env) Report {
	report := Report{Manager: detectManager("/etc/os-release"), Needs: []Result{}}
	for _, need := range needs {
		report.add(check(ctx, need, cmp.Or(strings.TrimSpace(cc), "cc"), env))
	}
	return report
}

func check(ctx context.Context, n Need, cc string, env process.Env) Result {
	names, missing := slices.Clone(n.Programs), []string{}
	for i, program := range n.Programs {
		choices := append([]string{program}, n.alternatives...)
		if found := slices.IndexFunc(choices, func(name string) bool { return hasProgram(env, name) }); found >= 0 {
			names[i] = choices[found]
		} else {
			missing = append(missing, program)
		}
	}
	if len(n.Files) > 0 {
		names = append(names, n.Files[0])
		if !slices.ContainsFunc(n.Files, anyFile) {
			missing = append(missing, strings.Join(n.Files, " or "))
		}
	}
	if n.Header != "" {
		names = append(names, "<"+n.Header+">")
		if !preprocesses(ctx, env, cc, n.Header) {
			missing = append(missing, fmt.Sprintf("<%s> for %s", n.Header, cc))
		}
	}
	if len(names) == 0 {
		missing = append(missing, "unknown, as this need names no programs, files or header")
	}
	return Result{
		Name: strings.Join(names, ", "), Why: n.Why, Optional: n.Optional, OK: len(missing) == 0, Missing: missing,
		Packages: Packages{append([]string{}, n.Apt...), append([]string{}, n.Dnf...), append([]string{}, n.Zypper...), n.condaFor(missing)},
		need:     n, cc: cc, env: env,
	}
}

func hasProgram(env process.Env, name string) bool {
	return env.Has(name) || slices.ContainsFunc(sbinDirs, func(dir string) bool { return env.Has(filepath.Join(dir, name)) })
}

// anyFile does not count a dangling link, which a removed package can leave.
func anyFile(pattern string) bool {
	matches, _ := filepath.Glob(pattern) // a bad pattern is shown as missing
	return slices.ContainsFunc(matches, func(name string) bool {
		_, err := os.Stat(name)
		return err == nil
	})
}

func preprocesses(ctx context.Context, env process.Env, cc, header string) bool {
	words := []string{cc}
	if !env.Has(cc) {
		words = strings.Fields(cc)
	}
	if len(words) == 0 || strings.ContainsAny(header, ">\n") {
		return false
	}
	ctx, cancel := context.WithTimeout(ctx, compilerTimeout)
	defer cancel()
	cmd := process.Command{Args: append(words, "-E", "-x", "c", "-"), Env: env, Stdin: strings.NewReader("#include <" + header + ">\n")}
	return cmd.Run(ctx) == nil
}
