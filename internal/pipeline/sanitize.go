package pipeline

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mpiport/mpiport/internal/base/architecture"
	"github.com/mpiport/mpiport/internal/base/usage"
	"github.com/mpiport/mpiport/internal/build"
	"github.com/mpiport/mpiport/internal/build/toolchain"
	"github.com/mpiport/mpiport/internal/config/recipe"
	"github.com/mpiport/mpiport/internal/plan"
)

// findRuntimes refuses a sanitizer that the compiler cannot link for the target. A compiler that is missing is for others to tell of.
func findRuntimes(ctx context.Context, p *plan.Plan) error {
	cc := build.SanitizerCompiler(p.Toolchain)
	if toolchain.Locate(cc.Command, cc.Env) == "" {
		return nil
	}
	for _, name := range recipe.Sanitizers(p.Options) {
		if _, err := cc.Runtimes(ctx, []string{name}); err != nil {
			return fmt.Errorf("%s cannot link a program with -fsanitize=%s (%w); %s", cc.Command, name, err, runtimeAdvice(p, name))
		}
	}
	return nil
}

func runtimeAdvice(p *plan.Plan, name string) string {
	library, other := "libubsan", recipe.ASan
	if name == recipe.ASan {
		library, other = "libasan", recipe.UBSan
	}
	packages := fmt.Sprintf("%s from dnf, %[1]sN from apt or zypper", library)
	if p.Toolchain.Cross {
		debian := "ARCH"
		if a, known := architecture.Find(p.Platform.Arch); known {
			debian = a.Debian
		}
		packages = fmt.Sprintf("%sN-%s-cross from apt", library, debian)
	}
	return fmt.Sprintf("install its runtime (%s, where N goes with the compiler's version), name a newer compiler if this one has none for %s, or say --with %s=%s",
		packages, p.Platform.Arch, recipe.SanitizeOption, other)
}

// leavesSanitizersOpen reports whether the command line turns the option on and names none.
func leavesSanitizersOpen(asked plan.Selection) (open bool) {
	for _, option := range asked.With {
		if name, value, _ := strings.Cut(option, "="); strings.EqualFold(name, recipe.SanitizeOption) {
			open = value == ""
		}
	}
	return open
}

// fitSanitizers plans the cells again without ASan if the node cannot run it, unless it was asked for by name.
func (r *run) fitSanitizers(ctx context.Context) error {
	hasASan := func(c *Cell) bool {
		return !c.Unsupported() && len(c.Plan.Faults) == 0 && slices.Contains(recipe.Sanitizers(c.Plan.Options), recipe.ASan)
	}
	first := slices.IndexFunc(r.cells, hasASan)
	if first < 0 || r.req.NoSmoke {
		return nil
	}
	c := r.cells[first]
	failure, node := r.tryASan(ctx, c)
	if failure == "" {
		return ctx.Err()
	}
	if !leavesSanitizersOpen(r.req.Selection) {
		return usage.Errorf("ASan cannot run on %s: %s; say --with %s=%s, or --no-smoke to build for another node", node, failure, recipe.SanitizeOption, recipe.UBSan)
	}
	q := r.req.Query
	q.With = append(slices.Clone(q.With), recipe.SanitizeOption+"="+recipe.UBSan)
	request := plan.Request{Selection: q.Selection, Platform: c.Platform, Host: r.HostFor(c.Platform)}
	cells, err := planFor(ctx, r.Workspace, request, q, r.testbed)
	if err != nil {
		return err
	}
	for i, again := range cells {
		if hasASan(r.cells[i]) {
			again.Plan = again.Plan.WithNote(recipe.SanitizeOption, fmt.Sprintf("ASan is left out, as it cannot run on %s: %s", node, failure))
			r.cells[i] = again
		}
	}
	return nil
}

// tryASan says nothing of a node or a compiler that does not work at all, which later steps do.
func (r *run) tryASan(ctx context.Context, c *Cell) (failure, node string) {
	cc := build.SanitizerCompiler(c.Plan.Toolchain)
	if toolchain.Locate(cc.Command, cc.Env) == "" {
		return "", ""
	}
	n, err := r.testbed.Node(ctx)
	if err != nil {
		return "", ""
	}
	failure, _ = cc.Try(ctx, recipe.Sanitizers(c.Plan.Options), n, filepath.Dir(c.Slot.Prefix))
	return failure, n.Name()
}
