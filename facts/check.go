package facts

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"
)

// mistake is an error at a place in the file.
type mistake struct {
	offset  int64
	message string
}

func (m *mistake) Error() string { return m.message }

// checker walks valid JSON beside the Go types, because encoding/json neither
// says where a bad value stands nor minds a repeated or misspelt key. It obeys
// two struct tags: oneof lists the allowed values, and least is the smallest
// allowed number, by default 0.
type checker struct{ *json.Decoder }

func newChecker(text []byte) checker {
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	return checker{decoder}
}

func (c checker) errorf(format string, args ...any) error {
	return &mistake{c.InputOffset(), fmt.Sprintf(format, args...)}
}

func (c checker) value(name string, want reflect.Type, tag reflect.StructTag) error {
	token, err := c.Token()
	if err != nil || token == nil {
		return err
	}
	if want.Kind() == reflect.Pointer {
		want = want.Elem()
	}
	if form, ok := fits(token, want, tag); !ok {
		return c.errorf("%s must be %s, not %s", name, form, quote(token))
	}
	if allowed := tag.Get("oneof"); allowed != "" && !slices.Contains(strings.Split(allowed, ","), fmt.Sprint(token)) {
		return c.errorf("%s cannot be %s; write one of: %s", name, quote(token), strings.ReplaceAll(allowed, ",", ", "))
	}
	switch want.Kind() {
	case reflect.Struct:
		return c.object(name, want)
	case reflect.Slice:
		for c.More() {
			if err := c.value(name+"[]", want.Elem(), ""); err != nil {
				return err
			}
		}
		_, err = c.Token()
	}
	return err
}

// fits reports whether token can start a value of the wanted type, and words that type.
func fits(token json.Token, want reflect.Type, tag reflect.StructTag) (form string, ok bool) {
	number, _ := token.(json.Number)
	switch want.Kind() {
	case reflect.Struct:
		return "an object in { }", token == json.Delim('{')
	case reflect.Slice:
		return "a list in [ ]", token == json.Delim('[')
	case reflect.String:
		_, ok = token.(string)
		return "text in double quotes", ok
	case reflect.Bool:
		_, ok = token.(bool)
		return "true or false", ok
	case reflect.Float64:
		_, err := number.Float64()
		return "a number", err == nil
	}
	least, _ := strconv.ParseInt(tag.Get("least"), 10, 64)
	whole, err := strconv.ParseInt(string(number), 10, want.Bits())
	return fmt.Sprintf("a whole number of %d or more, in plain digits", least), err == nil && whole >= least
}

func quote(token json.Token) string {
	switch token {
	case json.Delim('{'):
		return "an object"
	case json.Delim('['):
		return "a list"
	}
	if text, ok := token.(string); ok {
		return fmt.Sprintf("%.60q", text)
	}
	return fmt.Sprintf("%.60s", fmt.Sprint(token))
}

func (c checker) object(name string, want reflect.Type) error {
	prefix := name + "."
	if want == reflect.TypeFor[Report]() || want == reflect.TypeFor[Node]() || want == reflect.TypeFor[Facts]() {
		prefix = "" // so that a fact has the name that conditions give it
	}
	seen := map[string]bool{}
	for c.More() {
		token, err := c.Token()
		if err != nil {
			return err
		}
		key, _ := token.(string)
		if seen[key] {
			return c.errorf("the key %s stands twice; keep one", quote(prefix+key))
		}
		seen[key] = true
		if err := c.member(prefix, key, want); err != nil {
			return err
		}
	}
	_, err := c.Token()
	return err
}

// member skips a key that a later mpiprobe may have added, but not one
// that looks like a typo.
func (c checker) member(prefix, key string, of reflect.Type) error {
	meant := ""
	for field := range of.Fields() {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		if name == key {
			return c.value(prefix+key, field.Type, field.Tag)
		}
		if resembles(strings.TrimSpace(strings.ToLower(key)), name) {
			meant = cmp.Or(meant, name)
		}
	}
	if outer, inner, dotted := strings.Cut(key, "."); dotted {
		return c.errorf("unknown key %s; nest it, as in %s: {%s: ...}", quote(key), quote(outer), quote(inner))
	}
	if meant != "" {
		return c.errorf("unknown key %s; did you mean %q?", quote(prefix+key), prefix+meant)
	}
	if of == reflect.TypeFor[Node]() && isFact(key) {
		return c.errorf(`%s belongs inside the node's "facts": {...}`, quote(key))
	}
	return c.Decode(new(json.RawMessage))
}

func isFact(key string) bool {
	return slices.ContainsFunc(Definitions(), func(d Definition) bool {
		outer, _, _ := strings.Cut(d.Name, ".")
		return outer == key
	})
}

// resembles allows one letter added, dropped or changed, or two swapped.
func resembles(a, b string) bool {
	for a != "" && b != "" && a[0] == b[0] {
		a, b = a[1:], b[1:]
	}
	for a != "" && b != "" && a[len(a)-1] == b[len(b)-1] {
		a, b = a[:len(a)-1], b[:len(b)-1]
	}
	swapped := len(a) == 2 && len(b) == 2 && a[0] == b[1] && a[1] == b[0]
	return swapped || len(a) <= 1 && len(b) <= 1
}
