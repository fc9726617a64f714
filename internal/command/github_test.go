package command_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/mpiport/mpiport/internal/dev/githubtest"
)

type gitHubKey struct{}

// serveGitHub gives a script a GitHub of its own, and its directory www at $WWW. No request to the latter may have a token.
func serveGitHub(t *testing.T, env *testscript.Env) {
	server := githubtest.New(t, map[string]githubtest.Repository{
		"pmodels/mpich": {Releases: []githubtest.Release{
			{Tag: "v99.0.0", Draft: true}, {Tag: "v98.1rc1"}, {Tag: "v98.0.10"}, {Tag: "v98.0.9"}, {Tag: "v98.2", Prerelease: true}, {Tag: "v4.0.3"}, {Tag: "v4.2.0"},
		}},
		"open-mpi/ompi": {Tags: []string{"v4.1.99", "v4.1.4", "dev", "20240101"}},
		"makers/tiny":   {Tags: []string{"tiny-1.0", "tiny-1.1", "v7.0"}},
	})
	files := http.FileServer(http.Dir(filepath.Join(env.WorkDir, "www")))
	www := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "" {
			t.Errorf("the download of %s had a token", r.URL)
		}
		files.ServeHTTP(w, r)
	}))
	env.Defer(www.Close)
	env.Values[gitHubKey{}] = server
	env.Setenv("GITHUB_API_URL", server.URL)
	env.Setenv("TOKEN", githubtest.Token)
	env.Setenv("WWW", www.URL)
}

// posted prints the statuses that the script's GitHub has taken.
func posted(ts *testscript.TestScript, _ bool, _ []string) {
	out := ts.Stdout()
	for _, s := range ts.Value(gitHubKey{}).(*githubtest.Server).Statuses() {
		fmt.Fprintln(out, s.Commit, s.Context, s.State, s.Description, s.TargetURL)
	}
}
