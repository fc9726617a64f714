// Package hostlist reads lists of hosts: n[01-16], comma lists and host files.
// No name that it returns can be taken for shell syntax or for an option.
package hostlist

import (
	"errors"
	"fmt"
	"net/netip"
	"regexp"
	"strconv"
	"strings"

	"github.com/mpiport/mpiport/internal/base/usage"
)

const (
	// MaxHosts is the most hosts that a list may name.
	MaxHosts     = 100_000
	maxNameBytes = 255
	maxDigits    = 9
	// maxExpanded bounds the work on a list whose ranges repeat each other.
	maxExpanded = 20 * MaxHosts
)

var (
	errTooMany = fmt.Errorf("the list names more than %d hosts", MaxHosts)
	plainName  = regexp.MustCompile(`^\w[\w.-]*$`)
)

// Parse reads a list, or the host file that follows an @. It keeps the order and drops repeats.
func Parse(spec string) ([]string, error) {
	if path, isFile := strings.CutPrefix(spec, "@"); isFile {
		return readFile(path)
	}
	var hosts set
	for _, pattern := range splitOutsideBrackets(spec) {
		if host, _ := cutCount(pattern); host != pattern {
			return nil, usage.Errorf("%s: leave out what follows the colon; ranks go in --ppn, and a port in ssh's configuration", quote(pattern))
		}
		if err := hosts.add(pattern); err != nil {
			return nil, usage.Errorf("%w", err)
		}
	}
	if len(hosts.names) == 0 {
		return nil, usage.Errorf("no host is named; give a list such as n1,n2 or n[01-16], or @FILE")
	}
	return hosts.names, nil
}

// set is hosts in the order of their first mention. Letter case does not tell hosts apart.
type set struct {
	names    []string
	seen     map[string]bool
	expanded int
}

func (s *set) add(pattern string) error {
	if s.seen[strings.ToLower(pattern)] && !strings.ContainsFunc(pattern, isNotASCII) {
		return nil
	}
	names, err := expand(pattern)
	if err != nil {
		return fmt.Errorf("%s: %w", quote(pattern), err)
	}
	if s.seen == nil {
		s.seen = map[string]bool{}
	}
	for _, name := range names {
		if err := checkName(name); err != nil {
			return err
		}
		if key := strings.ToLower(name); !s.seen[key] {
			s.seen[key] = true
			s.names = append(s.names, name)
		}
	}
	s.seen[strings.ToLower(pattern)] = true
	if s.expanded += len(names); len(s.names) > MaxHosts || s.expanded > maxExpanded {
		return errTooMany
	}
	return nil
}

func isNotASCII(r rune) bool { return r > 0x7f }

func checkName(name string) error {
	user, host, hasUser := strings.Cut(name, "@")
	if !hasUser {
		host = name
	}
	if len(name) <= maxNameBytes && (!hasUser || plainName.MatchString(user)) && (plainName.MatchString(host) || isIPv6(host)) {
		return nil
	}
	return fmt.Errorf("%s is not a host name: that is up to %d letters, digits, dots, hyphens and underscores, and starts with neither a dot nor a hyphen",
		quote(name), maxNameBytes)
}

func isIPv6(host string) bool {
	address, err := netip.ParseAddr(host)
	return err == nil && address.Is6() && address.Zone() == ""
}

func quote(text string) string {
	if len(text) > 60 {
		return strconv.Quote(text[:60]) + "..."
	}
	return strconv.Quote(text)
}

// splitOutsideBrackets splits at commas, and drops empty items.
func splitOutsideBrackets(list string) []string {
	var items []string
	start, inside := 0, false
	for i := 0; i <= len(list); i++ {
		switch {
		case i == len(list) || list[i] == ',' && !inside:
			if item := strings.TrimSpace(list[start:i]); item != "" {
				items = append(items, item)
			}
			start = i + 1
		case list[i] == '[' || list[i] == ']':
			inside = list[i] == '['
		}
	}
	return items
}

// expand gives every name of a pattern such as rack[1-2]n[01-04,07].
func expand(pattern string) ([]string, error) {
	names := []string{""}
	for {
		literal, rest, hasRange := strings.Cut(pattern, "[")
		if len(names[0])+len(literal) > maxNameBytes {
			return nil, fmt.Errorf("a host name has at most %d characters", maxNameBytes)
		}
		numbers := []string{""}
		if hasRange {
			ranges, after, closed := strings.Cut(rest, "]")
			if !closed {
				return nil, errors.New("a [ is not closed")
			}
			var err error
			if numbers, err = expandRanges(ranges, MaxHosts/len(names)); err != nil {
				return nil, err
			}
			pattern = after
		}
		longer := make([]string, 0, len(names)*len(numbers))
		for _, name := range names {
			for _, number := range numbers {
				longer = append(longer, name+literal+number)
			}
		}
		if names = longer; !hasRange {
			return names, nil
		}
	}
}

// expandRanges pads each number to the width of its range's first, as Slurm and pdsh do.
func expandRanges(ranges string, limit int) ([]string, error) {
	var numbers []string
	for span := range strings.SplitSeq(ranges, ",") {
		from, to, isRange := strings.Cut(strings.TrimSpace(span), "-")
		if !isRange {
			to = from
		}
		if !isNumber(from) || !isNumber(to) || max(len(from), len(to)) > maxDigits {
			return nil, fmt.Errorf("%s is not a number of up to %d digits, or a range such as 01-16", quote(span), maxDigits)
		}
		first, _ := strconv.Atoi(from)
		last, _ := strconv.Atoi(to)
		switch {
		case first > last:
			return nil, fmt.Errorf("the range %s runs backwards; write %s-%s", span, to, from)
		case len(numbers)+last-first >= limit:
			return nil, errTooMany
		case fmt.Sprintf("%0*d", len(from), last) != to:
			return nil, fmt.Errorf("the ends of %s are padded differently; give both the same zeros", span)
		}
		for n := first; n <= last; n++ {
			numbers = append(numbers, fmt.Sprintf("%0*d", len(from), n))
		}
	}
	return numbers, nil
}

func isNumber(text string) bool { return text != "" && strings.Trim(text, "0123456789") == "" }
