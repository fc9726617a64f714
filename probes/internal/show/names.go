package show

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// lastNumber skips the domain, where there is a number before it.
var lastNumber = []*regexp.Regexp{
	regexp.MustCompile(`^([^.]*[^.\d])(\d{1,9})([^.\d]*(?:\..*)?)$`),
	regexp.MustCompile(`^(.*\D|)(\d{1,9})(\D*)$`),
}

type numbered struct {
	prefix, digits, suffix string
	number                 int
}

func split(name string) numbered {
	for _, pattern := range lastNumber {
		if parts := pattern.FindStringSubmatch(name); parts != nil {
			number, _ := strconv.Atoi(parts[2])
			return numbered{parts[1], parts[2], parts[3], number}
		}
	}
	return numbered{prefix: name}
}

// foldNames writes names as pdsh and Slurm read them: n[001-004,007],login.
func foldNames(names []string) string {
	hosts := make([]numbered, len(names))
	for i, name := range names {
		hosts[i] = split(name)
	}
	slices.SortFunc(hosts, func(a, b numbered) int {
		return cmp.Or(cmp.Compare(a.prefix, b.prefix), cmp.Compare(a.suffix, b.suffix),
			len(a.digits)-len(b.digits), a.number-b.number)
	})
	hosts = slices.Compact(hosts)
	var parts []string
	for len(hosts) > 0 {
		first, n := hosts[0], 1
		for first.digits != "" && n < len(hosts) && hosts[n].prefix == first.prefix && hosts[n].suffix == first.suffix {
			n++
		}
		numbers := first.digits
		if n > 1 {
			numbers = "[" + ranges(hosts[:n]) + "]"
		}
		parts = append(parts, first.prefix+numbers+first.suffix)
		hosts = hosts[n:]
	}
	return strings.Join(parts, ",")
}

// ranges pads each range to the width of its first number, as readers of the form do.
func ranges(hosts []numbered) string {
	var parts []string
	for len(hosts) > 0 {
		first, n := hosts[0], 1
		for n < len(hosts) && hosts[n].digits == fmt.Sprintf("%0*d", len(first.digits), first.number+n) {
			n++
		}
		if n == 1 {
			parts = append(parts, first.digits)
		} else {
			parts = append(parts, first.digits+"-"+hosts[n-1].digits)
		}
		hosts = hosts[n:]
	}
	return strings.Join(parts, ",")
}
