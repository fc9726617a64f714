// Package redact replaces the names of users and hosts, their addresses, home directories and secrets.
// A name gets the same placeholder everywhere, so that a log still shows which host did what.
package redact

import (
	"fmt"
	"maps"
	"net/netip"
	"path"
	"regexp"
	"slices"
	"strings"
)

// Kind is what a name stands for. It begins the placeholder, as in host2.
type Kind string

// The kinds of name.
const (
	User    Kind = "user"
	Host    Kind = "host"
	Other   Kind = "name"
	domain  Kind = "domain"
	address Kind = "address"
)

// common names are nobody's own, and replacing them would garble the logs.
var common = strings.Fields("root nobody user admin runner ubuntu debian ci git mpi mpiport test build linux unknown " +
	"local localhost localdomain vm qemu-user slurm ssh " +
	"bin lib lib64 include share etc opt src tmp cache downloads installs results runs work")

// Redactor first learns names, and then replaces them.
type Redactor struct {
	// placeholders has each name in lower case.
	placeholders map[string]string
	counts       map[Kind]int
	longest      int
	homes        []string
	// stems begin numbered hosts, and so their ranges.
	stems  map[string]bool
	exempt []string
}

// New returns a Redactor that knows no names.
func New() *Redactor {
	return &Redactor{placeholders: map[string]string{}, counts: map[Kind]int{}, stems: map[string]bool{}, exempt: slices.Clone(common)}
}

// Exempt keeps a word of the product's, such as a stack's name, from being taken for a name.
func (r *Redactor) Exempt(word string) {
	if !slices.Contains(r.exempt, word) {
		r.exempt = append(r.exempt, word)
	}
}

// Add registers a name. Of a host's full name, the parts count too.
func (r *Redactor) Add(kind Kind, name string) {
	name = strings.ToLower(strings.TrimSpace(name))
	if ip, err := netip.ParseAddr(name); err == nil {
		if !ip.IsLoopback() && !ip.IsUnspecified() && !strings.HasPrefix(name, "255.") {
			r.add(address, name)
		}
		return
	}
	if kind == Host {
		var rest string
		if name, rest, _ = strings.Cut(name, "."); rest != "" {
			r.add(domain, rest)
		}
		if stem := strings.TrimRight(name, "0123456789"); stem != name && stem != "" {
			r.stems[stem] = true
		}
	}
	r.add(kind, name)
}

func (r *Redactor) add(kind Kind, name string) {
	isOrdinary := slices.Contains(r.exempt, name) || strings.Trim(name, "0123456789") == ""
	if name == "" || r.placeholders[name] != "" || isOrdinary && kind != Other {
		return
	}
	r.counts[kind]++
	r.placeholders[name], r.longest = fmt.Sprintf("%s%d", kind, r.counts[kind]), max(r.longest, len(name))
}

// AddHome registers a home directory.
func (r *Redactor) AddHome(dir string) {
	if dir = path.Clean(dir); path.IsAbs(dir) && dir != "/" && dir != "/tmp" && !slices.Contains(r.homes, dir) {
		r.homes = append(r.homes, dir)
		slices.SortFunc(r.homes, func(a, b string) int { return len(b) - len(a) })
	}
}

var (
	colour    = regexp.MustCompile(`\x1b\[[0-9;]*[mK]`)
	secret    = regexp.MustCompile(`\b(?:gh[pousr]_|github_pat_)\w{16,}`)
	login     = regexp.MustCompile(`://[^/\s@]+@`)
	hostRange = regexp.MustCompile(`([\w-]+)\[(?:0\d+|\d+[,-]\d[\d,-]*)\]`)
)

// Text replaces all that it has learnt.
func (r *Redactor) Text(text string) string {
	text = login.ReplaceAllString(secret.ReplaceAllString(colour.ReplaceAllString(text, ""), "[token]"), "://")
	for _, home := range r.homes {
		text = replaceHome(text, home)
	}
	text = hostRange.ReplaceAllStringFunc(text, func(hosts string) string {
		if stem, _, _ := strings.Cut(hosts, "["); r.stems[strings.ToLower(strings.TrimRight(stem, "0123456789"))] {
			return "hosts"
		}
		return hosts
	})
	var out strings.Builder
	for i := 0; i < len(text); {
		placeholder, end := r.nameAt(text, i)
		if end == 0 {
			placeholder, end = text[i:i+1], i+1
		}
		out.WriteString(placeholder)
		i = end
	}
	return out.String()
}

func replaceHome(text, home string) string {
	var out strings.Builder
	for {
		before, after, found := strings.Cut(text, home)
		if out.WriteString(before); !found {
			return out.String()
		}
		if text = after; after != "" && inWord(after[0]) {
			out.WriteString(home) // as /root is in /rootfs
		} else {
			out.WriteString("/HOME")
		}
	}
}

// nameAt finds the longest name that starts at i and is no part of a longer word.
func (r *Redactor) nameAt(text string, i int) (placeholder string, end int) {
	afterEscape := i >= 2 && text[i-2] == '\\' && strings.IndexByte("nrt", text[i-1]) >= 0
	if i > 0 && inWord(text[i-1]) && !afterEscape {
		return "", 0
	}
	for end = min(i+r.longest, len(text)); end > i; end-- {
		if end == len(text) || !inWord(text[end]) {
			name := strings.ToLower(text[i:end])
			// A domain of one label, such as internal, is a plain word unless a dot leads to it.
			plainWord := !strings.Contains(name, ".") && (i == 0 || text[i-1] != '.')
			if placeholder := r.placeholders[name]; placeholder != "" && (!plainWord || !strings.HasPrefix(placeholder, string(domain))) {
				return placeholder, end
			}
		}
	}
	return "", 0
}

func inWord(b byte) bool { return '0' <= b && b <= '9' || 'a' <= b|0x20 && b|0x20 <= 'z' }

// Legend says what each placeholder is for. It is for the user, and not for the bundle.
func (r *Redactor) Legend() (lines []string) {
	for _, name := range slices.Sorted(maps.Keys(r.placeholders)) {
		lines = append(lines, name+" is "+r.placeholders[name])
	}
	for _, home := range r.homes {
		lines = append(lines, home+" is /HOME")
	}
	return lines
}
