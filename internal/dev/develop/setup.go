package develop

import (
	"cmp"
	"slices"
	"strings"
)

// BenchPlatform is the one that the target bench builds unless told otherwise.
const BenchPlatform = "aarch64"

// PlatformsOf lists the platforms that the targets of a mage command line need. Nil means all, as when none is a build.
func PlatformsOf(args []string) []string {
	var built, probed []string
	for i := 0; i < len(args); i++ {
		target, flagged := strings.ToLower(args[i]), platformFlag(args[i+1:])
		switch name, isBuild := strings.CutPrefix(target, "build:"); {
		case target == "build:platform":
			if i++; i < len(args) {
				built = append(built, args[i])
			}
		case isBuild:
			built = append(built, name)
		case target == "bench":
			built = append(built, cmp.Or(flagged, BenchPlatform))
		case target == "matrix" && flagged != "":
			built = append(built, strings.Split(flagged, ",")...)
		case target == "probe" && flagged != "":
			probed = append(probed, flagged)
		case target == "matrix", target == "dist", target == "binaries":
			return nil
		}
	}
	if built == nil {
		return nil
	}
	return slices.Compact(slices.Sorted(slices.Values(append(built, probed...))))
}

// platformFlag finds -platform=NAME among the flags that follow a target.
func platformFlag(args []string) string {
	for _, arg := range args {
		if !strings.HasPrefix(arg, "-") {
			break
		}
		if name, value, _ := strings.Cut(arg, "="); strings.EqualFold(name, "-platform") {
			return value
		}
	}
	return ""
}
