package upstream

import (
	"regexp"
	"slices"
	"strings"
)

var makeVariable = regexp.MustCompile(`(?m)^(\w+)_(SOURCES|CPPFLAGS)[ \t]*=(.*)$`)

// makeRules holds the sources and the macros that a Makefile.am gives to some of its programs.
type makeRules map[string][]string

func parseMakeRules(text string) makeRules {
	rules := makeRules{}
	for _, match := range makeVariable.FindAllStringSubmatch(strings.ReplaceAll(text, "\\\n", " "), -1) {
		rules[match[1]+" "+match[2]] = strings.Fields(match[3])
	}
	return rules
}

func (r makeRules) sources(program string) []string {
	if sources := r[program+" SOURCES"]; len(sources) > 0 {
		return sources
	}
	return []string{program + ".c"}
}

func (r makeRules) macros(program string) []string {
	return slices.DeleteFunc(slices.Clone(r[program+" CPPFLAGS"]), func(flag string) bool { return !strings.HasPrefix(flag, "-D") })
}
