package tomlfile

import (
	"bytes"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"
)

var newKeys = []string{`version = "9"`}

const newTable = "[[release]]\nversion = \"9\"\n"

func TestAddTable(t *testing.T) {
	// The table is to go where @ stands.
	for name, text := range map[string]string{
		"before the next table's comment": "# top\n[[release]]\nversion = '1' # old\n# of that one\n@\n# about install\n[install]\n",
		"after a release's own tables":    "[[release]]\nproven = [\n  { a = 1 },\n]\n\n[release.distro]\npath = 'p'\n@\n[[patch]]\n",
		"the last of several":             "[[release]]\n[x]\n[[ \"release\" ]] # c\nv = 1\n@[y]\n",
		"with no release":                 "title = 'T'\n[x]\n@",
		"past a header in a string":       "[[release]]\nwhy = '''\n[x]\n'''\n@",
	} {
		for form, save := range map[string]func(string) string{
			"plain":   func(s string) string { return s },
			"Windows": func(s string) string { return "\ufeff" + strings.ReplaceAll(s, "\n", "\r\n") },
			"UTF-16": func(s string) string {
				s, _ = unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(s)
				return s
			},
		} {
			got, err := AddTable("r.toml", []byte(save(strings.Replace(text, "@", "", 1))), "release", newKeys)
			if want := save(strings.Replace(text, "@", "\n"+newTable, 1)); err != nil || string(got) != want {
				t.Errorf("%s, %s: %v\n got %q\nwant %q", name, form, err, got, want)
			}
		}
	}
	for text, want := range map[string]string{"": newTable, "a = 1": "a = 1\n\n" + newTable} {
		if got, err := AddTable("r.toml", []byte(text), "release", newKeys); string(got) != want {
			t.Errorf("%q: got %q, %v", text, got, err)
		}
	}
	if _, err := AddTable("r.toml", []byte("release = [{version = '1'}]\n"), "release", newKeys); err == nil || !strings.Contains(err.Error(), `yourself: version = "9"`) {
		t.Errorf("an inline list: %v", err)
	}
}

// checkOnlyAdds holds for any file that is accepted.
func checkOnlyAdds(t interface{ Fatalf(string, ...any) }, text []byte) {
	got, err := AddTable("r.toml", text, "release", newKeys)
	if err != nil || !bytes.Equal(text, bytes.ToValidUTF8(text, nil)) {
		return
	}
	same := 0
	for same < len(text) && text[same] == got[same] {
		same++
	}
	if !bytes.HasSuffix(got, text[same:]) || !bytes.Contains(got, []byte(newKeys[0])) {
		t.Fatalf("%q became %q", text, got)
	}
}

func TestAddTableOnlyAdds(t *testing.T) {
	line := rapid.SampledFrom([]string{"[[release]]", "[release.distro]", "[[x]]", "", "# c", "a = 1", "b = '''", "'''", "c = [", "[1]", "]"})
	rapid.Check(t, func(t *rapid.T) {
		checkOnlyAdds(t, []byte(strings.Join(rapid.SliceOf(line).Draw(t, "lines"), rapid.SampledFrom([]string{"\n", "\r\n", "\r"}).Draw(t, "end"))))
	})
}

func FuzzAddTable(f *testing.F) {
	f.Add([]byte("# c\n[[release]]\nversion = '1'\n\n[install]\n"))
	f.Fuzz(func(t *testing.T, text []byte) { checkOnlyAdds(t, text) })
}
