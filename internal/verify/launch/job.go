package launch

import (
	"cmp"
	"maps"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/mpiport/mpiport/internal/config/recipe"
	"github.com/mpiport/mpiport/internal/node"
)

const (
	wrapperName  = "wrap-rank"
	hostFileName = "hostfile"
	hostFilePath = node.ScratchMark + "/" + hostFileName
)

// Job is a program to start on each of a testbed's hosts.
type Job struct {
	// Name goes into the name of its log.
	Name string
	// Command is what each rank runs, with paths as the hosts see them.
	Command   []string
	PerNode   int
	Transport recipe.Transport
	// Env and LauncherArgs follow the transport's.
	Env          map[string]string
	LauncherArgs []string
	// NoLauncher runs the command by itself, on the first host, with the variables that ranks get.
	NoLauncher bool
	// Timeout bounds the time without progress. Zero means the usual one.
	Timeout time.Duration
}

// nodeJob puts the launcher in front of the command. Later settings override earlier ones.
func (b *Testbed) nodeJob(j Job) node.Job {
	var settings []recipe.Setting
	for _, choice := range slices.Concat(b.relocation(), b.Conditions.Choose(b.Recipe.Launch)) {
		settings = append(settings, choice.Setting)
	}
	settings = append(settings, b.Launcher.Plugin.Setting, j.Transport.Setting, recipe.Setting{Env: j.Env, Args: j.LauncherArgs})
	for _, choice := range b.Tuning() {
		settings = append(settings, choice.Setting)
	}

	env := map[string]string{}
	if b.NodePrefix != b.Prefix {
		// A vendor's launcher looks for its libraries where it was installed, not in this copy.
		env["LD_LIBRARY_PATH"] = "{prefix}/" + filepath.Dir(b.Parts.Library)
	}
	if b.Launcher.Detached {
		name, value, _ := strings.Cut(node.TrackByEnv, "=")
		env[name] = value
	}
	var args []string
	for _, setting := range settings {
		maps.Copy(env, setting.Env)
		args = append(args, setting.Args...)
	}
	names := slices.Sorted(maps.Keys(env))
	fill := b.placeholders(j.PerNode, names...)
	job := node.Job{CallerEnv: b.Env, Hosts: b.Hosts, Args: []string{b.Launcher.path(b.NodePrefix)}}
	var exports []string
	for _, name := range names {
		value := fill.Replace(env[name])
		job.Env = append(job.Env, name+"="+value)
		// Ranks on the launcher's own host inherit its variables, unless it starts even those through ssh.
		if len(b.Hosts) > 1 || b.Launcher.Arguments != nil {
			exports = append(exports, replaceAll(strings.NewReplacer("{name}", name, "{value}", value), b.Launcher.Export)...)
		}
	}
	lists := map[string][]string{
		recipe.ArgsWord:    replaceAll(fill, args),
		recipe.BindWord:    replaceAll(fill, b.Launcher.Bind[cmp.Or(b.Bind, "none")]),
		recipe.ExportsWord: exports,
	}
	for _, word := range b.Launcher.Line() {
		if list, isList := lists[word]; isList {
			job.Args = append(job.Args, list...)
		} else {
			job.Args = append(job.Args, fill.Replace(word))
		}
	}
	if job.Uses(hostFilePath) {
		job.Files = map[string]string{hostFileName: b.hostFile(j.PerNode)}
	}
	if j.NoLauncher {
		job.Args = nil
	}
	if b.Wrap != "" {
		job.Args = append(job.Args, filepath.Join(b.NodePrograms, wrapperName))
	}
	job.Args = append(job.Args, j.Command...)
	return job
}

// hostFile has a line for each host, or by default for each rank, which most launchers read.
func (b *Testbed) hostFile(perNode int) string {
	var text strings.Builder
	for _, host := range b.Hosts {
		if b.Launcher.HostLine == "" {
			text.WriteString(strings.Repeat(host+"\n", perNode))
		} else {
			text.WriteString(strings.NewReplacer("{host}", host, "{ppn}", strconv.Itoa(perNode)).Replace(b.Launcher.HostLine) + "\n")
		}
	}
	return text.String()
}

func (b *Testbed) placeholders(perNode int, variables ...string) *strings.Replacer {
	ppn := strconv.Itoa(perNode)
	var rankHosts []string
	for _, host := range b.Hosts {
		rankHosts = append(rankHosts, slices.Repeat([]string{host}, perNode)...)
	}
	return strings.NewReplacer(
		"{prefix}", b.NodePrefix,
		"{ranks}", strconv.Itoa(perNode*len(b.Hosts)),
		"{ppn}", ppn,
		"{nodes}", strconv.Itoa(len(b.Hosts)),
		"{hostfile}", hostFilePath,
		"{variables}", strings.Join(variables, ","),
		"{hosts}", strings.Join(b.Hosts, ","),
		"{rank_hosts}", strings.Join(rankHosts, ","),
		"{host_slots}", strings.Join(b.Hosts, ":"+ppn+",")+":"+ppn,
		"{device}", b.Device(),
		"{plugin}", b.Launcher.Plugin.Name,
	)
}

func replaceAll(replacer *strings.Replacer, texts []string) []string {
	replaced := make([]string, len(texts))
	for i, text := range texts {
		replaced[i] = replacer.Replace(text)
	}
	return replaced
}
