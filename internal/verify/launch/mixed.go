package launch

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"al.essio.dev/pkg/shellescape"

	"github.com/mpiport/mpiport/internal/base/usage"
	"github.com/mpiport/mpiport/internal/config/recipe"
	"github.com/mpiport/mpiport/internal/node"
)

// A launcher gives all hosts one daemon, one program and one environment. So a mixed job is the near
// side's job across hosts, with two scripts that swap in the far side's on its hosts: one that the
// launcher calls as ssh, and one in front of each rank. The suites' mixed.c checks where each landed.
const (
	scriptHead = "#!/bin/sh\n" + `here=$(dirname "$0")` + "\n"

	// Its arguments are HOST COMMAND...
	manyMachinesShell = scriptHead + `host=$1; shift
case $host in %s) side=far ;; *) side=near ;; esac
exec "$MPIPORT_RSH" "$host" ". $here/$side.sh; $*"
`
	// Its arguments are HOST COMMAND... Daemons of one machine must not share a session directory.
	oneMachineShell = scriptHead + `host=$1; shift
case $host in %s) side=far ;; *) side=near ;; esac
TMPDIR=$(mktemp -d) && export TMPDIR && . "$here/$side.sh" && exec sh -c "$*"
`
	rankScript = scriptHead + `export MPIPORT_NEAR_HOSTS=%d
test "${MPIPORT_SIDE-}" = far || exec "$@"
. "$here/far.sh"
for word; do
    shift
    case $word in
%s    esac
    set -- "$@" "$word"
done
exec "$@"
`
)

// Join makes the testbed's jobs start far's install on the other side's hosts.
func (b *Testbed) Join(ctx context.Context, far *Testbed, placement Placement, lead int, env map[string]string) error {
	shell := manyMachinesShell
	if placement.oneMachine() {
		shell = oneMachineShell
	}
	dir := filepath.Join(b.WorkDir, "mixed")
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	for name, text := range map[string]string{
		"rsh.sh":  fmt.Sprintf(shell, hostPattern(placement.Hosts[1-lead])),
		"rank.sh": fmt.Sprintf(rankScript, len(placement.Hosts[lead]), b.swaps(far)),
		"near.sh": b.sideScript("near", far),
		"far.sh":  far.sideScript("far", b),
	} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o755); err != nil {
			return err
		}
	}
	dir, err := b.Node.Provide(ctx, dir)
	if err != nil {
		return err
	}
	if shellescape.Quote(dir) != dir || strings.Contains(dir, ":") {
		return usage.Errorf("a launcher cannot call a script in %s; set MPIPORT_HOME to a directory without spaces or punctuation", dir)
	}
	b.Recipe = mixedRecipe(*b.Recipe, placement.oneMachine(), dir+"/rsh.sh", env)
	rank := []string{dir + "/rank.sh"}
	if b.Launcher.Ranks = slices.Concat(b.Launcher.Ranks, rank); b.Launcher.Arguments != nil {
		b.Launcher.Arguments = slices.Concat(b.Launcher.Arguments, rank)
	}
	return nil
}

// mixedRecipe returns a copy with the settings of a mixed job, whose remote shell is a script.
func mixedRecipe(r recipe.Recipe, oneMachine bool, script string, env map[string]string) *recipe.Recipe {
	span := recipe.ManyHosts
	if oneMachine {
		span = recipe.OneHost
		r.Transports = slices.DeleteFunc(slices.Clone(r.Transports), func(t recipe.Transport) bool { return t.Carrier != recipe.TCP })
	}
	r.Launch = slices.Clone(r.Launch)
	for _, setting := range r.Mixed.Launch {
		if cmp.Or(setting.Hosts, span) == span {
			setting.Hosts = ""
			r.Launch = append(r.Launch, setting)
		}
	}
	r.Launch = append(r.Launch, recipe.Setting{Env: env})
	swap := strings.NewReplacer(node.RemoteShellMark, script)
	for i := range r.Launch {
		setting := &r.Launch[i]
		setting.Args, setting.Env = replaceAll(swap, setting.Args), maps.Clone(setting.Env)
		for name, value := range setting.Env {
			setting.Env[name] = swap.Replace(value)
		}
	}
	if !oneMachine {
		r.Launch = append(r.Launch, recipe.Setting{Env: map[string]string{"MPIPORT_RSH": node.RemoteShellMark}})
	}
	return &r
}

// hostPattern is a pattern for sh's case. It allows for launchers that drop a host's user.
func hostPattern(hosts []string) string {
	var names []string
	for _, host := range hosts {
		names = append(names, shellescape.Quote(host), shellescape.Quote(host[strings.LastIndex(host, "@")+1:]))
	}
	return strings.Join(slices.Compact(names), "|")
}

// swaps are the branches of a case that turn a word of this side's command into far's.
func (b *Testbed) swaps(far *Testbed) string {
	var text strings.Builder
	directory := func(from, to string) {
		fmt.Fprintf(&text, "    %[1]s/*) word=%[2]s/${word#%[1]s/} ;;\n", shellescape.Quote(from), shellescape.Quote(to))
	}
	directory(b.NodePrograms, far.NodePrograms)
	libraries := far.NodePrefix
	if far.Parts.System {
		libraries = "/"
	} else if !b.Parts.System {
		directory(b.NodePrefix, far.NodePrefix)
	}
	fmt.Fprintf(&text, "    %s) word=%s ;;\n", shellescape.Quote("prefix="+b.NodePrefix), shellescape.Quote("prefix="+libraries))
	return text.String()
}

// sideScript points a shell at this testbed's install, and away from the other's.
func (b *Testbed) sideScript(side string, other *Testbed) string {
	var text strings.Builder
	unset := slices.Clone(b.Recipe.Mixed.Unset)
	for _, choice := range other.relocation() {
		unset = slices.AppendSeq(unset, maps.Keys(choice.Env))
	}
	for _, name := range slices.Compact(slices.Sorted(slices.Values(unset))) {
		fmt.Fprintf(&text, "unset %s\n", name)
	}
	fmt.Fprintf(&text, "export MPIPORT_SIDE=%s\n", side)
	first := func(variable, file string) {
		fmt.Fprintf(&text, "export %[1]s=%[2]s\"${%[1]s:+:$%[1]s}\"\n", variable, shellescape.Quote(filepath.Dir(filepath.Join(b.NodePrefix, file))))
	}
	first("PATH", b.Launcher.file)
	if !b.Parts.System {
		first("LD_LIBRARY_PATH", b.Parts.Library)
	}
	for _, choice := range b.relocation() {
		for _, name := range slices.Sorted(maps.Keys(choice.Env)) {
			fmt.Fprintf(&text, "export %s=%s\n", name, shellescape.Quote(strings.ReplaceAll(choice.Env[name], "{prefix}", b.NodePrefix)))
		}
	}
	return text.String()
}
