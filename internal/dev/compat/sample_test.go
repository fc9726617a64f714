package compat

import (
	"bytes"
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

// A sample is the release's JSON, in which a value that is not promised has given way to its type, such as "<string>".
// A list of such values has any length but zero, and is written ["<each>", ELEMENT].
const each = "<each>"

// A field is named by its key, or as PARENT.KEY.
var (
	// unpromised are prose, times, measurements and the names of this machine.
	unpromised = strings.Fields(`why because cause confirm remedy reason reasons description about change notes arithmetic
		unproven title error summary built_because choices.from settings.compile checks.what checks.source listings.for replaced
		failed_step.status failed_step.lines log rerun cells.steps
		seconds started figures latency_us speeds confidence_interval items.bytes
		facts nodes.name host hosts ranks.cpus carrier system mpiport`)
	// ofMachine have other fields or lengths on another machine.
	ofMachine = strings.Fields(`nodes.findings facts.cma facts.counter facts.cpu facts.hostname facts.limits facts.shm
		facts.unknown facts.verbs counters links no_binfmt`)
)

// holds NAME [-only=FIELD,...] [-vary=FIELD,...] [-opaque=FIELD,...] [-exact]
// The options count when recording, and -only also narrows a check. -exact is for output that comes from stored files, prose and all.
func holds(ts *testscript.TestScript, _ bool, args []string) {
	var got, want any
	ts.Check(json.Unmarshal([]byte(ts.ReadFile("stdout")), &got))
	file := filepath.Join(ts.Getenv("RELEASED"), "json", args[0]+".json")
	m, err := parseMask(args[1:])
	ts.Check(err)
	if *record {
		var text bytes.Buffer
		encoder := json.NewEncoder(&text)
		encoder.SetEscapeHTML(false)
		encoder.SetIndent("", "\t")
		ts.Check(encoder.Encode(m.apply(got, "", false)))
		ts.Check(writeFile(file, text.Bytes()))
	}
	text, err := os.ReadFile(file)
	ts.Check(err)
	ts.Check(json.Unmarshal(text, &want))
	want = mask{only: m.only}.apply(want, "", false)
	if found := differences("", want, got); len(found) > 0 {
		ts.Fatalf("the output breaks the release's %s.json:\n%s", args[0], strings.Join(found, "\n"))
	}
}

// mask makes a sample of an output.
type mask struct {
	// only, unless empty, names the fields to keep.
	only []string
	// vary names the fields whose values may change, and opaque those whose inner fields depend on the machine too.
	vary, opaque []string
}

func parseMask(args []string) (mask, error) {
	var m mask
	flags := flag.NewFlagSet("holds", flag.ContinueOnError)
	for name, list := range map[string]*[]string{"only": &m.only, "vary": &m.vary, "opaque": &m.opaque} {
		flags.Func(name, "", func(fields string) error { *list = strings.Split(fields, ","); return nil })
	}
	exact := flags.Bool("exact", false, "")
	err := flags.Parse(args)
	if !*exact {
		m.vary, m.opaque = append(m.vary, unpromised...), append(m.opaque, ofMachine...)
	}
	return m, err
}

func (m mask) apply(value any, parent string, varies bool) any {
	switch value := value.(type) {
	case map[string]any:
		kept := map[string]any{}
		for key, field := range value {
			among := func(names []string) bool {
				return slices.Contains(names, key) || slices.Contains(names, parent+"."+key)
			}
			switch {
			case len(m.only) > 0 && !among(m.only):
			case among(m.opaque):
				kept[key] = typeOf(field)
			default:
				kept[key] = m.apply(field, key, varies || among(m.vary))
			}
		}
		return kept
	case []any:
		kept := []any{}
		for _, element := range value {
			kept = append(kept, m.apply(element, parent, varies))
		}
		if varies && len(kept) > 0 {
			return []any{each, common(kept)}
		}
		return kept
	}
	if varies {
		return typeOf(value)
	}
	return value
}

// common is the first element, less the fields that some others lack.
func common(elements []any) any {
	if first, isObject := elements[0].(map[string]any); isObject {
		maps.DeleteFunc(first, func(key string, field any) bool {
			return slices.ContainsFunc(elements, func(other any) bool { return fmt.Sprint(other.(map[string]any)[key]) != fmt.Sprint(field) })
		})
	}
	return elements[0]
}

func typeOf(value any) string {
	switch value.(type) {
	case map[string]any:
		return "<object>"
	case []any:
		return "<list>"
	case string:
		return "<string>"
	case float64:
		return "<number>"
	case bool:
		return "<boolean>"
	}
	return "<null>"
}

// differences lists where got lacks what the sample has. It may have more fields.
func differences(path string, want, got any) (found []string) {
	if text, _ := want.(string); text == typeOf(got) {
		return nil
	}
	switch want := want.(type) {
	case map[string]any:
		if got, is := got.(map[string]any); is {
			for _, key := range slices.Sorted(maps.Keys(want)) {
				if field, has := got[key]; has {
					found = append(found, differences(path+"."+key, want[key], field)...)
				} else {
					found = append(found, path+"."+key+" is missing")
				}
			}
			return found
		}
	case []any:
		got, is := got.([]any)
		if len(want) == 2 && want[0] == each && len(got) > 0 {
			want = slices.Repeat(want[1:], len(got))
		}
		if is && len(got) == len(want) {
			for i := range want {
				found = append(found, differences(fmt.Sprintf("%s[%d]", path, i), want[i], got[i])...)
			}
			return found
		}
	default:
		if want == got {
			return nil
		}
	}
	return []string{fmt.Sprintf("%s is %.1000s, and was %.1000s", path, fmt.Sprintf("%#v", got), fmt.Sprintf("%#v", want))}
}

func TestDifferences(t *testing.T) {
	const sample = `{"name": "a", "why": "<string>", "flags": ["x"], "none": [], "steps": ["<each>", {"seconds": "<number>"}]}`
	const output = `{"name": "a", "why": "any", "flags": ["x"], "none": [], "steps": [{"seconds": 1}, {"seconds": 2}], "new": 1}`
	for _, c := range []struct{ from, to, broken string }{
		{"", "", ""},
		{`"any"`, `"other"`, ""},
		{`"a"`, `"b"`, ".name"},
		{`"name"`, `"title"`, ".name"},
		{`"any"`, `3`, ".why"},
		{`["x"]`, `["x", "y"]`, ".flags"},
		{`[]`, `null`, ".none"},
		{`2}`, `"2s"}`, ".steps[1].seconds"},
		{`[{"seconds": 1}, {"seconds": 2}]`, `[]`, ".steps"},
	} {
		var want, got any
		for text, value := range map[string]*any{sample: &want, strings.Replace(output, c.from, c.to, 1): &got} {
			if err := json.Unmarshal([]byte(text), value); err != nil {
				t.Fatal(err)
			}
		}
		found := strings.Join(differences("", want, got), "\n")
		if path, _, _ := strings.Cut(found, " "); path != c.broken {
			t.Errorf("with %s for %s: got %q, want a difference at %q", c.to, c.from, found, c.broken)
		}
	}
}
