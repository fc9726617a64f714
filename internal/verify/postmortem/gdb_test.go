package postmortem

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

const crashUnderHandler = `[New LWP 7]
Program terminated with signal SIGSEGV, Segmentation fault.
#0  0x00007f01 in raise () from /lib/libc.so.6
#0  0x00007f01 in raise () from /lib/libc.so.6
#1  0x00007f02 in handler (signo=..., info=info@entry=...) at debug/debug.c:10
#2  <signal handler called>
#3  copy<int, (mode)1> (to=..., count=<optimized out>) at my dir/copy.h:3
#4  0x00007f04 in ?? () from /opt/lib/libmpi.so.12
#5  0x00005505 in main ()
` + allThreads + `
#0  0x00007f09 in poll () from /lib/libc.so.6
`

func TestTraceStartsAtTheFault(t *testing.T) {
	got := parseTrace([]byte(crashUnderHandler))
	if want := []string{"copy<int, (mode)1> at my dir/copy.h:3", "?? in libmpi.so.12", "main"}; got.signal != "SIGSEGV" || !slices.Equal(got.frames, want) {
		t.Errorf("got %s at %q, want %q", got.signal, got.frames, want)
	}
}

func TestFramesReadBack(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var text string
		var want []string
		for i, name := range rapid.SliceOfN(rapid.StringMatching(`[A-Za-z_][\w:]{0,9}`), 1, 20).Draw(t, "names") {
			arguments := rapid.SampledFrom([]string{"", "a=...", "a=a@entry=..., b=..."}).Draw(t, "arguments")
			text += fmt.Sprintf("#%-2d 0x%016x in %s (%s) at f.c:%d\n", i, rapid.Uint64().Draw(t, "address"), name, arguments, i)
			want = append(want, fmt.Sprintf("%s at f.c:%d", name, i))
		}
		if got := parseTrace([]byte(text)).frames; !slices.Equal(got, want) {
			t.Fatalf("got %q from:\n%s", got, text)
		}
	})
}

func FuzzCoreAndTrace(f *testing.F) {
	f.Add([]byte(crashUnderHandler))
	f.Add([]byte("\x7fELF\x01\x02\x01" + strings.Repeat("\x00", 9) + "\x00\x04\x00\x04\x00\x00\x00\x01" + strings.Repeat("\x00", 28)))
	f.Fuzz(func(t *testing.T, data []byte) {
		if frames := strings.Join(parseTrace(data).frames, ""); strings.ContainsAny(frames, "\x1b\n\x00") {
			t.Errorf("%q is not printable", frames)
		}
		path := filepath.Join(t.TempDir(), "core")
		check(t, os.WriteFile(path, data, 0o600))
		if c, err := readCore(path); err == nil && c.program == "" {
			t.Error("a core without a program passes")
		}
	})
}
