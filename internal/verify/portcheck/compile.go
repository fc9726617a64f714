package portcheck

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"al.essio.dev/pkg/shellescape"

	"github.com/mpiport/mpiport/internal/base/inputs"
	"github.com/mpiport/mpiport/internal/base/printable"
	"github.com/mpiport/mpiport/internal/base/process"
	"github.com/mpiport/mpiport/internal/config/recipe"
)

// compiler compiles one check as the stack's own Makefile would.
type compiler struct {
	tree  Tree
	check recipe.Check
	// stem is the path of the check's files, less their endings.
	stem string
	log  bytes.Buffer
}

// compileError is the line that says why a check does not compile.
type compileError string

func (e compileError) Error() string { return string(e) }

var unsafeInName = regexp.MustCompile(`[^a-z0-9]+`)

func newCompiler(tree Tree, t task, workDir string) *compiler {
	// Two subjects may differ only in what a file's name leaves out.
	name := fmt.Sprintf("%s-%.30s-%.4s", t.kind, unsafeInName.ReplaceAllString(strings.ToLower(t.check.Subject), "-"), inputs.Set{"": {t.check.Subject}}.Hash())
	return &compiler{tree: tree, check: t.check, stem: filepath.Join(workDir, name)}
}

func (c *compiler) path(ending string) string { return c.stem + ending }

func (c *compiler) isConfigured() bool {
	_, err := os.Stat(filepath.Join(c.tree.Objects, c.check.Dir, "Makefile"))
	return err == nil
}

// printCompileRule prints automake's COMPILE. A plainer Makefile leaves most of it empty.
const printCompileRule = `mpiport-compiler: ; @printf '%s\0' $(CC) $(DEFS) $(DEFAULT_INCLUDES) $(INCLUDES) $(AM_CPPFLAGS) $(CPPFLAGS) $(AM_CFLAGS) $(CFLAGS)` + "\n"

// compile compiles the check's code followed by ours, and returns the path of the result.
func (c *compiler) compile(ctx context.Context, ours, ending string, flags ...string) (string, error) {
	if err := os.WriteFile(c.path(".c"), []byte(c.check.Code+"\n"+ours), 0o666); err != nil {
		return "", err
	}
	if !c.isConfigured() {
		missing := fmt.Sprintf("the configured tree has no %s; see dir at %s", filepath.Join(c.check.Dir, "Makefile"), c.check.Pos.Key("dir"))
		fmt.Fprintln(&c.log, missing)
		return "", compileError(missing)
	}
	// With -o, make does not bring the Makefile up to date, and so writes nothing.
	words, err := c.run(ctx, printCompileRule, "make", "-s", "-r", "-o", "Makefile", "-f", "Makefile", "-f", "-", "mpiport-compiler")
	if err != nil {
		return "", err
	}
	command := strings.Split(strings.TrimSuffix(words, "\x00"), "\x00")
	for _, dir := range append([]string{c.check.Dir}, c.check.Include...) {
		command = append(command, "-I"+filepath.Join(c.tree.Objects, dir), "-I"+filepath.Join(c.tree.Source, dir))
	}
	// Link-time optimisation would leave no code to read, and a macro that is gone would become a call.
	command = slices.Concat(command, []string{"-fno-lto", "-Wno-error", "-Werror=implicit-function-declaration", "-o", c.path(ending), c.path(".c")}, flags)
	_, err = c.run(ctx, "", command...)
	return c.path(ending), err
}

// run returns a compileError only for a program that ran to its end. One that is missing or killed says nothing of the stack.
func (c *compiler) run(ctx context.Context, input string, args ...string) (string, error) {
	var stderr strings.Builder
	dir := filepath.Join(c.tree.Objects, c.check.Dir)
	output, err := process.Command{Args: args, Dir: dir, Env: c.tree.Env, Stdin: strings.NewReader(input), Stderr: &stderr}.Output(ctx)
	if err != nil || input == "" {
		fmt.Fprintf(&c.log, "$ cd %s && %s\n%s", shellescape.Quote(dir), shellescape.QuoteCommand(args), &stderr)
	}
	if process.Exited(err) {
		shorten := strings.NewReplacer(filepath.Dir(c.stem)+"/", "", c.tree.Source+"/", "", c.tree.Objects+"/", "")
		err = compileError(printable.Line(shorten.Replace(firstError(stderr.String() + err.Error()))))
	}
	return output, err
}

var errorLine = regexp.MustCompile(`(?m)^.*(\b[Ee]rror: |undefined reference|cannot find|\*\*\* ).*$`)

func firstError(output string) string {
	if line := errorLine.FindString(output); line != "" {
		return line
	}
	line, _, _ := strings.Cut(output, "\n")
	return line
}
