package textfile

import (
	"errors"
	"strings"
	"testing"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"
)

func TestEveryWayOfSavingReadsAlike(t *testing.T) {
	encodings := []encoding.Encoding{
		unicode.UTF8, unicode.UTF8BOM, unicode.UTF16(unicode.LittleEndian, unicode.UseBOM), unicode.UTF16(unicode.BigEndian, unicode.UseBOM),
	}
	rapid.Check(t, func(t *rapid.T) {
		want := rapid.StringMatching(`[a-z é漢😀\n]+`).Draw(t, "text")
		text := strings.ReplaceAll(want, "\n", rapid.SampledFrom([]string{"\n", "\r\n", "\r"}).Draw(t, "line end"))
		saved, _ := rapid.SampledFrom(encodings).Draw(t, "encoding").NewEncoder().String(text)
		if got, err := Read(strings.NewReader(saved), int64(len(saved))); got != want || err != nil {
			t.Fatalf("%q reads as %q, %v", saved, got, err)
		}
		if again := EncodeLike([]byte(saved), Decode([]byte(saved))); string(again) != saved {
			t.Fatalf("%q is written back as %q", saved, again)
		}
		if _, err := Read(strings.NewReader(saved), int64(len(saved))-1); !errors.Is(err, ErrTooLarge) {
			t.Fatalf("one byte past the limit: %v", err)
		}
	})
}

func TestBytesThatAreNotUTF8AreKept(t *testing.T) {
	if got := string(Decode([]byte("caf\xe9\r\n"))); got != "caf\xe9\r\n" {
		t.Errorf("got %q", got)
	}
	if got := string(EncodeLike([]byte("\ufeff"), []byte("caf\xe9"))); got != "\ufeffcaf\xe9" {
		t.Errorf("written back as %q", got)
	}
}
