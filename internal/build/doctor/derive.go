package doctor

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/mpiport/mpiport/internal/build/tools"
	"github.com/mpiport/mpiport/internal/config/recipe"
	"github.com/mpiport/mpiport/internal/node"
	"github.com/mpiport/mpiport/internal/plan"
)

// Need is a recipe's or a platform's, or one that follows from a platform's compilers and emulators.
type Need struct {
	recipe.Need
	// alternatives can each stand for the need's one program.
	alternatives []string
	// compilers and emulator bring it into the home, where Conda's packages do not.
	compilers *tools.Compilers
	emulator  *tools.Emulator
}

// NeedsOf lists what a plan's build and tests need: what its files declare, and then the compilers and emulators that they leave out.
func NeedsOf(p *plan.Plan) []Need {
	if p.Unsupported != nil {
		return nil
	}
	needs := declared(p.Needs)
	for _, implied := range slices.Concat(compilerNeeds(p), emulatorNeeds(p)) {
		needs = withImplied(needs, implied)
	}
	return needs
}

// WithTracer adds an emulator that loads plug-ins to the needs of a plan for another architecture.
func WithTracer(needs []Need, p *plan.Plan) []Need {
	arch := p.Platform.QEMU
	if p.Unsupported != nil || !emulated(p) {
		return needs
	}
	return withImplied(needs, Need{alternatives: []string{"qemu-execve-" + arch}, Need: recipe.Need{
		Programs: []string{"qemu-" + arch}, Optional: true, Why: "Runs the test barriers, whose plug-in a static QEMU cannot load.",
		Apt: []string{"qemu-user"}, Conda: familiesOf(arch).conda(arch),
	}})
}

func declared(needs []recipe.Need) (all []Need) {
	for _, need := range needs {
		all = append(all, Need{Need: need})
	}
	return all
}

// withImplied lets a declared need for the same program stand, with the implied one's ways to do without root.
func withImplied(needs []Need, implied Need) []Need {
	i := slices.IndexFunc(needs, func(n Need) bool { return slices.Contains(n.Programs, implied.Programs[0]) })
	if i < 0 {
		return append(needs, implied)
	}
	n := &needs[i]
	if n.Optional = n.Optional && implied.Optional; len(n.Programs) == 1 {
		n.alternatives = implied.alternatives
	}
	if n.Conda == nil {
		n.Conda, n.compilers, n.emulator = implied.Conda, implied.compilers, implied.emulator
	}
	return needs
}

// debianTriple matches the triples that Debian's cross compilers are named after.
var debianTriple = regexp.MustCompile(`^\w+-linux-gnu\w*$`)

func compilerNeeds(p *plan.Plan) []Need {
	t, named := p.Toolchain, p.Platform.Toolchain
	need := func(command, why string) Need {
		return Need{Need: recipe.Need{Programs: strings.Fields(command)[:1], Why: why + " for " + p.Platform.Triple + "."}}
	}
	cc, cxx, fc := need(t.CC, "Compiles C"), need(t.CXX, "Compiles C++"), need(t.FC, "Compiles the Fortran bindings")
	cc.Header = "stdio.h"
	// A toolchain for another C library, or one of the site's own, may have no C++, which not every stack needs.
	cxx.Optional = named.CXX == "" && (named.CC != "" || !debianTriple.MatchString(p.Platform.Triple))
	fc.Optional = !p.UsesFortran()
	switch {
	case named.CC != "":
	case t.Cross:
		addCrossPackages(p, &cc, &cxx, &fc)
	default:
		cc.Apt, cc.Dnf, cc.Zypper = []string{"gcc", "libc6-dev"}, []string{"gcc"}, []string{"gcc"}
		cxx.Apt, cxx.Dnf, cxx.Zypper = []string{"g++"}, []string{"gcc-c++"}, []string{"gcc-c++"}
		fc.Apt, fc.Dnf, fc.Zypper = []string{"gfortran"}, []string{"gcc-gfortran"}, []string{"gcc-fortran"}
	}
	// An optional compiler that no package brings is not worth a line.
	return slices.DeleteFunc([]Need{cc, cxx, fc}, func(n Need) bool { return n.Optional && n.Apt == nil })
}

func addCrossPackages(p *plan.Plan, cc, cxx, fc *Need) {
	triple := p.Platform.Triple
	known := knownPackages().Compiler[triple]
	if known.Conda != "" {
		cc.compilers = &tools.Compilers{Triple: triple, Subdir: known.Conda, Glibc: known.Glibc, Fortran: p.UsesFortran()}
		if cxx.compilers = cc.compilers; p.UsesFortran() {
			fc.compilers = cc.compilers
		}
	}
	if strings.Contains(cc.Programs[0], "/") {
		return // the home's, which no package of the system adds to
	}
	cc.Apt, cc.Dnf, cc.Zypper = known.Apt, known.Dnf, known.Zypper
	if debianTriple.MatchString(triple) {
		// g++ depends on the C library's headers, which gcc only recommends.
		ending := strings.ReplaceAll(triple, "_", "-")
		cc.Apt, fc.Apt = []string{"gcc-" + ending, "g++-" + ending}, []string{"gfortran-" + ending}
		cxx.Apt, cxx.Dnf, cxx.Zypper = cc.Apt, cc.Dnf, cc.Zypper
	}
}

func emulated(p *plan.Plan) bool { return p.Platform.QEMU != "" && p.Platform.Arch != p.Context().Host }

func familiesOf(arch string) emulatorFamilies {
	return cmp.Or(knownPackages().Emulator[arch], emulatorFamilies{Apt: arch, Dnf: arch, Zypper: "extra"})
}

func (f emulatorFamilies) conda(arch string) []string {
	if !f.Execve {
		return nil
	}
	return []string{"qemu-execve-" + arch}
}

func emulatorNeeds(p *plan.Plan) (needs []Need) {
	e := node.Emulator{Arch: p.Platform.QEMU, User: p.Platform.Toolchain.Emulator, System: p.Platform.Toolchain.SystemEmulator}
	family := familiesOf(e.Arch)
	// One that the platform names must be there.
	if names := e.UserNames(); emulated(p) {
		user := Need{alternatives: names[1:], Need: recipe.Need{Programs: names[:1], Optional: e.User == "", Why: "Runs the smoke tests with --on qemu-user."}}
		if e.User == "" {
			user.Apt, user.Dnf, user.Zypper = []string{"qemu-user-static"}, []string{"qemu-user-static-" + family.Dnf}, []string{"qemu-linux-user"}
			user.Conda, user.emulator = family.conda(e.Arch), &tools.Emulator{Package: user.Apt[0], Program: names[0]}
		}
		needs = append(needs, user)
	}
	if p.Platform.VM.Machine != "" && e.Arch != "" {
		system := Need{Need: recipe.Need{Programs: []string{e.SystemName()}, Optional: e.System == "", Why: "Runs the smoke tests on a real kernel, with --on vm."}}
		if e.System == "" {
			system.Apt, system.Dnf, system.Zypper = []string{"qemu-system-" + family.Apt}, []string{"qemu-system-" + family.Dnf + "-core"}, []string{"qemu-" + family.Zypper}
			system.emulator = &tools.Emulator{Package: system.Apt[0], Program: e.SystemName()}
		}
		needs = append(needs, system)
	}
	return needs
}
