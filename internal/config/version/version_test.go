package version

import (
	"cmp"
	"testing"

	"pgregory.net/rapid"
)

func mustParse(t interface{ Fatal(...any) }, text string) Version {
	v, err := Parse(text)
	if err != nil {
		t.Fatal(err)
	}
	return v
}

func TestOrder(t *testing.T) {
	ordered := []string{"1.5", "1.6rc1", "1.6", "2.2", "2.3a", "2.3b", "2.3rc1", "2.3rc2", "2.3", "2.3.7", "2.3.7-1", "5.0.0a", "5.0.0rc12", "5", "5.0.7", "5.0.10"}
	for i, a := range ordered {
		for j, b := range ordered {
			if got := Compare(mustParse(t, a), mustParse(t, b)); got != cmp.Compare(i, j) {
				t.Errorf("Compare(%s, %s) = %d", a, b, got)
			}
		}
	}
}

func TestRange(t *testing.T) {
	for _, c := range []struct {
		text, version string
		want          bool
	}{
		{"<2.3a", "2.2", true}, {"<2.3a", "2.3a", false}, {">=4.0, <5", "4.1.4", true}, {">=4.0, <5", "5.0.0", false},
		{"4.1.4", "4.1.4", true}, {"4.1", "4.1.4", false}, {"!= 4", "4.0", false}, {"> 4", "v4.0.1", true},
		{"4.1.4 or 5.0.7", "5.0.7", true}, {"4.1.4 or 5.0.7", "4.1.8", false}, {"<4 or >=5, <6", "3.4", true}, {"<4 or >=5, <6", "6", false},
	} {
		r, err := ParseRange(c.text)
		if err != nil || r.Contains(mustParse(t, c.version)) != c.want {
			t.Errorf("%q contains %s: want %v (%v)", c.text, c.version, c.want, err)
		}
	}
	for _, bad := range []string{"", "=>4", "4.x", "<4,", "4-", "4 or ", "~4.1", "99999999999"} {
		if _, err := ParseRange(bad); err == nil {
			t.Errorf("%q was accepted", bad)
		}
	}
}

func TestOrderIsTotal(t *testing.T) {
	names := rapid.StringMatching(`[0-2](\.[0-2]){0,2}((a|b|rc)[12]?|-[12])?`)
	rapid.Check(t, func(t *rapid.T) {
		a, b, c := mustParse(t, names.Draw(t, "a")), mustParse(t, names.Draw(t, "b")), mustParse(t, names.Draw(t, "c"))
		if Compare(a, b) != -Compare(b, a) || (Compare(a, b) <= 0 && Compare(b, c) <= 0 && Compare(a, c) > 0) {
			t.Fatalf("%s, %s and %s are not in one order", a, b, c)
		}
	})
}

func FuzzParse(f *testing.F) {
	f.Add("2.3.7-1")
	f.Add("V1.6RC1")
	f.Fuzz(func(t *testing.T, text string) {
		if v, err := Parse(text); err == nil && Compare(v, mustParse(t, v.String())) != 0 {
			t.Errorf("%q does not survive printing", text)
		}
	})
}
