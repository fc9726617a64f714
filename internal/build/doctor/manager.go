package doctor

import (
	"fmt"
	"os"
	"slices"
	"strings"
)

type manager struct {
	name string
	// families are the values of os-release's ID and ID_LIKE that use it.
	families []string
	packages func(Packages) []string
	// byHand is the install command that a user is shown.
	byHand string
	// refresh is empty where install refreshes the package lists itself.
	refresh, install []string
}

var managers = []manager{{
	name: "apt", families: []string{"debian", "ubuntu"},
	packages: func(p Packages) []string { return p.Apt },
	byHand:   "apt-get install --no-install-recommends",
	refresh:  []string{"apt-get", "update"},
	// With --yes, apt would otherwise settle a conflict by removing the user's packages.
	install: []string{"apt-get", "install", "--yes", "--no-install-recommends", "--no-remove",
		"-o", "DPkg::Lock::Timeout=300", "-o", "DPkg::Options::=--force-confdef", "-o", "DPkg::Options::=--force-confold"},
}, {
	name: "dnf", families: []string{"fedora", "rhel", "centos"},
	packages: func(p Packages) []string { return p.Dnf },
	byHand:   "dnf install --setopt=install_weak_deps=False",
	install:  []string{"dnf", "install", "--assumeyes", "--setopt=install_weak_deps=False"},
}, {
	name: "zypper", families: []string{"suse", "opensuse", "sles"},
	packages: func(p Packages) []string { return p.Zypper },
	byHand:   "zypper install --no-recommends",
	refresh:  []string{"zypper", "--non-interactive", "refresh"},
	install:  []string{"zypper", "--non-interactive", "install", "--no-recommends"},
}}

func managerNamed(name string) (manager, bool) {
	for _, m := range managers {
		if m.name == name {
			return m, true
		}
	}
	return manager{}, false
}

// detectManager prefers the distribution's own, as each packages the others too.
func detectManager(osRelease string) string {
	text, _ := os.ReadFile(osRelease) // without it, the first that is installed will do
	var families []string
	for line := range strings.Lines(string(text)) {
		if key, value, _ := strings.Cut(strings.TrimSpace(line), "="); key == "ID" || key == "ID_LIKE" {
			families = append(families, strings.Fields(strings.Trim(value, `"'`))...)
		}
	}
	first := ""
	for _, m := range managers {
		if !hasProgram(nil, m.install[0]) {
			continue
		}
		if slices.ContainsFunc(m.families, func(family string) bool { return slices.Contains(families, family) }) {
			return m.name
		}
		if first == "" {
			first = m.name
		}
	}
	return first
}

func (m manager) packagesFor(needs []Result) []string {
	var all []string
	for _, n := range needs {
		all = append(all, m.packages(n.Packages)...)
	}
	slices.Sort(all)
	return slices.Compact(all)
}

func (m manager) noPackage(n Result) string {
	return fmt.Sprintf("No %s package is known for %s. Install it another way, such as an environment module.", m.name, n.label())
}
