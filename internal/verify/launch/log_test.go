package launch

import (
	"io"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestLinesDoNotDependOnHowOutputIsCut(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		lines := rapid.SliceOf(rapid.StringMatching(`[a-z ]{1,9}`)).Draw(t, "lines")
		output := []byte(strings.Join(lines, rapid.SampledFrom([]string{"\n", "\r\n"}).Draw(t, "newline")))
		var got []string
		w := &lineWriter{log: io.Discard, each: func(_ int, line string) { got = append(got, line) }}
		for piece := range slices.Chunk(output, rapid.IntRange(1, 20).Draw(t, "piece")) {
			_, _ = w.Write(piece)
		}
		w.flush()
		if !slices.Equal(got, lines) {
			t.Fatalf("got %q", got)
		}
	})
}
