package upstream

import (
	"cmp"
	"context"
	_ "embed" // for rank.c
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/mpiport/mpiport/internal/base/fsutil"
	"github.com/mpiport/mpiport/internal/base/inputs"
	"github.com/mpiport/mpiport/internal/verify/launch"
)

//go:embed programs/rank.c
var rankSource []byte

var (
	// Some programs check gigabytes, which takes an emulator minutes without the optimiser.
	compileFlags = []string{"-std=gnu99", "-O2", "-w", "-pthread", "-ffunction-sections"}
	// As with an archive, a program takes only the support that it uses, and its own names come first.
	linkFlags = []string{
		"-Wl,--gc-sections,--allow-multiple-definition", "-lm", "-lrt",
		"-Wl,--wrap=MPI_Init,--wrap=MPI_Init_thread,--wrap=pthread_create,--wrap=sleep,--wrap=usleep,--wrap=MTestSpawnPossible",
	}
)

// listedDir is below the programs' directory.
const listedDir = "listed"

// suiteBuild compiles the listed programs as ours are compiled. Their own configure runs
// programs that it has built, which a cross compiler's cannot be.
type suiteBuild struct {
	*Suite
	own bool
	// tree is the unpacked source.
	tree   string
	header header
}

func (b *suiteBuild) output(program string) string {
	return filepath.Join(b.programDir(), listedDir, program)
}

func (b *suiteBuild) defines() []string {
	if b.own {
		return b.lists.Defines
	}
	return slices.Concat(b.lists.Defines, b.lists.Others.Defines)
}

// recipeInputs is all that decides what the programs do, besides the source and the install.
func (b *suiteBuild) recipeInputs() []string {
	l := b.lists
	return slices.Concat(l.Support, l.Include, l.Headers, b.defines(), compileFlags, linkFlags, []string{inputs.Digest(rankSource)})
}

// keepPrograms drops those of an earlier run unless they would come out the same. A new shared library needs none rebuilt.
func (b *suiteBuild) keepPrograms() error {
	made := inputs.Set{
		"source": b.made["source"], "recipe": b.recipeInputs(), "header": {b.header.digest},
		"compiler": slices.Concat(b.Compiler.Command, slices.Sorted(slices.Values(b.Compiler.Env)), b.Compiler.Libraries),
	}
	if strings.HasSuffix(b.Testbed.Parts.Library, ".a") {
		made["library"] = installFiles(b.Testbed)
	}
	dir := b.output("")
	if isStamped(dir, made) {
		return nil
	}
	if err := errors.Join(os.RemoveAll(dir), os.RemoveAll(b.objectDir()), os.MkdirAll(dir, 0o755)); err != nil {
		return err
	}
	return stamp(dir, made)
}

func (b *suiteBuild) objectDir() string { return filepath.Join(b.Dir, "objects") }

// compile notes in each case why its program could not be built.
func (b *suiteBuild) compile(ctx context.Context, cases []testCase) error {
	if err := errors.Join(b.keepPrograms(), b.writeHeaders()); err != nil {
		return err
	}
	objects, support, err := b.supportJobs()
	if err != nil {
		return err
	}
	jobs, err := b.programJobs(cases, objects)
	if err != nil || len(jobs) == 0 {
		return err
	}
	b.Testbed.Say("compiling %d of upstream's programs", len(jobs))
	unbuilt, err := b.compileAll(ctx, support, nil)
	if err == nil && len(unbuilt) == 0 {
		var fast launch.Compiler
		if fast, err = b.shortCut(ctx, b.flags()); err == nil {
			unbuilt, err = b.compileAll(ctx, jobs, &fast)
		}
	}
	for i, c := range cases {
		if c.skip != "" || jobs[b.output(c.program)] == nil {
			continue
		}
		for _, needed := range append(objects, b.output(c.program)) {
			cases[i].uncompiled = cmp.Or(cases[i].uncompiled, unbuilt[needed])
		}
		if failed := cases[i].uncompiled; failed != nil && !b.own && b.header.lacks(failed) != "" {
			cases[i].skip = fmt.Sprintf("it needs %s, which this MPI %.1f does not declare", b.header.lacks(failed), b.header.standard)
		}
	}
	return err
}

// writeHeaders stands in for configure.
func (b *suiteBuild) writeHeaders() error {
	var text []byte
	if !b.own {
		// It comes first, so that a macro can replace a call that it has removed.
		text = []byte("#include <mpi.h>\n")
	}
	for _, macro := range b.defines() {
		name, value, hasValue := strings.Cut(macro, "=")
		if !hasValue {
			value = "1"
		}
		text = fmt.Appendf(text, "#undef %s\n#define %[1]s %s\n", name, value)
	}
	for _, header := range b.lists.Headers {
		file := filepath.Join(b.tree, header)
		if err := errors.Join(os.MkdirAll(filepath.Dir(file), 0o755), os.WriteFile(file, text, 0o644)); err != nil {
			return err
		}
	}
	return nil
}

// supportJobs lists the objects that every program is linked with, and gives the compiler's arguments for those that are missing.
func (b *suiteBuild) supportJobs() (objects []string, jobs map[string][]string, err error) {
	sources := []string{filepath.Join(b.tree, "mpiport-rank.c")}
	for _, glob := range b.lists.Support {
		files, _ := fs.Glob(os.DirFS(b.tree), glob) // recipes are checked for bad globs
		for _, file := range files {
			sources = append(sources, filepath.Join(b.tree, file))
		}
	}
	jobs = map[string][]string{}
	for i, source := range sources {
		object := filepath.Join(b.objectDir(), fmt.Sprintf("%d-%s.o", i, filepath.Base(source)))
		if objects = append(objects, object); !fsutil.Exists(object) {
			jobs[object] = []string{"-c", source}
		}
	}
	return slices.Clip(objects), jobs, os.WriteFile(sources[0], rankSource, 0o644)
}

// programJobs gives the compiler's arguments for each program that is missing.
func (b *suiteBuild) programJobs(cases []testCase, objects []string) (map[string][]string, error) {
	jobs, rules := map[string][]string{}, map[string]makeRules{}
	for _, c := range cases {
		if c.skip != "" || c.ranks == 0 || fsutil.Exists(b.output(c.program)) {
			continue
		}
		if rules[c.sourceDir] == nil {
			makefile, err := readText(os.DirFS(b.tree), path.Join(c.sourceDir, "Makefile.am"))
			if err != nil && !errors.Is(err, fs.ErrNotExist) {
				return nil, err
			}
			rules[c.sourceDir] = parseMakeRules(makefile)
		}
		args := rules[c.sourceDir].macros(path.Base(c.program))
		for _, source := range rules[c.sourceDir].sources(path.Base(c.program)) {
			args = append(args, filepath.Join(b.tree, c.sourceDir, source))
		}
		jobs[b.output(c.program)] = slices.Concat(args, objects, linkFlags)
	}
	return jobs, nil
}

func (b *suiteBuild) flags() []string {
	flags := slices.Clone(compileFlags)
	for _, directory := range b.lists.Include {
		flags = append(flags, "-I"+filepath.Join(b.tree, directory))
	}
	return flags
}

// compileAll tries the fast compiler first, if there is one.
func (b *suiteBuild) compileAll(ctx context.Context, jobs map[string][]string, fast *launch.Compiler) (map[string]*launch.CompileError, error) {
	var mutex sync.Mutex
	failures := map[string]*launch.CompileError{}
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(runtime.GOMAXPROCS(0))
	for output, args := range jobs {
		group.Go(func() error {
			if fast != nil && !slices.ContainsFunc(args, choosesFeatures) {
				if failed, err := b.compileOne(ctx, *fast, output, args); failed == nil {
					return err
				}
			}
			failed, err := b.compileOne(ctx, b.Compiler, output, args)
			if failed == nil {
				return err
			}
			mutex.Lock()
			defer mutex.Unlock()
			failures[output] = failed
			return err
		})
	}
	err := group.Wait()
	return failures, err
}

func (b *suiteBuild) compileOne(ctx context.Context, cc launch.Compiler, output string, args []string) (*launch.CompileError, error) {
	if err := cmp.Or(ctx.Err(), os.MkdirAll(filepath.Dir(output), 0o755)); err != nil {
		return nil, err
	}
	// A file that is there is trusted by the next run, so it must be whole.
	partial := output + ".part"
	if failed, err := b.Testbed.Toolchain().Compile(ctx, cc, partial, slices.Concat(b.flags(), args)...); failed != nil || err != nil {
		return failed, err
	}
	return nil, os.Rename(partial, output)
}
