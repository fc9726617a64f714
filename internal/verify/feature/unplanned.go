package feature

import (
	"debug/elf"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"path/filepath"
	"slices"

	"al.essio.dev/pkg/shellescape"

	"github.com/mpiport/mpiport/finding"
	"github.com/mpiport/mpiport/internal/base/fsutil"
	"github.com/mpiport/mpiport/internal/base/printable"
	"github.com/mpiport/mpiport/internal/config/condition"
	"github.com/mpiport/mpiport/internal/config/recipe"
)

// toolchainLibraries come with the C library, or with the compilers of GNU, LLVM, Intel, NVIDIA and Arm.
var toolchainLibraries = []string{
	"ld*.so*", "libc.so*", "libc.musl-*", "libm.so*", "libmvec.so*", "libdl.so*", "librt.so*", "libpthread.so*", "libutil.so*", "libresolv.so*", "libnsl.so*",
	"libgcc_s.so*", "libstdc++.so*", "libatomic.so*", "libgfortran.so*", "libquadmath.so*", "libgomp.so*", "lib*san.so*",
	"libc++*.so*", "libunwind.so*", "libclang_rt.*", "libflang*.so*", "libomp.so*", "libpgmath.so*",
	"libimf.so*", "libsvml.so*", "libirng.so*", "libintlc.so*", "libifcore*.so*", "libifport.so*",
	"libnvc.so*", "libnvf.so*", "libnvomp.so*", "libnvcpumath*.so*", "libnvhpcatm.so*", "libamath*.so*", "libastring*.so*",
}

// Unplanned gives a finding for each outside library that the install depends on, and that its build did not ask for.
func Unplanned(prefix string, rules []recipe.MayLink, built condition.Context) (findings []finding.Finding) {
	if len(rules) == 0 {
		return nil
	}
	planned := slices.Clone(toolchainLibraries)
	for _, rule := range rules {
		if rule.When.Holds(built) {
			planned = append(planned, rule.Libraries...)
		}
	}
	users := outsideLibraries(prefix)
	for _, library := range slices.Sorted(maps.Keys(users)) {
		if slices.ContainsFunc(planned, func(glob string) bool { matches, _ := path.Match(glob, library); return matches }) {
			continue
		}
		findings = append(findings, finding.Finding{
			ID: "unplanned-library", Severity: finding.Harmless,
			Evidence: printable.Line(fmt.Sprintf("%s depends on %s", users[library], library)),
			Cause:    "No option asked for this library. Unless a flag of yours did, configure found it on the build host, and now each node needs it.",
			Confirm:  "readelf -d " + shellescape.Quote(filepath.Join(prefix, users[library])),
			Remedy:   "Turn it off with --configure-arg. If it is wanted, name it in a [[may_link]] of the site's recipe.",
		})
	}
	return findings
}

// outsideLibraries maps each library that the install needs and does not hold to the first file that needs it.
func outsideLibraries(prefix string) map[string]string {
	users, inside := map[string]string{}, map[string]bool{}
	_ = fsutil.Walk(prefix, func(rel string, entry fs.DirEntry) error {
		if inside[entry.Name()] = true; !entry.Type().IsRegular() {
			return nil
		}
		file, err := elf.Open(filepath.Join(prefix, rel))
		if err != nil {
			return nil
		}
		defer file.Close()
		needed, _ := file.ImportedLibraries()
		for _, name := range needed {
			if users[name] == "" {
				users[name] = rel
			}
		}
		return nil
	})
	maps.DeleteFunc(users, func(name, _ string) bool { return inside[name] })
	return users
}
