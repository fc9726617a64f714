package barriers

import (
	"context"
	"crypto/sha256"
	"embed"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/mpiport/mpiport/internal/base/fsutil"
	"github.com/mpiport/mpiport/internal/base/process"
)

//go:embed plugin
var pluginSource embed.FS

var pluginFlags = []string{"-std=gnu11", "-D_GNU_SOURCE", "-O2", "-shared", "-fPIC", "-fvisibility=hidden", "-ftls-model=initial-exec"}

// compilePlugin returns the plug-in's path in the cache, and compiles it if it is not there.
func compilePlugin(ctx context.Context, env process.Env, cache string) (string, error) {
	source, err := fs.Sub(pluginSource, "plugin")
	if err != nil {
		return "", err
	}
	// One unit lets the compiler inline what runs for every access.
	var unit strings.Builder
	digest := sha256.New()
	fmt.Fprintln(digest, runtime.GOARCH, pluginFlags)
	names, _ := fs.Glob(source, "*")
	for _, name := range names {
		text, err := fs.ReadFile(source, name)
		if err != nil {
			return "", err
		}
		fmt.Fprintf(digest, "%s %d\n%s", name, len(text), text)
		if path.Ext(name) == ".c" {
			fmt.Fprintf(&unit, "#include %q\n", name)
		}
	}
	plugin := filepath.Join(cache, "barriers", fmt.Sprintf("plugin-%x.so", digest.Sum(nil)[:8]))
	if fsutil.Exists(plugin) {
		return plugin, nil
	}
	compilers := []string{"gcc", "cc", "clang"}
	cc := slices.IndexFunc(compilers, env.Has)
	if cc < 0 {
		return "", Unavailable("this machine has no C compiler of its own for the QEMU plug-in; install gcc")
	}
	if err := os.MkdirAll(filepath.Dir(plugin), 0o755); err != nil {
		return "", err
	}
	dir, err := os.MkdirTemp(filepath.Dir(plugin), "compiling-")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(dir)
	if err := os.CopyFS(dir, source); err != nil {
		return "", err
	}
	compile := process.Command{
		Args: slices.Concat(compilers[cc:cc+1], pluginFlags, []string{"-o", "plugin.so", "-x", "c", "-"}),
		Dir:  dir, Env: env, Stdin: strings.NewReader(unit.String()), Group: true,
	}
	if err := compile.Run(ctx); err != nil {
		return "", fmt.Errorf("compile the QEMU plug-in: %w", err)
	}
	return plugin, os.Rename(filepath.Join(dir, "plugin.so"), plugin)
}
