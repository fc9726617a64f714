package patch

import (
	"cmp"
	"io/fs"
	"path"
	"slices"
	"strings"
)

// A patch does not say whether it is for patch -p1 or -p0, so the tree decides.

// withGitPrefixes gives the names of git diff --no-prefix the a/ and b/ that the parser insists on.
// It returns the indexes of the headers that lacked them.
func withGitPrefixes(lines []string) (prefixed []string, bare []int) {
	prefixed = slices.Clone(lines)
	for i, line := range lines {
		names, isHeader := strings.CutPrefix(line, gitHeader)
		if !isHeader {
			continue
		}
		end := i + 1
		for end < len(lines) && !strings.HasPrefix(lines[end], hunkHeader) && !strings.HasPrefix(lines[end], gitHeader) {
			end++
		}
		from, to := names[:len(names)/2], names[:len(names)/2]
		for _, more := range lines[i+1 : end] {
			if words := strings.SplitN(more, " ", 3); len(words) == 3 && (words[0] == "rename" || words[0] == "copy") {
				if words[1] == "from" {
					from = words[2]
				} else {
					to = words[2]
				}
			}
		}
		if names != from+" "+to || path.IsAbs(from) || path.IsAbs(to) {
			continue
		}
		prefixed[i], bare = gitHeader+prefix("a/", from)+" "+prefix("b/", to), append(bare, i)
		for j := i + 1; j < end; j++ {
			switch strings.TrimRight(lines[j], "\t") {
			case "--- " + from:
				prefixed[j] = "--- " + prefix("a/", from)
			case "+++ " + to:
				prefixed[j] = "+++ " + prefix("b/", to)
			}
		}
	}
	return prefixed, bare
}

func prefix(dir, name string) string {
	if rest, isQuoted := strings.CutPrefix(name, `"`); isQuoted {
		return `"` + dir + rest
	}
	return dir + name
}

// stripped is the diff as patch -p1 reads it. That fails for a name without a directory.
func (d fileDiff) stripped() (_ fileDiff, ok bool) {
	file := *d.File
	for _, name := range []*string{&file.OldName, &file.NewName} {
		if *name == "" {
			continue
		}
		if _, *name, ok = strings.Cut(*name, "/"); !ok {
			return d, false
		}
	}
	d.File = &file
	return d, true
}

// settleLevel takes the diffs as they are written, and keeps the readings that their names allow.
func (p *Patch) settleLevel(written []fileDiff) {
	for _, d := range written {
		if d.topDirectory {
			var ok bool
			if d, ok = d.stripped(); !ok {
				p.diffs = written
				return
			}
		}
		p.diffs = append(p.diffs, d)
	}
	if slices.ContainsFunc(written, func(d fileDiff) bool { return d.topDirectory }) {
		p.whole = written
	}
}

// diffsFor takes the names whole if the tree has such a file, or has their directory and no file by the stripped names.
func (p *Patch) diffsFor(tree overlay) []fileDiff {
	hasFile := func(d fileDiff) bool {
		file, err := tree.read(cmp.Or(d.OldName, d.NewName))
		return d.topDirectory && err == nil && !file.Deleted
	}
	hasDirectory := func(d fileDiff) bool {
		first, _, _ := strings.Cut(cmp.Or(d.OldName, d.NewName), "/")
		info, err := fs.Lstat(tree.base, first)
		return d.topDirectory && err == nil && info.IsDir()
	}
	if slices.ContainsFunc(p.whole, hasFile) || slices.ContainsFunc(p.whole, hasDirectory) && !slices.ContainsFunc(p.diffs, hasFile) {
		return p.whole
	}
	return p.diffs
}
