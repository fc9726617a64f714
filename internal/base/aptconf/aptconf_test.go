package aptconf

import (
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/mpiport/mpiport/internal/dev/testenv"
)

// privateApt points the real apt at files of the test's own. Nothing here is contacted.
func privateApt(t *testing.T, settings string, files map[string]string) {
	testenv.Need(t, "apt-get")
	dir := t.TempDir()
	files["apt.conf"] = fmt.Sprintf("Dir %q;\nDir::State::status \"/dev/null\";\n%s", dir, settings)
	files["etc/apt/apt.conf.d/empty"] = ""
	for name, text := range files {
		name = filepath.Join(dir, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(name), 0o700), os.WriteFile(name, []byte(strings.ReplaceAll(text, "$DIR", dir)), 0o600)); err != nil {
			t.Fatal(err)
		}
	}
	t.Setenv("APT_CONFIG", filepath.Join(dir, "apt.conf"))
}

func TestMirrors(t *testing.T) {
	const list, vendor = "etc/apt/sources.list", "deb http://vendor.invalid/apt bookworm main\n"
	for name, c := range map[string]struct {
		files map[string]string
		want  []string
	}{
		"before any update": {map[string]string{
			list:                               vendor + "deb http://a.invalid/debian-security bookworm-security main\ndeb http://v.invalid/debian bookworm stable\n",
			"etc/apt/sources.list.d/d.sources": "Types: deb\nURIs: http://a.invalid/debian/\nSuites: bookworm bookworm-updates\nComponents: main\n",
		}, []string{"http://a.invalid/debian"}},
		"a site's own path": {map[string]string{list: "deb https://u:pw@a.invalid/repo/apt-proxy trixie main\n"},
			[]string{"https://u:pw@a.invalid/repo/apt-proxy"}},
		"by its Release file": {map[string]string{
			list: vendor + "deb [trusted=yes arch=amd64] http://a.invalid/x future main\n",
			"var/lib/apt/lists/a.invalid_x_dists_future_Release":                    "Origin: Debian\nLabel: Debian\nSuite: future\n",
			"var/lib/apt/lists/a.invalid_x_dists_future_main_binary-amd64_Packages": "Package: p\nVersion: 1\nArchitecture: amd64\n",
		}, []string{"http://a.invalid/x"}},
		"cloud image": {map[string]string{
			list: "deb mirror+file://$DIR/mirrors bookworm main\n", "mirrors": "# comment\nhttps://a.invalid/debian\tpriority:1\nfile:/srv/debian/\n",
		}, []string{"https://a.invalid/debian", "file:/srv/debian"}},
		"not Debian": {map[string]string{list: "deb http://a.invalid/ubuntu noble main\n"}, nil},
		"malformed":  {map[string]string{list: "dab http://u:secret@a.invalid/debian\n"}, nil},
	} {
		t.Run(name, func(t *testing.T) {
			privateApt(t, `APT::Architecture "amd64";`, c.files)
			got, err := Mirrors(t.Context())
			if !slices.Equal(got, c.want) || (err == nil) != (c.want != nil) || strings.Contains(fmt.Sprint(err), "secret") {
				t.Errorf("got %q (%v), want %q", got, err, c.want)
			}
		})
	}
}

func TestProxy(t *testing.T) {
	privateApt(t, `Acquire::HTTP::Proxy "http://all.invalid:3142"; Acquire::http::Proxy::near.invalid "DIRECT";
		Acquire::https::Proxy::far.invalid "http://u:p=w@far-proxy.invalid";`, map[string]string{})
	proxy, err := Proxy(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	for address, want := range map[string]string{
		"http://a.invalid": "http://all.invalid:3142", "https://a.invalid": "http://all.invalid:3142",
		"http://near.invalid:81": "<nil>", "https://far.invalid": "http://u:p=w@far-proxy.invalid",
	} {
		u, _ := url.Parse(address)
		if got, err := proxy(&http.Request{URL: u}); err != nil || fmt.Sprint(got) != want {
			t.Errorf("%s goes through %v (%v), want %s", address, got, err, want)
		}
	}
}

func TestWithoutApt(t *testing.T) {
	t.Setenv("PATH", t.TempDir())
	if _, err := Mirrors(t.Context()); !errors.Is(err, ErrNoApt) {
		t.Errorf("got %v", err)
	}
}
