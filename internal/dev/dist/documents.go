package dist

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/mpiport/mpiport/internal/base/process"
	"github.com/mpiport/mpiport/internal/install/pack"
)

// documents reads the licences, which every archive has, and the manual, as a cluster may have no network.
func documents(ctx context.Context, checkout string) (legal, manual []pack.File, err error) {
	if legal, err = read(checkout, "LICENSE", "NOTICE"); err != nil {
		return nil, nil, err
	}
	others, err := libraryLicences(ctx, checkout)
	if err != nil {
		return nil, nil, err
	}
	manual, err = read(checkout, "README.md", "docs", "contrib")
	return append(legal, others...), manual, err
}

func read(checkout string, tops ...string) (files []pack.File, err error) {
	tree := os.DirFS(checkout)
	for _, top := range tops {
		err := fs.WalkDir(tree, top, func(name string, entry fs.DirEntry, err error) error {
			if err != nil || entry.IsDir() {
				return err
			}
			content, err := fs.ReadFile(tree, name)
			files = append(files, pack.File{Name: name, Content: content})
			return err
		})
		if err != nil {
			return nil, err
		}
	}
	return files, nil
}

var licenceName = regexp.MustCompile(`(?i)^(licen[sc]e|copying|copyright|notice)(-\w+)?(\.txt|\.md)?$`)

// libraryLicences gathers those of Go and of each module that is linked in. Most ask to go along with a binary.
func libraryLicences(ctx context.Context, checkout string) (files []pack.File, err error) {
	const format = `{{if eq .ImportPath "runtime"}}go {{.Root}}{{else if and .Module (not .Module.Main)}}{{.Module.Path}} {{.Module.Dir}}{{end}}`
	out, err := process.Command{Args: []string{"go", "list", "-deps", "-f", format, "./cmd/mpiport"}, Dir: checkout}.Output(ctx)
	if err != nil {
		return nil, err
	}
	for _, line := range slices.Compact(slices.Sorted(strings.Lines(out))) {
		module, dir, _ := strings.Cut(strings.TrimSpace(line), " ")
		licences := licencesIn(filepath.Join(dir, "*"))
		if module == "go" && len(licences) == 0 { // distributions move it
			licences = append(licencesIn("/usr/share/doc/golang-*-go/*"), licencesIn("/usr/share/licenses/golang*/*")...)
			licences = licences[:min(len(licences), 1)]
		}
		if len(licences) == 0 {
			return nil, fmt.Errorf("%s has no licence file in %s, so it cannot be shipped", module, dir)
		}
		for _, licence := range licences {
			content, err := os.ReadFile(licence)
			if err != nil {
				return nil, err
			}
			files = append(files, pack.File{Name: path.Join("licenses", module, filepath.Base(licence)), Content: content})
		}
	}
	return files, nil
}

func licencesIn(glob string) []string {
	files, _ := filepath.Glob(glob)
	return slices.DeleteFunc(files, func(file string) bool { return !licenceName.MatchString(filepath.Base(file)) })
}
