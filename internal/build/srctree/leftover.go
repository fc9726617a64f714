package srctree

import (
	"path"
	"regexp"
)

var (
	toolDir     = regexp.MustCompile(`(^|/)(\.git|\.hg|\.svn|\.pc|\.deps|\.libs|\.cache|\.idea|\.vscode|autom4te\.cache|__pycache__|CMakeFiles)/`)
	editorFile  = regexp.MustCompile(`~$|^\.#|^#.*#$|^\..*\.sw[a-p]$|\.(swp|orig|rej|bak|save|kate-swp|mpiport-partial)$|^\._|^\.nfs[0-9a-f]+$|^(\.DS_Store|tags|TAGS|cscope\..*|compile_commands\.json|nohup\.out)$`)
	buildOutput = regexp.MustCompile(`\.(o|lo|la|a|so|mod|gch|pyc|Po|Plo|Tpo|gcno|gcda|log)$|^(config\.(status|cache|lt)|libtool|stamp-h\d*|\.dirstamp)$`)
)

// InToolDir reports whether a path lies in a directory that a tool keeps for itself.
func InToolDir(name string) bool { return toolDir.MatchString(name) }

// IsLeftover reports whether a file's name is one that editors and builds leave.
func IsLeftover(name string) bool {
	base := path.Base(name)
	return InToolDir(name) || editorFile.MatchString(base) || buildOutput.MatchString(base)
}
