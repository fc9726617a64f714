package recipe

import (
	"io/fs"
	"testing"
	"testing/fstest"
)

func TestACheckReadsItsFileHoweverItWasSaved(t *testing.T) {
	for _, saved := range []string{"a\nb", "\ufeffa\r\nb", "a\rb", "\xff\xfea\x00\n\x00b\x00"} {
		r := Recipe{Folders: []fs.FS{fstest.MapFS{"timer.c": {Data: []byte(saved)}}}}
		c := Check{Subject: "timer", File: "timer.c"}
		c.Why = "A test."
		if err := r.finishCheck(&c, []string{"ticks()"}, ""); err != nil || c.Code != "a\nb\n" {
			t.Errorf("%q reads as %q, %v", saved, c.Code, err)
		}
	}
}
