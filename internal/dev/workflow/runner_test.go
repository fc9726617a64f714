package workflow

import (
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"

	"github.com/mpiport/mpiport/internal/base/fsutil"
)

const root = "../../.."

type workflow struct {
	Env  map[string]string `yaml:"env"`
	Jobs map[string]struct {
		Env     map[string]string `yaml:"env"`
		Outputs map[string]string `yaml:"outputs"`
		Steps   []step            `yaml:"steps"`
	} `yaml:"jobs"`
}

type step struct {
	ID   string            `yaml:"id"`
	If   string            `yaml:"if"`
	Uses string            `yaml:"uses"`
	Run  string            `yaml:"run"`
	With map[string]string `yaml:"with"`
	Env  map[string]string `yaml:"env"`
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func load(t *testing.T, name string) (w workflow) {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(root, ".github/workflows", name))
	must(t, err)
	must(t, yaml.Unmarshal(text, &w))
	return w
}

// runner runs a job's scripts as they are written, each job in a new clone and a new home. It stands in for the actions.
type runner struct {
	t *testing.T
	// dir holds the repository, the workspace, the home, the artifacts and the caches.
	dir string
	env []string
	// values holds each expression's.
	values map[string]string
}

type result struct {
	failed       bool
	log, summary string
	outputs      map[string]string
}

func (r *runner) path(parts ...string) string {
	return filepath.Join(append([]string{r.dir}, parts...)...)
}

var expression = regexp.MustCompile(`\$\{\{ (.*?) \}\}`)

func (r *runner) expand(text string) string {
	return expression.ReplaceAllStringFunc(text, func(whole string) string {
		value, known := r.values[expression.FindStringSubmatch(whole)[1]]
		if !known {
			r.t.Fatalf("the test has no value for %s", whole)
		}
		return value
	})
}

func (r *runner) shell(dir, script string, variables ...map[string]string) (string, error) {
	cmd := exec.CommandContext(r.t.Context(), "bash", "--noprofile", "--norc", "-eo", "pipefail", "-c", script)
	cmd.Dir, cmd.Env = dir, append([]string{"HOME=" + r.path("home"), "GITHUB_OUTPUT=" + r.path("home/output"), "GITHUB_STEP_SUMMARY=" + r.path("home/summary")}, r.env...)
	for _, layer := range variables {
		for name, value := range layer {
			cmd.Env = append(cmd.Env, name+"="+r.expand(value))
		}
	}
	output, err := cmd.CombinedOutput()
	return string(output), err
}

func (r *runner) mustShell(dir, script string) string {
	r.t.Helper()
	output, err := r.shell(dir, script)
	if err != nil {
		r.t.Fatalf("%s: %v\n%s", script, err, output)
	}
	return strings.TrimSpace(output)
}

func (r *runner) run(w workflow, name string) (res result) {
	job := w.Jobs[name]
	r.mustShell(r.dir, "rm -rf workspace home; mkdir -p workspace home artifacts caches; touch home/output")
	var save string
	for _, s := range job.Steps {
		if s.If != "" && s.If != "${{ always() }}" || strings.Contains(s.Run, "${{") {
			r.t.Fatalf("keep conditions simple, and expressions out of scripts: %+v", s)
		}
		if res.failed && s.If == "" {
			continue
		}
		script, afterwards := r.standIn(s)
		output, err := r.shell(r.path("workspace"), cmp.Or(s.Run, script), w.Env, job.Env, s.Env)
		res.log, res.failed, save = res.log+output, res.failed || err != nil, save+afterwards
		outputs, _ := os.ReadFile(r.path("home/output"))
		for line := range strings.Lines(string(outputs)) {
			name, value, _ := strings.Cut(strings.TrimSpace(line), "=")
			r.values["steps."+s.ID+".outputs."+name] = value
		}
	}
	if !res.failed {
		r.mustShell(r.dir, save)
		res.outputs = map[string]string{}
		for name, value := range job.Outputs {
			res.outputs[name] = r.expand(value)
		}
	}
	summary, _ := os.ReadFile(r.path("home/summary"))
	res.summary = string(summary)
	return res
}

// standIn gives the scripts that do what an action does: now, and once the job has passed.
func (r *runner) standIn(s step) (now, afterwards string) {
	action, _, _ := strings.Cut(s.Uses, "@")
	path := strings.Join(strings.Fields(s.With["path"]), " ")
	switch action {
	case "", "actions/setup-go":
		return "", ""
	case "actions/checkout":
		return "git clone -q --depth=" + map[bool]string{true: "1000", false: "1"}[s.With["fetch-depth"] == "0"] + " file://" + r.path("repository") + " .", ""
	case "actions/upload-artifact":
		artifact := r.path("artifacts", r.expand(s.With["name"]))
		return "shopt -s globstar; mkdir -p " + artifact + "; for f in " + path + `; do if [ -d "$f" ]; then f=$f/.; fi; cp -r "$f" ` + artifact + "; done", ""
	case "actions/download-artifact":
		return "mkdir " + path + "; for a in " + r.path("artifacts", s.With["pattern"]) + `; do cp -r "$a"/. ` + path + "; done", ""
	case "actions/cache":
		cache := r.path("caches", r.expand(s.With["key"]))
		if fsutil.Exists(cache) {
			return "tar -xPf " + cache, ""
		}
		return "", "tar --posix -cPf " + cache + " " + path + "\n"
	}
	r.t.Fatalf("the test has no stand-in for %s", s.Uses)
	return "", ""
}
