package smoke

import (
	"cmp"
	"maps"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/mpiport/mpiport/facts"
	"github.com/mpiport/mpiport/internal/config/recipe"
	"github.com/mpiport/mpiport/internal/install/tune"
	"github.com/mpiport/mpiport/internal/node"
)

const (
	hostFileName = "hostfile"
	hostFilePath = node.ScratchMark + "/" + hostFileName
)

// defaultTransport leaves the choice to the stack.
var defaultTransport = recipe.Transport{Name: "default"}

// suitePerNode gives one host three ranks: the fewest that make a ring, and
// that take collectives off their paths for powers of two.
func (s *session) suitePerNode() int { return s.perNodeOr(3) }

// programPerNode gives one host two ranks, which small test programs often insist on.
func (s *session) programPerNode() int { return s.perNodeOr(2) }

func (s *session) perNodeOr(onOneHost int) int {
	if len(s.hosts) == 1 {
		return cmp.Or(s.PerNode, onOneHost)
	}
	return cmp.Or(s.PerNode, 1)
}

// describe gathers what the recipe's settings depend on. It leaves out the hosts that the job does not use.
func (s *session) describe() tune.Job {
	unused := map[string]bool{}
	for _, host := range s.Node.Hosts()[len(s.hosts):] {
		unused[host] = true
	}
	span := recipe.OneHost
	if len(s.hosts) > 1 {
		span = recipe.ManyHosts
	}
	job := s.JobOn(s.parts, span, slices.DeleteFunc(slices.Clone(s.Facts), func(host facts.Node) bool { return unused[host.Name] }))
	job.Launcher, job.OtherLauncher = s.launcher.Names, s.launcher.present && !s.launcher.usual
	return job
}

func (s *session) tuning() []tune.Choice {
	if s.NoTune {
		return nil
	}
	return s.conditions.Choose(s.Recipe.Run)
}

func (s *session) relocation() []tune.Choice {
	if s.parts.System {
		return nil
	}
	return s.conditions.Choose(s.Recipe.Relocate)
}

func (s *session) transports() []recipe.Transport {
	if usable := s.conditions.Transports(s.Recipe.Transports); len(usable) > 0 {
		return usable
	}
	return []recipe.Transport{defaultTransport}
}

// device names the first working verbs device of the job's first host.
func (s *session) device() string {
	for _, host := range s.conditions.Hosts {
		if host.Facts.Verbs == nil {
			continue
		}
		for _, device := range host.Facts.Verbs.Devices {
			if device.Status == facts.VerbsOK {
				return device.Name
			}
		}
	}
	return ""
}

// job puts the launcher in front of a command. Later settings override earlier ones.
func (s *session) job(transport recipe.Transport, perNode int, command []string) node.Job {
	var settings []recipe.Setting
	for _, choice := range slices.Concat(s.relocation(), s.conditions.Choose(s.Recipe.Launch)) {
		settings = append(settings, choice.Setting)
	}
	settings = append(settings, s.launcher.plugin.Setting, transport.Setting)
	for _, choice := range s.tuning() {
		settings = append(settings, choice.Setting)
	}

	env := map[string]string{}
	if s.nodePrefix != s.Prefix {
		// A vendor's launcher looks for its libraries where it was installed, not in this copy.
		env["LD_LIBRARY_PATH"] = "{prefix}/" + filepath.Dir(s.parts.Library)
	}
	if s.launcher.Detached {
		name, value, _ := strings.Cut(node.TrackByEnv, "=")
		env[name] = value
	}
	var args []string
	for _, setting := range settings {
		maps.Copy(env, setting.Env)
		args = append(args, setting.Args...)
	}
	names := slices.Sorted(maps.Keys(env))
	fill := s.placeholders(perNode, names...)
	job := node.Job{CallerEnv: s.Env, Hosts: s.hosts, Args: []string{s.launcher.path(s.nodePrefix)}}
	var exports []string
	for _, name := range names {
		value := fill.Replace(env[name])
		job.Env = append(job.Env, name+"="+value)
		// Ranks on the launcher's own host inherit its variables, unless it starts even those through ssh.
		if len(s.hosts) > 1 || s.launcher.Arguments != nil {
			exports = append(exports, replaceAll(strings.NewReplacer("{name}", name, "{value}", value), s.launcher.Export)...)
		}
	}
	lists := map[string][]string{
		recipe.ArgsWord:    replaceAll(fill, args),
		recipe.BindWord:    replaceAll(fill, s.launcher.Bind[cmp.Or(s.Bind, "none")]),
		recipe.ExportsWord: exports,
	}
	for _, word := range s.launcher.Line() {
		if list, isList := lists[word]; isList {
			job.Args = append(job.Args, list...)
		} else {
			job.Args = append(job.Args, fill.Replace(word))
		}
	}
	if job.Uses(hostFilePath) {
		job.Files = map[string]string{hostFileName: s.hostFile(perNode)}
	}
	job.Args = append(job.Args, command...)
	return job
}

// hostFile has a line for each host, or by default for each rank, which most launchers read.
func (s *session) hostFile(perNode int) string {
	var text strings.Builder
	for _, host := range s.hosts {
		if s.launcher.HostLine == "" {
			text.WriteString(strings.Repeat(host+"\n", perNode))
		} else {
			text.WriteString(strings.NewReplacer("{host}", host, "{ppn}", strconv.Itoa(perNode)).Replace(s.launcher.HostLine) + "\n")
		}
	}
	return text.String()
}

func (s *session) placeholders(perNode int, variables ...string) *strings.Replacer {
	ppn := strconv.Itoa(perNode)
	return strings.NewReplacer(
		"{prefix}", s.nodePrefix,
		"{ranks}", strconv.Itoa(perNode*len(s.hosts)),
		"{ppn}", ppn,
		"{nodes}", strconv.Itoa(len(s.hosts)),
		"{hostfile}", hostFilePath,
		"{variables}", strings.Join(variables, ","),
		"{hosts}", strings.Join(s.hosts, ","),
		"{host_slots}", strings.Join(s.hosts, ":"+ppn+",")+":"+ppn,
		"{device}", s.device(),
		"{plugin}", s.launcher.plugin.Name,
	)
}

func replaceAll(replacer *strings.Replacer, texts []string) []string {
	replaced := make([]string, len(texts))
	for i, text := range texts {
		replaced[i] = replacer.Replace(text)
	}
	return replaced
}
