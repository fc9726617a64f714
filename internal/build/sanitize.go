package build

import (
	"context"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mpiport/mpiport/internal/build/sanitizers"
	"github.com/mpiport/mpiport/internal/config/recipe"
	"github.com/mpiport/mpiport/internal/plan"
)

// SanitizerCompiler is the C compiler as a build runs it.
func SanitizerCompiler(t plan.Toolchain) sanitizers.Compiler {
	env, _ := Environment(t)
	return sanitizers.Compiler{Command: t.CC, Env: slices.Concat(env, noCcache)}
}

func (c *cell) sanitized() bool { return len(recipe.Sanitizers(c.plan.Options)) > 0 }

// withRuntimePath lets every program find the runtimes in the install: a launcher may link none of the stack's own libraries.
func (c *cell) withRuntimePath(args []string) []string {
	if !c.sanitized() {
		return args
	}
	flag := "-Wl,-rpath," + filepath.Join(c.slot.Prefix, "lib")
	for i, arg := range slices.Backward(args) {
		if strings.HasPrefix(arg, "LDFLAGS=") {
			args[i] += " " + flag
			return args
		}
	}
	return append(args, "LDFLAGS="+flag)
}

func (c *cell) stageRuntimes(ctx context.Context) error {
	if !c.sanitized() {
		return nil
	}
	return SanitizerCompiler(c.plan.Toolchain).CopyRuntimes(ctx, recipe.Sanitizers(c.plan.Options), filepath.Join(c.stage, c.slot.Prefix, "lib"))
}
