package suites

import (
	"context"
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

	"github.com/mpiport/mpiport/internal/base/textfile"
	"github.com/mpiport/mpiport/internal/config/recipe"
	"github.com/mpiport/mpiport/internal/verify/launch"
)

// suiteBuild compiles upstream's tests as ours are compiled. Their own configure runs
// programs that it has built, which a cross compiler's cannot be.
type suiteBuild struct {
	bed   *launch.Testbed
	cc    launch.Compiler
	suite *recipe.TestSuite
	// tree is the unpacked source, and programs the directory for the results.
	tree, programs string
}

func (b suiteBuild) read(directory, name string) (string, error) {
	const maxBytes = 16 << 20
	file, err := os.DirFS(b.tree).Open(path.Join(directory, name))
	if err != nil {
		return "", err
	}
	defer file.Close()
	return textfile.Read(file, maxBytes)
}

func (b suiteBuild) entries() ([]upstreamEntry, error) {
	var entries []upstreamEntry
	for _, directory := range b.suite.Folders {
		list, err := b.read(directory, b.suite.List)
		if err != nil {
			return nil, err
		}
		name := path.Base(directory)
		text := list + "\n" + strings.Join(b.suite.More[name], "\n")
		entries = append(entries, parseTestList(name, text, float64(b.suite.MemoryGigabytes))...)
	}
	if len(entries) == 0 {
		return nil, errors.New("its lists are empty")
	}
	return entries, nil
}

// compile returns the error of each program that has one.
func (b suiteBuild) compile(ctx context.Context, entries []upstreamEntry) (map[string]*launch.CompileError, error) {
	var programs []string
	for _, e := range entries {
		if e.skip == "" {
			programs = append(programs, e.program)
		}
	}
	programs = Union(programs)
	b.bed.Say("compiling %d of upstream's programs", len(programs))
	if err := b.writeHeaders(); err != nil {
		return nil, err
	}

	var objects []string
	support := map[string][]string{}
	for _, glob := range b.suite.Support {
		files, _ := fs.Glob(os.DirFS(b.tree), glob) // recipes are checked for bad globs
		for _, file := range files {
			source := filepath.Join(b.tree, file)
			objects, support[source+".o"] = append(objects, source+".o"), []string{"-c", source}
		}
	}
	unbuilt, err := b.compileAll(ctx, support)
	if err != nil {
		return nil, err
	}
	jobs, err := b.programJobs(programs, objects)
	if err != nil {
		return nil, err
	}
	if len(unbuilt) == 0 {
		if unbuilt, err = b.compileAll(ctx, jobs); err != nil {
			return nil, err
		}
	}

	failures := map[string]*launch.CompileError{}
	for _, program := range programs {
		for _, needed := range append(objects, filepath.Join(b.programs, program)) {
			if unbuilt[needed] != nil {
				failures[program] = unbuilt[needed]
			}
		}
	}
	return failures, nil
}

// writeHeaders stands in for configure.
func (b suiteBuild) writeHeaders() error {
	for _, header := range b.suite.Headers {
		var text strings.Builder
		for _, macro := range b.suite.Defines {
			name, value, hasValue := strings.Cut(macro, "=")
			if !hasValue {
				value = "1"
			}
			fmt.Fprintf(&text, "#define %s %s\n", name, value)
		}
		file := filepath.Join(b.tree, header)
		if err := os.MkdirAll(filepath.Dir(file), 0o755); err != nil {
			return err
		}
		if err := os.WriteFile(file, []byte(text.String()), 0o644); err != nil {
			return err
		}
	}
	return nil
}

// programJobs gives the compiler's arguments for each output file.
func (b suiteBuild) programJobs(programs, objects []string) (map[string][]string, error) {
	jobs := map[string][]string{}
	for _, directory := range b.suite.Folders {
		if err := os.MkdirAll(filepath.Join(b.programs, path.Base(directory)), 0o755); err != nil {
			return nil, err
		}
		makefile, err := b.read(directory, "Makefile.am")
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
		rules := parseMakeRules(makefile)
		for _, program := range programs {
			if path.Dir(program) != path.Base(directory) {
				continue
			}
			args := rules.macros(path.Base(program))
			for _, source := range rules.sources(path.Base(program)) {
				args = append(args, filepath.Join(b.tree, directory, source))
			}
			// Most programs use little of the support, and all may have to be copied to the hosts.
			jobs[filepath.Join(b.programs, program)] = slices.Concat(args, objects, []string{"-Wl,--gc-sections", "-lm"})
		}
	}
	return jobs, nil
}

func (b suiteBuild) compileAll(ctx context.Context, jobs map[string][]string) (map[string]*launch.CompileError, error) {
	flags := []string{"-std=gnu99", "-w", "-ffunction-sections"}
	for _, directory := range b.suite.Include {
		flags = append(flags, "-I"+filepath.Join(b.tree, directory))
	}
	var mutex sync.Mutex
	failures := map[string]*launch.CompileError{}
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(runtime.GOMAXPROCS(0))
	for output, args := range jobs {
		group.Go(func() error {
			failed, err := b.bed.Toolchain().Compile(ctx, b.cc, output, slices.Concat(flags, args)...)
			if failed != nil {
				mutex.Lock()
				defer mutex.Unlock()
				failures[output] = failed
			}
			return err
		})
	}
	err := group.Wait()
	return failures, err
}
