package debian

import (
	"bytes"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestTheBuiltInKeysAreDebians(t *testing.T) {
	keys, err := readKeys(releaseKeys)
	var got []string
	for _, key := range keys {
		got = append(got, fmt.Sprintf("%X", key.PrimaryKey.Fingerprint))
	}
	if want := []string{"4D64FEC119C2029067D6E791F8D2585B8783D481", "41587F7DB8C774BCCF131416762F67A0B2C39DE4"}; !slices.Equal(got, want) {
		t.Errorf("got %v, %v", got, err)
	}
}

func TestAClosureHoldsWhatIsReachableAndNoMore(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		const count = 8
		var text strings.Builder
		depends := map[string][]string{}
		for i := range count {
			name := fmt.Sprint("p", i)
			depends[name] = rapid.SliceOfN(rapid.StringMatching(`p[0-7]`), 0, 3).Draw(t, name)
			fmt.Fprintf(&text, "Package: %s\nDepends: %s\n\n", name, strings.Join(depends[name], " (>= 1:2),\n "))
		}
		want := map[string]bool{"p0": true}
		for range count {
			for _, name := range slices.Collect(maps.Keys(want)) {
				for _, needed := range depends[name] {
					want[needed] = true
				}
			}
		}
		got, err := parseIndex(text.String()).closure([]string{"p0"}, func(string) bool { return true })
		if err != nil || len(got) != len(want) || slices.ContainsFunc(got, func(p entry) bool { return !want[p.name] }) {
			t.Fatalf("got %v, %v; want %v", got, err, want)
		}
	})
}

func FuzzIndex(f *testing.F) {
	f.Add("Package: a\nDepends: b (>= 1) | c:any,\n d\n\nPackage: b\nProvides: d\n")
	f.Add(" x\n:\n\n\nPackage: a\nDepends: |,(")
	f.Fuzz(func(t *testing.T, text string) {
		x := parseIndex(text)
		if picked, _ := x.closure([]string{"a"}, func(string) bool { return true }); len(picked) > len(x.packages) {
			t.Errorf("%d of %d packages", len(picked), len(x.packages))
		}
	})
}

func FuzzDataMember(f *testing.F) {
	f.Add(fmt.Appendf(nil, "!<arch>\n%-48s%-10d`\nx\n%-48s%-10d`\nab", "control", 1, "data.tar", 2))
	f.Add(fmt.Appendf(nil, "!<arch>\n%-48s%-10d`\n", "control", -60))
	f.Fuzz(func(t *testing.T, deb []byte) {
		if _, err := dataMember(bytes.NewReader(deb)); err == nil && !bytes.Contains(deb, []byte("data.tar")) {
			t.Error("found a member that is not there")
		}
	})
}
