package compat

import (
	"regexp"
	"slices"
	"strings"
	"testing"
)

type releasedFlag struct {
	long, short, kind string
	repeats           bool
}

// values are those that the flag must take, and one that it must refuse, if there is any.
func (f releasedFlag) values() (valid []string, invalid string) {
	switch f.kind {
	case "bool":
		return []string{"true", "false"}, "word"
	case "int":
		return []string{"3"}, "90s"
	case "duration":
		return []string{"90s"}, "3"
	case "string":
		return []string{"word"}, ""
	}
	return strings.Split(f.kind, "|"), ""
}

// releasedCommands reads commands.txt.
func releasedCommands(t *testing.T) map[string][]releasedFlag {
	t.Helper()
	commands, command := map[string][]releasedFlag{}, ""
	for _, line := range releasedLines(t, "commands.txt") {
		if !strings.HasPrefix(line, "--") {
			command, commands[line] = line, nil
			continue
		}
		var f releasedFlag
		names, kind, _ := strings.Cut(line, " ")
		f.long, f.short, _ = strings.Cut(names, ",")
		f.kind, f.repeats = strings.CutSuffix(kind, "...")
		commands[command] = append(commands[command], f)
	}
	return commands
}

// With --help last, a command parses its flags and does nothing.
func TestReleasedCommandsAndFlags(t *testing.T) {
	for command, flags := range releasedCommands(t) {
		t.Run(command, func(t *testing.T) {
			words := strings.Fields(command)
			help := func(args ...string) output { return run(t, slices.Concat(words, args, []string{"--help"})...) }
			// An unknown subcommand gets its parent's help, with status 0.
			text := help().stdout
			if !regexp.MustCompile(`Usage:\s+` + command + `\s`).MatchString(text) {
				t.Fatalf("the command is gone; its help is:\n%s", text)
			}
			var all []string
			for _, f := range flags {
				valid, invalid := f.values()
				for _, value := range valid {
					all = append(all, f.long+"="+value)
				}
				if f.short != "" && !strings.Contains(text, f.short+", "+f.long) {
					t.Errorf("%s is no longer short for %s", f.short, f.long)
				}
				if f.kind == "bool" {
					all = append(all, f.long) // alone, too
				}
				if invalid != "" && help(f.long+"="+invalid).status != 2 {
					t.Errorf("%s had the type %s, and does not refuse %q with status 2", f.long, f.kind, invalid)
				}
			}
			if got := help(all...); got.status != 0 {
				t.Errorf("a flag or a value is refused: %s", got.stderr)
			}
			checkRepeats(t, words, flags)
		})
	}
}

// checkRepeats uses that completion offers a flag again only if it may repeat.
func checkRepeats(t *testing.T, command []string, flags []releasedFlag) {
	t.Helper()
	repeating := slices.DeleteFunc(slices.Clone(flags), func(f releasedFlag) bool { return !f.repeats })
	if len(repeating) == 0 {
		return
	}
	words := slices.Concat(command[:1], []string{"__complete"}, command[1:])
	for _, f := range repeating {
		valid, _ := f.values()
		words = append(words, f.long+"="+valid[0])
	}
	offered := "\n" + run(t, append(words, "--")...).stdout
	for _, f := range repeating {
		if !strings.Contains(offered, "\n"+f.long+"\t") {
			t.Errorf("%s may no longer repeat", f.long)
		}
	}
}
