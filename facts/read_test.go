package facts

import (
	"encoding/binary"
	"encoding/json"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"unicode/utf16"

	"pgregory.net/rapid"
)

func readText(t *testing.T, text string) (Report, error) {
	t.Helper()
	file := filepath.Join(t.TempDir(), "facts.json")
	if err := os.WriteFile(file, []byte(text), 0o644); err != nil {
		t.Fatal(err)
	}
	return Read(file)
}

func asUTF16(text string, order binary.ByteOrder) string {
	data, _ := binary.Append(nil, order, utf16.Encode([]rune("\ufeff"+text)))
	return string(data)
}

func TestAHandWrittenFileReadsHoweverItIsSaved(t *testing.T) {
	data, err := os.ReadFile("testdata/minimal.json")
	if err != nil {
		t.Fatal(err)
	}
	clean := string(data)
	crlf := strings.ReplaceAll(clean, "\n", "\r\n")
	want := Flat{"arch": {"aarch64"}, "counter.usable": {"true"}, "cma.access": {"opt-in"}, "verbs.usable": {"true"}}
	for name, text := range map[string]string{
		"clean": clean, "BOM": "\ufeff" + clean, "CRLF": crlf,
		"UTF-16LE": asUTF16(crlf, binary.LittleEndian), "UTF-16BE": asUTF16(crlf, binary.BigEndian),
		"a later key": strings.Replace(clean, `"arch"`, `"gpus": [{"x": 1}], "arch"`, 1),
	} {
		report, err := readText(t, text)
		if err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		f := report.Nodes[0].Facts
		if !reflect.DeepEqual(f.Flat(), want) || f.Verbs.Devices[0].MaxQP != 1048560 || report.Schema != 1 {
			t.Errorf("%s: got %v", name, f.Flat())
		}
	}
}

func TestMistakesAreNamedWithTheirLine(t *testing.T) {
	within := func(facts string) string { return "{\"nodes\": [{\"facts\": {\n\n" + facts + "\n}}]}" }
	for text, want := range map[string]string{
		"":                                     "facts.json: the file is empty",
		"n01: ok\n":                            "facts.json:1: not valid JSON",
		`{"nodes": []}`:                        "it has no nodes",
		`{"arch": "aarch64"}`:                  "it has no nodes",
		`[]`:                                   "the file must be an object",
		`{"nodes": 3, "schema": 2}`:            "schema 2, and this program reads up to 1",
		`{"nodes": [{"cma": {}}]}`:             `"cma" belongs inside`,
		within("") + "\n{}":                    ":5: not valid JSON",
		within(`"cma": {"access": "yes"}`):     `:3: cma.access cannot be "yes"; write one of: open, opt-in, denied, absent`,
		within(`"cma": {"acess": "open"}`):     `:3: unknown key "cma.acess"; did you mean "cma.access"?`,
		within(`"CMA": {"access": "yes"}`):     `did you mean "cma"?`,
		within(`"cma.access": "open"`):         `:3: unknown key "cma.access"; nest it`,
		within(`"arch": "a", "arch": "b"`):     `:3: the key "arch" stands twice`,
		within(`"page_size": "4096"`):          `:3: page_size must be a whole number`,
		within(`"page_size": -1`):              `:3: page_size must be a whole number of 0 or more`,
		within(`"word_bits": 48`):              `:3: word_bits cannot be 48`,
		within(`"counter": {"usable": "yes"}`): `:3: counter.usable must be true or false`,
		within(`"verbs": {"devices": {}}`):     `:3: verbs.devices must be a list`,
	} {
		if _, err := readText(t, text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s\nwant %q, got: %v", text, want, err)
		}
	}
}

func TestEndlessInputIsRefused(t *testing.T) {
	if _, err := Read("/dev/zero"); err == nil || !strings.Contains(err.Error(), "64 MiB at most") {
		t.Fatal(err)
	}
}

func TestWhatIsWrittenReadsBack(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := rapid.OneOf(rapid.String(), rapid.StringMatching(`[/"\\a]{0,6}`))
		want := Node{Name: text.Draw(t, "name"), Facts: Facts{
			Counter: &Counter{Usable: rapid.Ptr(rapid.Bool(), true).Draw(t, "usable"), Error: text.Draw(t, "error")},
			CMA:     &CMA{YamaScope: rapid.Ptr(rapid.IntRange(0, 3), true).Draw(t, "scope")},
			Limits:  &Limits{Memlock: &Limit{Soft: rapid.Int64Min(Unlimited).Draw(t, "soft")}},
		}}
		data, _ := json.Marshal(Report{Nodes: []Node{want}})
		got, err := parse(blankComments(data))
		if err != nil || got.Nodes[0].Name != want.Name || !reflect.DeepEqual(got.Nodes[0].Facts, want.Facts) {
			t.Fatalf("%s: %+v, %v", data, got, err)
		}
	})
}

func FuzzParse(f *testing.F) {
	sample, _ := os.ReadFile("testdata/minimal.json")
	f.Add(sample)
	f.Fuzz(func(t *testing.T, data []byte) {
		report, err := parse(blankComments(toUTF8(data)))
		if err != nil {
			return
		}
		again, _ := json.Marshal(report)
		if _, err := parse(again); err != nil {
			t.Fatalf("%s: %v", again, err)
		}
	})
}
