package recipe

import (
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/mpiport/mpiport/finding"
	"github.com/mpiport/mpiport/internal/base/tomlfile"
	"github.com/mpiport/mpiport/internal/base/usage"
)

// MaxMessageBytes is where the smoke tests' sweeps end.
const MaxMessageBytes = 4 << 20

var (
	placeholderSyntax = regexp.MustCompile(`\{[a-z_]+\}`)
	variableSyntax    = regexp.MustCompile(`^[A-Za-z_]\w*$`)
	nameSyntax        = regexp.MustCompile(`^[a-z0-9]+(-[a-z0-9]+)*$`)
	// The last three are the node's to fill in.
	jobPlaceholders = []string{
		"{prefix}", "{ranks}", "{ppn}", "{nodes}", "{hosts}", "{rank_hosts}", "{host_slots}", "{hostfile}", "{variables}", "{device}", "{plugin}",
		"{scratch}", "{shm}", "{rsh}",
	}
)

// validate accepts an empty Runtime: such a stack can be built, but not tested.
func (r Runtime) validate() error {
	errs := []error{r.Identify.validate(), r.validateLaunchers()}
	for _, layout := range r.Layouts {
		errs = append(errs, layout.validate(r))
	}
	for _, test := range r.OwnTests {
		errs = append(errs, test.validate())
	}
	for _, setting := range slices.Concat(r.Relocate, r.Launch, r.Run) {
		if len(setting.Env) == 0 && len(setting.Args) == 0 {
			errs = append(errs, setting.Pos.Errorf(`this table changes nothing; add env = { NAME = "value" } or args = ["..."]`))
		}
		errs = append(errs, setting.validate())
	}
	for _, transport := range r.Transports {
		errs = append(errs, transport.validate())
	}
	for _, symptom := range r.Symptoms {
		errs = append(errs, symptom.validate())
	}
	return firstError(errs...)
}

// checkRuntimeOptions refuses a run-time table whose condition names an option that the recipe lacks,
// or that names a file that it lacks.
func (r *Recipe) checkRuntimeOptions() error {
	errs := []error{r.checkRuntimeFiles()}
	for _, setting := range r.Settings() {
		errs = append(errs, setting.When.CheckOptions(r.OptionNames()))
	}
	for _, symptom := range r.Symptoms {
		errs = append(errs, symptom.When.CheckOptions(r.OptionNames()))
	}
	return firstError(errs...)
}

func (i Identify) validate() error {
	return firstError(checkVersionPatterns(i.Pos.Key("version"), i.Version), checkVersionPatterns(i.Pos.Key("library_version"), i.LibraryVersion),
		checkGlobs(i.Pos.Key("libraries"), i.Libraries...))
}

func checkVersionPatterns(pos tomlfile.Pos, patterns []Pattern) error {
	for _, pattern := range patterns {
		if pattern.re.NumSubexp() == 0 {
			return pos.Errorf("pattern %q captures nothing; put parentheses around the version", pattern.re)
		}
	}
	return nil
}

func (l Layout) validate(r Runtime) error {
	errs := []error{
		requireText(l.Pos, "library", strings.Join(l.Library, "")),
		checkGlobs(l.Pos, l.Header, l.Wrapper, l.FortranWrapper, l.Launcher), checkGlobs(l.Pos.Key("library"), l.Library...),
	}
	if len(r.Identify.LibraryVersion) == 0 {
		errs = append(errs, requireText(l.Pos, "header", l.Header))
	}
	if !r.Launcher.hasProgram() && len(r.Launchers) == 0 {
		errs = append(errs, requireText(l.Pos, "launcher", l.Launcher))
	}
	errs = append(errs, requireText(l.Pos, "why", l.Why))
	if len(r.Identify.Version)+len(r.Identify.LibraryVersion) == 0 || !r.Launcher.hasArguments() {
		errs = append(errs, l.Pos.Errorf("a recipe with a layout also needs version under [identify] and ranks under [launcher]"))
	}
	return firstError(errs...)
}

func (s Setting) validate() error {
	errs := []error{
		requireText(s.Pos, "why", s.Why),
		checkGlobs(s.Pos, s.HasFile, s.Links),
		checkPlaceholders(s.Pos.Key("args"), jobPlaceholders, s.Args...),
	}
	if s.Averts != "" {
		errs = append(errs, checkName(s.Pos, "averts", s.Averts))
	}
	errs = append(errs, s.Hosts.validate(s.Pos))
	for _, name := range slices.Sorted(maps.Keys(s.Env)) {
		if !variableSyntax.MatchString(name) {
			errs = append(errs, s.Pos.Key("env").Errorf("%q cannot name a variable; use letters, digits and _", name))
		}
		errs = append(errs, checkPlaceholders(s.Pos.Key("env"), jobPlaceholders, s.Env[name]))
	}
	return firstError(errs...)
}

func (t Transport) validate() error {
	errs := []error{checkName(t.Pos, "name", t.Name), t.Setting.validate()}
	if t.Carrier != "" {
		errs = append(errs, checkChoice(t.Pos.Key("carrier"), "carrier", t.Carrier, Memory, TCP, Verbs))
	}
	for _, limit := range t.EagerLimits {
		if limit < 1 || limit >= MaxMessageBytes {
			errs = append(errs, t.Pos.Key("eager_limits").Errorf("limit %d is outside the sweep; give bytes from 1 to %d", limit, MaxMessageBytes-1))
		}
	}
	return firstError(errs...)
}

func (s Symptom) validate() error {
	if s.Pattern.re == nil || s.Pattern.re.MatchString("") {
		return s.Pos.Key("pattern").Errorf("this symptom would match every line; give pattern = '...' with words of the message")
	}
	return firstError(
		checkName(s.Pos, "id", s.ID),
		checkChoice(s.Pos.Key("severity"), "severity", s.Severity, finding.Fatal, finding.Slow, finding.Harmless),
		requireText(s.Pos, "why", s.Why), requireText(s.Pos, "confirm", s.Confirm), requireText(s.Pos, "remedy", s.Remedy),
	)
}

func firstError(errs ...error) error {
	for _, err := range errs {
		if err != nil {
			return err
		}
	}
	return nil
}

func requireText(table tomlfile.Pos, key, text string) error {
	if strings.TrimSpace(text) == "" {
		return table.Errorf(`this table has no %s; add %s = "..."`, key, key)
	}
	return nil
}

func checkName(table tomlfile.Pos, key, name string) error {
	if !nameSyntax.MatchString(name) {
		return table.Key(key).Errorf("%s must be lower-case words joined by hyphens, not %q", key, name)
	}
	return nil
}

func (s Span) validate(table tomlfile.Pos) error {
	if s == "" {
		return nil
	}
	return checkChoice(table.Key("hosts"), "value of hosts", s, OneHost, ManyHosts)
}

func checkChoice[T ~string](pos tomlfile.Pos, what string, value T, valid ...T) error {
	if slices.Contains(valid, value) {
		return nil
	}
	names := make([]string, len(valid))
	for i, name := range valid {
		names[i] = string(name)
	}
	return pos.Errorf("%s", usage.Unknown(what, string(value), names))
}

func checkGlobs(pos tomlfile.Pos, globs ...string) error {
	for _, glob := range globs {
		if _, err := path.Match(glob, ""); err != nil || path.IsAbs(glob) {
			return pos.Errorf(`%q must be a relative path or glob, such as "lib*/libmpi.so"`, glob)
		}
	}
	return nil
}

func checkPlaceholders(pos tomlfile.Pos, valid []string, texts ...string) error {
	for _, text := range texts {
		for _, placeholder := range placeholderSyntax.FindAllString(text, -1) {
			if err := checkChoice(pos, "placeholder", placeholder, valid...); err != nil {
				return err
			}
		}
	}
	return nil
}
