package upstream

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/mpiport/mpiport/internal/base/textfile"
	"github.com/mpiport/mpiport/internal/config/recipe"
)

const (
	defaultRanks = 2
	maxRanks     = 1024
	maxLimit     = 30 * 24 * time.Hour
	maxDepth     = 8
)

var (
	// configureSwitch is what upstream's configure would replace: by nothing, a comment mark or a directory's name.
	configureSwitch = regexp.MustCompile(`^@(\w+)@`)
	programSyntax   = regexp.MustCompile(`^\w[\w-]*$`)
)

// listReader reads lists in the form of MPICH's. A line is DIRECTORY, or PROGRAM [RANKS [KEY=VALUE...]].
type listReader struct {
	tree  fs.FS
	suite *recipe.TestSuite
	// standard is the version of MPI that the install offers, such as 3.1.
	standard float64
	// ownLauncher says that the launcher is the one that the lists were written for.
	ownLauncher bool
}

func readText(tree fs.FS, name string) (string, error) {
	const maxBytes = 16 << 20
	file, err := tree.Open(name)
	if err != nil {
		return "", err
	}
	defer file.Close()
	return textfile.Read(file, maxBytes)
}

// cases reads every folder. One that this release lacks is a skip.
func (l listReader) cases() ([]testCase, error) {
	var cases []testCase
	var missing error
	found := false
	for _, folder := range l.suite.Folders {
		more, err := l.directory(folder, path.Base(folder))
		switch {
		case errors.Is(err, fs.ErrNotExist):
			missing = cmp.Or(missing, err)
			cases = append(cases, testCase{program: path.Base(folder), skip: "this release has no list there"})
		case err != nil:
			return nil, err
		}
		cases, found = append(cases, more...), found || len(more) > 0
	}
	if !found {
		return nil, cmp.Or(missing, errors.New("its lists are empty"))
	}
	seen := map[string]bool{}
	return slices.DeleteFunc(cases, func(c testCase) bool {
		repeated := seen[c.name()]
		seen[c.name()] = true
		return repeated
	}), nil
}

// directory reads the list in dir, whose cases are called name/PROGRAM, and the lists that it names.
func (l listReader) directory(dir, name string) ([]testCase, error) {
	text, err := readText(l.tree, path.Join(dir, l.suite.List))
	if errors.Is(err, fs.ErrNotExist) {
		// Only a list with switches is one of configure's templates.
		text, err = readText(l.tree, path.Join(dir, strings.TrimSuffix(l.suite.List, ".in")))
	}
	if err != nil {
		return nil, err
	}
	var cases []testCase
	for _, c := range l.parse(name, text+"\n"+strings.Join(l.suite.More[name], "\n")) {
		below := path.Join(dir, path.Base(c.program))
		if info, err := fs.Stat(l.tree, below); err != nil || !info.IsDir() || strings.Count(name, "/") >= maxDepth {
			c.sourceDir = dir
			cases = append(cases, c)
			continue
		}
		more, err := l.directory(below, c.program)
		if errors.Is(err, fs.ErrNotExist) {
			more = []testCase{{program: c.program, skip: "this release has no list there"}}
		} else if err != nil {
			return nil, err
		}
		cases = append(cases, more...)
	}
	return cases, nil
}

// parse skips, with the reason, a line that it cannot honour.
func (l listReader) parse(directory, text string) []testCase {
	var cases []testCase
	for line := range strings.Lines(text) {
		line, _, _ = strings.Cut(line, "#")
		c := testCase{ranks: defaultRanks}
		line = strings.TrimSpace(line)
		if match := configureSwitch.FindStringSubmatch(line); match != nil {
			value, on := l.suite.Switches[match[1]]
			if line = value + line[len(match[0]):]; !on {
				c.skip = "upstream runs it only if configured for " + match[1]
			}
		}
		fields := strings.Fields(line)
		if len(fields) == 0 || !programSyntax.MatchString(fields[0]) {
			continue
		}
		c.program = directory + "/" + fields[0]
		if len(fields) > 1 {
			if ranks, err := strconv.Atoi(fields[1]); err == nil && ranks > 0 && ranks <= maxRanks {
				c.ranks = ranks
			} else {
				c.skip = fmt.Sprintf("the list gives it %q ranks", fields[1])
			}
			for _, field := range fields[2:] {
				c.skip = cmp.Or(l.take(&c, field), c.skip)
			}
		}
		cases = append(cases, c)
	}
	return cases
}

// take applies one KEY=VALUE, or returns why the case cannot run.
func (l listReader) take(c *testCase, field string) (skip string) {
	key, value, hasValue := strings.Cut(field, "=")
	number, err := strconv.ParseFloat(value, 64)
	isNumber := err == nil && number >= 0
	switch {
	case !hasValue, key == "strict", key == "mpix":
		// Upstream ignores a bare word. It marks many standard calls as not strict, so the recipe says what is one stack's own.
	case key == "arg":
		c.args = append(c.args, value)
	case key == "env" && strings.Contains(value, "="):
		c.env = append(c.env, value)
	case key == "mpiexecarg":
		if c.launcherArgs = append(c.launcherArgs, value); !l.ownLauncher {
			return "it needs arguments of another launcher"
		}
	case key == "timeLimit" && isNumber:
		c.limit = time.Duration(min(number, maxLimit.Seconds()) * float64(time.Second))
	case key == "xfail":
		return "upstream expects it to fail"
	case key == "lock":
		c.alone = true
	case key == "mem" && isNumber:
		if c.alone = true; number > float64(l.suite.MemoryGigabytes) {
			return fmt.Sprintf("it needs more than %d GB of memory", l.suite.MemoryGigabytes)
		}
	case key == "mpiversion" && isNumber:
		if number > l.standard {
			return fmt.Sprintf("it needs MPI %s, and this is %.1f", value, l.standard)
		}
	case field == "resultTest=TestStatus", field == "resultTest=TestErrFatal":
		c.mustFail, c.silent = true, true
	case field == "resultTest=TestStatusNoErrors":
		c.mustFail = true
	default:
		return fmt.Sprintf("mpiport cannot honour %q", field)
	}
	return ""
}
