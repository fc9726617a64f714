// Package redact replaces the names of users and hosts, their addresses, home folders and secrets.
// A name gets the same stand-in everywhere, so that a log still shows which host did what.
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

// Kind is what a name stands for. It begins the stand-in, as in host2.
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
	"local localhost localdomain vm qemu-user slurm ssh")

// Redactor first learns names, and then replaces them.
type Redactor struct {
	// standIns has each name in lower case.
	standIns map[string]string
	counts   map[Kind]int
	longest  int
	homes    []string
	// stems begin numbered hosts, and so their ranges.
	stems map[string]bool
}

// New returns a Redactor that knows no names.
func New() *Redactor {
	return &Redactor{standIns: map[string]string{}, counts: map[Kind]int{}, stems: map[string]bool{}}
}

// Add teaches it a name. Of a host's full name, the parts count too.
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
	isOrdinary := slices.Contains(common, name) || strings.Trim(name, "0123456789") == ""
	if name == "" || r.standIns[name] != "" || isOrdinary && kind != Other {
		return
	}
	r.counts[kind]++
	r.standIns[name], r.longest = fmt.Sprintf("%s%d", kind, r.counts[kind]), max(r.longest, len(name))
}

// AddHome teaches it a home folder.
func (r *Redactor) AddHome(dir string) {
	if dir = path.Clean(dir); path.IsAbs(dir) && dir != "/" && dir != "/tmp" && !slices.Contains(r.homes, dir) {
		r.homes = append(r.homes, dir)
		slices.SortFunc(r.homes, func(a, b string) int { return len(b) - len(a) })
	}
}

// clues are the forms in which logs name users and hosts that no run has recorded.
var clues = []struct {
	kind    Kind
	pattern *regexp.Regexp
}{
	{User, regexp.MustCompile(`(?:^|[\s"'=:,(]|-[IL])(?:/[\w.-]+)*?/(?:home\d*|[Uu]sers)/([A-Za-z][\w.-]+)`)},
	{User, regexp.MustCompile(`(?m)\b(?:Configured by|Built by|USER=|LOGNAME=):? *([A-Za-z][\w.-]*)`)},
	{Host, regexp.MustCompile(`(?m)(?:^hostname = |\b(?:Configure host|Built host|Local host|Remote host|Peer host): +|\bHOSTNAME=)([A-Za-z][\w.-]*\w)`)},
	{Host, regexp.MustCompile(`\[([A-Za-z][\w.-]*\w):\d{5,}\]`)},                                   // Open MPI's [HOST:PID]
	{Host, regexp.MustCompile(`\[(?:mpiexec|proxy:[\d:]+)@([A-Za-z][\w.-]*\w)\]`)},                 // Hydra's
	{address, regexp.MustCompile(`(?:^|[^\w.-])([1-9]\d{1,2}(?:\.\d{1,3}){3})(?:$|[^\w.-]|\.\s)`)}, // a first part of one digit is a version's
	{address, regexp.MustCompile(`\b((?:[23][0-9a-fA-F]{3}|f[cde][0-9a-f]{2})(?::[0-9a-fA-F]{0,4}){2,7})\b`)},
}

// Learn looks through a text for more names.
func (r *Redactor) Learn(text string) {
	for _, clue := range clues {
		for _, match := range clue.pattern.FindAllStringSubmatch(text, -1) {
			if _, err := netip.ParseAddr(match[1]); clue.kind != address || err == nil {
				r.Add(clue.kind, match[1])
			}
		}
	}
}

var (
	colour    = regexp.MustCompile(`\x1b\[[0-9;]*[mK]`)
	secret    = regexp.MustCompile(`\b(?:gh[pousr]_|github_pat_)\w{16,}`)
	login     = regexp.MustCompile(`://[^/\s@]+@`)
	hostRange = regexp.MustCompile(`([\w-]+)\[\d[\d,-]*\]`)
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
		standIn, end := r.nameAt(text, i)
		if end == 0 {
			standIn, end = text[i:i+1], i+1
		}
		out.WriteString(standIn)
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
func (r *Redactor) nameAt(text string, i int) (standIn string, end int) {
	afterEscape := i >= 2 && text[i-2] == '\\' && strings.IndexByte("nrt", text[i-1]) >= 0
	if i > 0 && inWord(text[i-1]) && !afterEscape {
		return "", 0
	}
	for end = min(i+r.longest, len(text)); end > i; end-- {
		if end == len(text) || !inWord(text[end]) {
			if standIn := r.standIns[strings.ToLower(text[i:end])]; standIn != "" {
				return standIn, end
			}
		}
	}
	return "", 0
}

func inWord(b byte) bool { return '0' <= b && b <= '9' || 'a' <= b|0x20 && b|0x20 <= 'z' }

// Legend says what each stand-in is for. It is for the user, and not for the bundle.
func (r *Redactor) Legend() (lines []string) {
	for _, name := range slices.Sorted(maps.Keys(r.standIns)) {
		lines = append(lines, name+" is "+r.standIns[name])
	}
	for _, home := range r.homes {
		lines = append(lines, home+" is /HOME")
	}
	return lines
}
