package runs

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
)

// Shard is the Index-th of Count parts of a matrix, counted from 1. The zero value is the whole.
type Shard struct{ Index, Count int }

const maxShards = 1000

// Set reads I/N.
func (s *Shard) Set(text string) error {
	before, after, _ := strings.Cut(text, "/")
	index, indexErr := strconv.Atoi(before)
	count, countErr := strconv.Atoi(after)
	if errors.Join(indexErr, countErr) != nil || index < 1 || index > count || count > maxShards {
		return fmt.Errorf("give I/N, such as 1/4, with I from 1 to N, and N at most %d", maxShards)
	}
	*s = Shard{index, count}
	return nil
}

func (s Shard) String() string {
	if s.Count == 0 {
		return ""
	}
	return fmt.Sprintf("%d/%d", s.Index, s.Count)
}

// Type implements pflag.Value.
func (Shard) Type() string { return "I/N" }
