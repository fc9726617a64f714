package hostlist

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/mpiport/mpiport/internal/base/textfile"
	"github.com/mpiport/mpiport/internal/base/usage"
)

// maxFileBytes leaves room for PBS, which repeats a host for each of its cores.
const maxFileBytes = 16 << 20

var (
	spacedSigns   = regexp.MustCompile(`\s*([=,])\s*`)
	userSettings  = []string{"user", "username", "user-name", "user_name"}
	otherSettings = []string{
		"slots", "slot", "max_slots", "max-slots", "slots_max", "slots-max", "cpu", "count", "boards", "sockets", "cores",
		"ifhn", "binding", "skip_launch",
	}
)

func readFile(path string) ([]string, error) {
	// A shell leaves a tilde alone after the @.
	if rest, found := strings.CutPrefix(path, "~/"); found {
		path = filepath.Join(os.Getenv("HOME"), rest)
	}
	text, err := textfile.ReadFile(path, maxFileBytes)
	if errors.Is(err, textfile.ErrTooLarge) {
		return nil, usage.Errorf("%s is over the %d MiB that a host file may have", path, maxFileBytes>>20)
	}
	if err != nil {
		return nil, usage.Errorf("cannot read the host file: %w", err)
	}
	return parseFile(path, text)
}

func parseFile(path, text string) ([]string, error) {
	var hosts set
	number := 0
	for line := range strings.Lines(text) {
		number++
		if err := hosts.addLine(line); err != nil {
			return nil, usage.Errorf("%s:%d: %w", path, number, err)
		}
	}
	if len(hosts.names) == 0 {
		return nil, usage.Errorf("%s names no host; put one on each line", path)
	}
	return hosts.names, nil
}

func (s *set) addLine(line string) error {
	line, _, _ = strings.Cut(line, "#")
	if strings.ContainsAny(line, "=,") {
		line = spacedSigns.ReplaceAllString(line, "$1")
	}
	fields := strings.Fields(line)
	if len(fields) == 0 {
		return nil
	}
	user, err := readSettings(fields[1:])
	if err != nil {
		return err
	}
	for _, item := range splitOutsideBrackets(fields[0]) {
		pattern, count := cutCount(item)
		if pattern != item && !isNumber(count) {
			return fmt.Errorf("%s: a number of ranks must follow the colon", quote(item))
		}
		if err := s.add(user + pattern); err != nil {
			return err
		}
	}
	return nil
}

// cutCount takes apart Hydra's host:4 and MVAPICH's host:4:adapter.
func cutCount(item string) (pattern, count string) {
	if isIPv6(item[strings.LastIndexByte(item, '@')+1:]) {
		return item, ""
	}
	pattern, count, _ = strings.Cut(item, ":")
	count, _, _ = strings.Cut(count, ":")
	return pattern, count
}

// readSettings checks what follows a host, and returns "user@" if that names one.
func readSettings(fields []string) (user string, err error) {
	// Grid Engine writes: host slots queue@host processors.
	if len(fields) > 1 && isNumber(fields[0]) && strings.Contains(fields[1], "@") {
		return "", nil
	}
	for _, field := range fields {
		name, value, isSetting := strings.Cut(field, "=")
		name = strings.ToLower(name)
		switch {
		case isNumber(field):
		case !isSetting:
			return "", fmt.Errorf("%s follows the host; put one host on each line, and # before a comment", quote(field))
		case slices.Contains(userSettings, name):
			user = value + "@"
		case name == "port":
			return "", errors.New("port= is not passed on; set Port for this host in ssh's configuration")
		case !slices.Contains(otherSettings, name):
			return "", errors.New(usage.Unknown("setting", name[:min(len(name), 60)], slices.Concat(otherSettings, userSettings)))
		}
	}
	return user, nil
}
