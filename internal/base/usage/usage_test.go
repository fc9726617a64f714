package usage

import (
	"fmt"
	"strings"
	"testing"
)

func TestUnknownOffersOnlyANameThatIsNear(t *testing.T) {
	valid := []string{"mpich", "openmpi", "upc", "io", "4.0.2", "denied", "why", "mvapich2/aarch64-barriers.patch"}
	for name, want := range map[string]string{
		"mpcih": "mpich", "OpenMIP": "openmpi", "4.0.3": "4.0.2", "deny": "denied", "wyh": "why", "ucp": "upc", "barriers": valid[7],
		"banana": "", "foo": "", "x": "", "": "", "9.9": "", "lam": "", "a-name-that-is-like-none": "",
	} {
		message := Unknown("stack", name, valid)
		if want == "" && strings.Contains(message, "did you mean") || want != "" && !strings.Contains(message, fmt.Sprintf("did you mean %q?", want)) {
			t.Errorf("%q should offer %q: %s", name, want, message)
		}
	}
}

func TestUnknownListsTheChoicesWhenItOffersNone(t *testing.T) {
	var many []string
	for i := range 200 {
		many = append(many, fmt.Sprintf("name%03d", i))
	}
	for want, valid := range map[string][]string{
		`unknown stack "banana" (valid: mpich)`: {"mpich"}, "name029)": many[:30], "name039 and 160 more)": many,
	} {
		if message := Unknown("stack", "banana", valid); !strings.HasSuffix(message, want) {
			t.Errorf("got %s; want it to end in %s", message, want)
		}
	}
}
