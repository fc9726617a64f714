// Package version orders release names as MPI projects do:
// 1.6rc1 < 1.6, and 2.3a < 2.3b < 2.3rc1 < 2.3 < 2.3.7 < 2.3.7-1.
package version

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Version is a release name. The zero value is "no version".
type Version struct {
	text    string
	numbers []int
	// stage ranks what follows the numbers, and serial counts within the stage.
	stage, serial int
}

var (
	syntax = regexp.MustCompile(`^(\d{1,9}(?:\.\d{1,9})*)(?:(a|b|rc|-|p)(\d{0,9}))?$`)
	stages = map[string]int{"a": -3, "b": -2, "rc": -1, "": 0, "-": 1, "p": 1}
)

// Parse reads a release name, with or without a leading v.
func Parse(text string) (Version, error) {
	name := strings.TrimPrefix(strings.ToLower(strings.TrimSpace(text)), "v")
	parts := syntax.FindStringSubmatch(name)
	if parts == nil || strings.HasSuffix(name, "-") {
		return Version{}, fmt.Errorf("%q is not a version; write one such as 4.1.4, 2.3rc1 or 2.3.7-1", text)
	}
	v := Version{text: name, stage: stages[parts[2]]}
	v.serial, _ = strconv.Atoi(parts[3]) // none means 0
	for field := range strings.SplitSeq(parts[1], ".") {
		number, _ := strconv.Atoi(field) // the pattern admits only short numbers
		v.numbers = append(v.numbers, number)
	}
	// So that 5 and 5.0.0 are one version.
	for len(v.numbers) > 0 && v.numbers[len(v.numbers)-1] == 0 {
		v.numbers = v.numbers[:len(v.numbers)-1]
	}
	return v, nil
}

// Compare returns -1, 0 or 1 as a is older than, the same as or newer than b.
func Compare(a, b Version) int {
	return cmp.Or(slices.Compare(a.numbers, b.numbers), cmp.Compare(a.stage, b.stage), cmp.Compare(a.serial, b.serial))
}

func (v Version) String() string { return v.text }

// IsZero reports whether v is no version.
func (v Version) IsZero() bool { return v.text == "" }

// IsPrerelease reports whether v is an alpha, a beta or a release candidate.
func (v Version) IsPrerelease() bool { return v.stage < 0 }

// Series is the first two numbers, such as 4.1 for 4.1.4.
func (v Version) Series() string {
	padded := append(slices.Clone(v.numbers), 0, 0)
	return fmt.Sprintf("%d.%d", padded[0], padded[1])
}

// MarshalText implements encoding.TextMarshaler.
func (v Version) MarshalText() ([]byte, error) { return []byte(v.text), nil }

// UnmarshalText implements encoding.TextUnmarshaler.
func (v *Version) UnmarshalText(text []byte) (err error) {
	*v, err = Parse(string(text))
	return err
}
