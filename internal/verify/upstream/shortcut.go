package upstream

import (
	"context"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/mpiport/mpiport/internal/base/process"
	"github.com/mpiport/mpiport/internal/verify/launch"
)

// commonHeaders are those that nearly every program reads.
const commonHeaders = `#include <mpi.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
`

// shortCut is a faster way to compile. Most of a small program's time goes to the wrapper's script and to the same few headers.
// A program that fails this way is compiled again in the plain one.
func (b *suiteBuild) shortCut(ctx context.Context, flags []string) (launch.Compiler, error) {
	cc := b.behindWrapper(ctx)
	header := filepath.Join(b.objectDir(), "common.h")
	if err := os.WriteFile(header, []byte(commonHeaders), 0o644); err != nil {
		return cc, err
	}
	precompiler := launch.Compiler{Command: cc.Command, Env: cc.Env}
	failed, err := b.Testbed.Toolchain().Compile(ctx, precompiler, header+".gch", slices.Concat(flags, []string{"-c", header})...)
	if failed == nil {
		cc.Command = slices.Concat(cc.Command, []string{"-include", header})
	}
	return cc, err
}

// behindWrapper returns the command that the wrapper would run, if it tells that and needs no quotes.
func (b *suiteBuild) behindWrapper(ctx context.Context) launch.Compiler {
	const mark = "mpiport-program.c"
	cc := b.Compiler
	shown, err := process.Command{
		Args: slices.Concat(cc.Command, []string{"-show", mark}), Env: append(b.Testbed.Env.Pairs(), cc.Env...), Group: true,
	}.Cmd(ctx).Output()
	before, after, found := strings.Cut(string(shown), mark)
	if err != nil || !found || strings.ContainsAny(string(shown), `"'\$`) || strings.TrimSpace(before) == "" {
		return cc
	}
	return launch.Compiler{Command: strings.Fields(before), Env: cc.Env, Libraries: strings.Fields(after)}
}

// choosesFeatures reports whether a source may define a macro such as _GNU_SOURCE, which must come before any header.
func choosesFeatures(argument string) bool {
	if !strings.HasSuffix(argument, ".c") {
		return false
	}
	text, err := os.ReadFile(argument)
	return err != nil || featureMacro.Match(text)
}

var featureMacro = regexp.MustCompile(`(?m)^\s*#\s*define\s+_[A-Z]\w*(_SOURCE|_BITS)\b`)
