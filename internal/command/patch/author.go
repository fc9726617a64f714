package patch

import (
	"cmp"
	"context"
	"net/mail"
	"os"
	"os/user"
	"strings"

	"github.com/mpiport/mpiport/internal/base/fsutil"
	"github.com/mpiport/mpiport/internal/base/process"
	"github.com/mpiport/mpiport/internal/base/usage"
	"github.com/mpiport/mpiport/internal/pipeline/workspace"
)

// authorOf is the given author, else the one of a commit in dir, else the account.
func authorOf(ctx context.Context, w *workspace.Workspace, given, dir string) (mail.Address, error) {
	if given != "" {
		author, ok := parseIdent(given)
		if !ok {
			return author, usage.Errorf("--author %q: write it as 'NAME <ADDRESS>'", given)
		}
		return author, nil
	}
	ask := process.Command{Args: []string{"git", "var", "GIT_AUTHOR_IDENT"}}
	if fsutil.Exists(dir) {
		ask.Dir = dir
	}
	ident, _ := ask.Output(ctx) // git may be missing, or not set up
	if author, ok := parseIdent(ident); ok {
		return author, nil
	}
	account, err := user.Current()
	if err != nil {
		return mail.Address{}, usage.Errorf("neither git nor your account gives a name for the patch (%w); give --author 'NAME <ADDRESS>'", err)
	}
	host, _ := os.Hostname()
	author := mail.Address{Name: cmp.Or(account.Name, account.Username), Address: cmp.Or(os.Getenv("EMAIL"), account.Username+"@"+cmp.Or(host, "localhost"))}
	w.Say("git has no user.name and user.email, so a patch without an author gets %s <%s>; --author names another", author.Name, author.Address)
	return author, nil
}

// parseIdent reads git's form, in which a name is never quoted.
func parseIdent(text string) (author mail.Address, ok bool) {
	name, rest, _ := strings.Cut(text, "<")
	address, _, closed := strings.Cut(rest, ">")
	author = mail.Address{Name: strings.Join(strings.Fields(name), " "), Address: address}
	return author, closed && author.Name != "" && len(strings.Fields(address)) == 1 && address == strings.TrimSpace(address)
}
