package patch

import (
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/bluekeyes/go-gitdiff/gitdiff"
)

const (
	gitHeader  = "diff --git "
	hunkHeader = "@@ -"
	// An editor drops the blank context lines that end a file, so the parser is
	// given some to spare. They must still match the target.
	spareBlankLines = "\n\n\n\n"

	gitTypeMask, gitRegular = 0o170000, 0o100000
)

// fileDiff is the change to one file, with its names relative to the tree.
type fileDiff struct {
	*gitdiff.File
	line  int
	hunks []hunk
	// topDirectory says that the names still have the directory that patch -p1 drops.
	topDirectory bool
}

var (
	parserError = regexp.MustCompile(`(?s)^gitdiff: line (\d+): (.*)$`)
	binaryLine  = regexp.MustCompile(`^(Binary files .* differ|GIT binary patch)$`)
	// afterName is trailing spaces, or a date where a mailer or a terminal replaced the tab before it.
	afterName = regexp.MustCompile(` +(\d{4}-\d\d-\d\d \d\d:.*)?$`)
)

// nextDiff returns the index of the next file header, or len(lines).
func nextDiff(lines []string, from int) int {
	for i := from; i < len(lines); i++ {
		if startsDiff(lines[i:]) {
			return i
		}
	}
	return len(lines)
}

func startsDiff(lines []string) bool {
	return strings.HasPrefix(lines[0], gitHeader) || len(lines) > 2 && strings.HasPrefix(lines[0], "--- ") &&
		strings.HasPrefix(lines[1], "+++ ") && strings.HasPrefix(lines[2], hunkHeader)
}

// parseDiffs walks the text beside the parser's result, which has no line
// numbers and silently leaves out whatever lies between the diffs.
func (p *Patch) parseDiffs(lines []string) error {
	if i := slices.IndexFunc(lines, binaryLine.MatchString); i >= 0 {
		return p.errorAt(i+1, "binary files cannot be patched; leave this one out of the diff")
	}
	lines, bare := withGitPrefixes(lines)
	files, _, err := gitdiff.Parse(strings.NewReader(strings.Join(lines, "\n") + spareBlankLines))
	if err != nil {
		line, problem := 1, err.Error()
		if match := parserError.FindStringSubmatch(problem); match != nil {
			line, _ = strconv.Atoi(match[1])
			problem = match[2]
		}
		return p.errorAt(min(line, len(lines)), "the diff is damaged (%s); check the counts in the @@ line above, or make the diff again", problem)
	}
	var written []fileDiff
	at := 0
	for _, file := range files {
		if at, err = p.skipProse(lines, at); err != nil {
			return err
		}
		if at == len(lines) {
			return p.errorAt(at, "the diff is damaged; make it again")
		}
		d := fileDiff{File: file, line: at + 1}
		d.topDirectory = !strings.HasPrefix(lines[at], gitHeader) || slices.Contains(bare, at) // the parser strips git's names
		if err := p.checkFile(&d, lines[at:]); err != nil {
			return err
		}
		at++
		for i, fragment := range file.TextFragments {
			for at < len(lines) && !strings.HasPrefix(lines[at], hunkHeader) {
				at++
			}
			h := newHunk(fragment, i+1, at+1)
			if err := p.checkHunk(h); err != nil {
				return err
			}
			d.hunks = append(d.hunks, h)
			at = skipHunk(lines, at, len(fragment.Lines))
		}
		if len(d.hunks) > 0 && changeAfterLastHunk(lines[at:]) {
			return p.errorAt(d.hunks[len(d.hunks)-1].line, "the hunk has more lines than its @@ line counts; fix the counts, or make the diff again")
		}
		written = append(written, d)
	}
	p.settleLevel(written)
	if at, err = p.skipProse(lines, at); err == nil && at < len(lines) {
		return p.errorAt(at+1, "the diff is damaged; make it again")
	}
	return err
}

// skipProse is nextDiff, but refuses to skip the remains of a diff.
func (p *Patch) skipProse(lines []string, from int) (int, error) {
	next := nextDiff(lines, from)
	for i := from; i < next; i++ {
		if strings.HasPrefix(lines[i], hunkHeader) {
			return 0, p.errorAt(i+1, "the diff is damaged: this @@ line cannot be read; make the diff again")
		}
		if strings.HasPrefix(lines[i], "--- ") && i+1 < next && strings.HasPrefix(lines[i+1], "+++ ") {
			return 0, p.errorAt(i+1, "the diff is cut short: no @@ line follows these names; make it again")
		}
	}
	return next, nil
}

func skipHunk(lines []string, header, count int) int {
	at := header + 1
	for ; at < len(lines); at++ {
		if strings.HasPrefix(lines[at], `\`) { // "\ No newline at end of file"
			continue
		}
		if count--; count < 0 {
			break
		}
	}
	return min(at, len(lines))
}

// changeAfterLastHunk reports whether added or removed lines follow a file's last hunk.
func changeAfterLastHunk(rest []string) bool {
	for i, line := range rest {
		if line == "" || line[0] == ' ' {
			continue
		}
		mailSignature := strings.TrimSpace(line) == "--"
		nextFile := strings.HasPrefix(line, "--- ") && i+1 < len(rest) && strings.HasPrefix(rest[i+1], "+++ ")
		return (line[0] == '+' || line[0] == '-') && !mailSignature && !nextFile
	}
	return false
}

func (p *Patch) checkHunk(h hunk) error {
	if h.OldPosition < 0 || h.OldPosition > 1<<30 || h.Validate() != nil {
		return p.errorAt(h.line, "the numbers in this @@ line are wrong; make the diff again")
	}
	if slices.Equal(h.before, h.after) {
		return p.errorAt(h.line, "the hunk changes nothing but line ends, which are always kept as they are; leave it out")
	}
	return nil
}

// checkFile refuses what cannot be applied, and cleans the names.
func (p *Patch) checkFile(d *fileDiff, lines []string) error {
	git := strings.HasPrefix(lines[0], gitHeader)
	if name := absoluteName(lines); git && name != "" {
		return p.outside(d, name)
	}
	for _, name := range []*string{&d.OldName, &d.NewName} {
		if *name == "" {
			continue
		}
		written := *name
		if path.IsAbs(written) || slices.Contains(strings.Split(written, "/"), "..") {
			return p.outside(d, written)
		}
		if !git {
			*name = afterName.ReplaceAllString(written, "")
		}
		if strings.HasPrefix(*name, "./") { // both readings are then the same
			d.topDirectory = false
		}
		if *name = path.Clean(*name); *name == "." || strings.HasSuffix(written, "/") || !fs.ValidPath(*name) {
			return p.errorAt(d.line, "%q names no file; write paths as in a/src/file.c and b/src/file.c", written)
		}
	}
	for _, mode := range []fs.FileMode{d.OldMode, d.NewMode} {
		if kind := mode & gitTypeMask; kind != 0 && kind != gitRegular {
			return p.errorAt(d.line, "only regular files can be patched; leave this link or submodule out of the diff")
		}
	}
	if d.IsBinary || d.IsNew && (d.IsDelete || d.NewName == "") || !d.IsNew && d.OldName == "" {
		return p.errorAt(d.line, "the diff's header is damaged; make the diff again")
	}
	if len(d.TextFragments) == 0 && !d.IsNew && !d.IsDelete && !d.IsRename && !d.IsCopy && d.NewMode == 0 {
		return p.errorAt(d.line, "the diff of %q has no hunk; make it again", d.OldName)
	}
	return nil
}

// absoluteName finds in a git header a path that the parser would make relative.
func absoluteName(lines []string) string {
	for _, line := range lines[1:] {
		if strings.HasPrefix(line, hunkHeader) || strings.HasPrefix(line, gitHeader) {
			break
		}
		if (strings.HasPrefix(line, "--- /") || strings.HasPrefix(line, "+++ /")) && !strings.HasPrefix(line[4:], "/dev/null") {
			return line[4:]
		}
	}
	return ""
}

func (p *Patch) outside(d *fileDiff, name string) error {
	return p.errorAt(d.line, "%q points outside the source tree; write paths from its top directory, as in b/src/file.c", name)
}
