package patch

import (
	"cmp"
	"mime"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/agnivade/levenshtein"

	"github.com/mpiport/mpiport/internal/base/usage"
	"github.com/mpiport/mpiport/internal/config/version"
)

var (
	keys       = []string{"Why", "Versions", "Upstream"}
	fieldLine  = regexp.MustCompile(`^([A-Za-z-]+)[ \t]*:(.*)$`)
	subjectTag = regexp.MustCompile(`^(\[[^]]*\] *)+`)
)

type field struct {
	line  int
	value string
}

// parseHeader takes the known fields from the text before the diff. The rest
// is prose, such as a commit message.
func (p *Patch) parseHeader(lines []string) error {
	fields := map[string]field{}
	for i, line := range lines {
		match := fieldLine.FindStringSubmatch(line)
		if match == nil {
			continue
		}
		key := strings.ToLower(match[1])
		_, repeated := fields[key]
		switch distance := distanceToKey(key); {
		case distance == 0 && repeated:
			return p.errorAt(i+1, "%s: is given twice; keep one, and indent the lines that continue it", match[1])
		case distance == 0, slices.Contains([]string{"subject", "forwarded", "applied-upstream"}, key) && !repeated:
			fields[key] = field{i + 1, unfold(match[2], lines[i+1:])}
		case key == "description" && !repeated:
			// DEP-3's first line is the summary.
			fields[key] = field{i + 1, cmp.Or(unfold(match[2], nil), unfold("", lines[i+1:]))}
		case distance <= 2 && len(key) > len("why")+2:
			// Taken as prose, a misspelt Versions would apply the patch to them all.
			return p.errorAt(i+1, "%s", usage.Unknown("header", match[1], keys))
		}
	}
	p.Why, p.Upstream = cmp.Or(fields["why"].value, subject(fields["subject"].value), fields["description"].value), fields["upstream"].value
	for _, key := range []string{"applied-upstream", "forwarded"} {
		if status := fields[key].value; status != "" {
			p.Upstream = cmp.Or(p.Upstream, key+": "+status)
		}
	}
	if versions, given := fields["versions"]; given {
		var err error
		if p.Versions, err = version.ParseRange(versions.value); err != nil {
			return p.errorAt(versions.line, "Versions: %v", err)
		}
	}
	return nil
}

func distanceToKey(word string) int {
	distances := make([]int, len(keys))
	for i, key := range keys {
		distances[i] = levenshtein.ComputeDistance(word[:min(len(word), 32)], strings.ToLower(key))
	}
	return slices.Min(distances)
}

// unfold joins a value with the indented lines that follow it.
func unfold(value string, following []string) string {
	words := strings.FieldsFunc(value, blank)
	for _, line := range following {
		if !continues(line) {
			break
		}
		words = append(words, strings.FieldsFunc(line, blank)...)
	}
	return strings.Join(words, " ")
}

func continues(line string) bool {
	return strings.TrimSpace(line) != "" && (line[0] == ' ' || line[0] == '\t')
}

// blank counts control characters, which must not reach a terminal.
func blank(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) }

func subject(raw string) string {
	if decoded, err := new(mime.WordDecoder).DecodeHeader(raw); err == nil {
		raw = decoded
	}
	return subjectTag.ReplaceAllString(raw, "")
}
