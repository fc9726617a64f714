package toolchain

import (
	"context"
	"debug/elf"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/mpiport/mpiport/internal/base/fsutil"
	"github.com/mpiport/mpiport/internal/base/process"
	"github.com/mpiport/mpiport/internal/config/recipe"
	"github.com/mpiport/mpiport/internal/plan"
	"github.com/mpiport/mpiport/internal/result"
)

// FindLibrary finds the library of an option under dir, or without one where the compiler looks.
// fits says what is wrong with a file's architecture, if anything.
func FindLibrary(ctx context.Context, t plan.Toolchain, env process.Env, option recipe.Option, dir string, fits func(*elf.File) error) (result.Library, error) {
	var candidates []string
	if dir == "" {
		found, err := searchLibrary(ctx, compiler{t.CC, env}, option)
		if err != nil {
			return result.Library{}, err
		}
		candidates = []string{found}
	} else {
		for _, sub := range []string{"lib", "lib64", "lib/" + t.Triple} {
			candidates = append(candidates, filepath.Join(dir, sub, option.Library))
		}
		// Another architecture's directory comes last, so that the error can name it.
		others, _ := filepath.Glob(filepath.Join(dir, "lib", "*-linux-*", option.Library))
		candidates = append(candidates, others...)
	}
	miss := fmt.Errorf("%s has no lib/%s or lib64/%[2]s; name the prefix that holds its include and lib directories", dir, option.Library)
	for _, candidate := range slices.DeleteFunc(candidates, func(file string) bool { return !fsutil.Exists(file) }) {
		if err := checkMachine(candidate, fits); err != nil {
			miss = err
			continue
		}
		if header := filepath.Join(dir, "include", option.Header); dir != "" && option.Header != "" && !fsutil.Exists(header) {
			return result.Library{}, fmt.Errorf("%s is missing; install the library's development files there", header)
		}
		file, err := filepath.EvalSymlinks(candidate)
		return result.Library{File: file, Version: packageVersion(filepath.Dir(candidate), option.PkgConfig)}, err
	}
	return result.Library{}, miss
}

// searchLibrary finds a library and its header as configure will, given no prefix.
func searchLibrary(ctx context.Context, cc compiler, option recipe.Option) (string, error) {
	var places []string
	// Clang links from there too, but does not say so.
	for _, dir := range filepath.SplitList(cc.env.Get("LIBRARY_PATH")) {
		places = append(places, filepath.Join(dir, option.Library))
	}
	own, _ := cc.ask(ctx, "-print-file-name="+option.Library) // no compiler, no library
	places = slices.DeleteFunc(append(places, strings.TrimSpace(own)), func(place string) bool { return !filepath.IsAbs(place) || !fsutil.Exists(place) })
	if len(places) == 0 {
		return "", fmt.Errorf("%s finds no %s; install its development package, or name its prefix", cc.command, option.Library)
	}
	if option.Header == "" || cc.hasHeader(ctx, option.Header) {
		return places[0], nil
	}
	fix := "install its development package, or name its prefix"
	if link, err := os.Readlink(places[0]); err == nil && strings.Contains(link, "/lib/") {
		file, _ := filepath.EvalSymlinks(places[0])
		fix = "name its prefix, which seems to be " + filepath.Dir(filepath.Dir(file))
	}
	return "", fmt.Errorf("%s finds %s, but not %s; %s", cc.command, option.Library, option.Header, fix)
}

func (c compiler) hasHeader(ctx context.Context, name string) bool {
	_, err := c.ask(ctx, "-E", "-include", name, "-o", os.DevNull, "-x", "c", os.DevNull)
	return err == nil
}

func checkMachine(path string, fits func(*elf.File) error) error {
	file, err := elf.Open(path)
	if err != nil {
		return nil // a linker script, which the linker will judge
	}
	defer file.Close()
	if err := fits(file); err != nil {
		return fmt.Errorf("%s %w", path, err)
	}
	return nil
}

var versionLine = regexp.MustCompile(`(?m)^Version:\s*(\S+)`)

func packageVersion(libDir, name string) string {
	text, _ := os.ReadFile(filepath.Join(libDir, "pkgconfig", name+".pc")) // not every library has one
	if match := versionLine.FindSubmatch(text); match != nil {
		return string(match[1])
	}
	return ""
}
