package architecture

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/mpiport/mpiport/internal/base/tomlfile"
	"github.com/mpiport/mpiport/internal/base/usage"
)

// Traits are what a port to an architecture must allow for.
type Traits struct {
	// Words are how source code names it, in macros and paths.
	Words           []string `toml:"words"`
	StronglyOrdered bool     `toml:"strongly_ordered"`
	LargestPage     int64    `toml:"largest_page"`
	CacheLine       int64    `toml:"cache_line"`
	// Operands marks assembly as this architecture's where its mnemonics do not.
	Operands *regexp.Regexp `toml:"operands"`
	// Traps are counters that user space may not read by default.
	Traps []string `toml:"traps"`
	// Usual marks the one that code with no guard was most likely written on.
	Usual bool `toml:"usual"`
	// Unaligned is "works" or "slow" where a plain access to an unaligned address does not fault.
	Unaligned string `toml:"unaligned"`
	// MaxAlign is the most that a scalar in a struct is aligned to, if that is less than the compiler's largest alignment.
	MaxAlign     int64         `toml:"max_align"`
	Instructions []Instruction `toml:"instructions"`
	Pos          tomlfile.Pos  `toml:"-"`
}

func (t Traits) validate() error {
	if valid := []string{"works", "slow"}; t.Unaligned != "" && !slices.Contains(valid, t.Unaligned) {
		return t.Pos.Key("unaligned").Errorf("%s", usage.Unknown("value of unaligned", t.Unaligned, valid))
	}
	for _, size := range []struct {
		key   string
		bytes int64
	}{{"largest_page", t.LargestPage}, {"cache_line", t.CacheLine}, {"max_align", t.MaxAlign}} {
		if size.bytes < 0 || size.bytes&(size.bytes-1) != 0 {
			return t.Pos.Key(size.key).Errorf("%s must be a power of two, in bytes, not %d", size.key, size.bytes)
		}
	}
	if slices.ContainsFunc(t.Instructions, func(i Instruction) bool { return i.Code == nil }) {
		return t.Pos.Key("instructions").Errorf("each of the instructions needs code, the pattern that matches it")
	}
	return nil
}

// Instruction is what some of a target's instructions do for the order of memory.
type Instruction struct {
	// Code matches a whole instruction, in lower case, with single spaces and none after a comma.
	Code *regexp.Regexp `toml:"code"`
	// Orders is what it keeps in order as a barrier. AfterBranch counts only behind a conditional branch on a load.
	Orders      Order `toml:"orders"`
	AfterBranch Order `toml:"after_branch"`
	// Atomic marks an access that is part of an atomic operation.
	Atomic bool `toml:"atomic"`
	// Instead names the instruction that should take its place in any barrier for ordinary memory.
	Instead string `toml:"instead"`
}

// Order is the pairs of an earlier and a later access that a barrier keeps in order.
type Order int

// The pairs, and the usual sets of them.
const (
	LoadLoad Order = 1 << iota
	LoadStore
	StoreStore
	StoreLoad

	Acquire = LoadLoad | LoadStore
	Release = LoadStore | StoreStore
	Full    = Acquire | Release | StoreLoad
)

var pairNames = []string{"load-load", "load-store", "store-store", "store-load"}

// UnmarshalText reads pairs with spaces between them.
func (o *Order) UnmarshalText(text []byte) error {
	*o = 0
	for word := range strings.FieldsSeq(string(text)) {
		i := slices.Index(pairNames, word)
		if i < 0 {
			return fmt.Errorf("%q is not one of %s", word, strings.Join(pairNames, ", "))
		}
		*o |= 1 << i
	}
	return nil
}

func (o Order) String() string {
	var names []string
	for i, name := range pairNames {
		if o&(1<<i) != 0 {
			names = append(names, name)
		}
	}
	if names == nil {
		return "nothing"
	}
	return strings.Join(names, ", ")
}
