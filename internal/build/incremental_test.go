package build

import (
	"context"
	"debug/elf"
	"flag"
	"fmt"
	"io/fs"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/mpiport/mpiport/internal/base/fsutil"
	"github.com/mpiport/mpiport/internal/install"
)

var (
	firstSeed = flag.Uint64("seed", 1, "the first seed of the random edits")
	seeds     = flag.Uint64("seeds", 2, "how many sequences of random edits to try")
)

// editSession edits everything that a build depends on.
type editSession struct {
	*fixture
	random  *rand.Rand
	patches []string
	cflag   int
}

// edits are the changes that a session can make. Each takes a number that no earlier one had.
var edits = map[string]func(*editSession, int){
	"source": func(p *editSession, n int) {
		name := []string{"one", "two"}[p.random.IntN(2)]
		p.replaceLine(name, name+".c", "int "+name+"(void) { return 1 + SHARED; }", fmt.Sprintf("int %s(void) { return %d + SHARED; }", name, n))
	},
	"header": func(p *editSession, n int) {
		p.replaceLine("shared", "shared.h", "#define SHARED 0", fmt.Sprint("#define SHARED ", 100*n))
	},
	"header that configure reads": func(p *editSession, n int) {
		p.replaceLine("word", "word.h", "#define WORD 8", fmt.Sprint("#define WORD ", -n))
	},
	"header that hides another": func(p *editSession, n int) {
		p.setPatch("hide", fmt.Sprintf("--- /dev/null\n+++ b/first/shared.h\n@@ -0,0 +1 @@\n+#define SHARED %d\n", 1000*n))
	},
	"configure script": func(p *editSession, n int) { p.appendLevel("level", n) },
	"patch order": func(p *editSession, n int) {
		if !slices.Contains(p.patches, "level") || !slices.Contains(p.patches, "other-level") {
			p.appendLevel("level", n)
			p.appendLevel("other-level", -n)
			p.compare()
		}
		slices.Reverse(p.patches)
	},
	"patch removed": func(p *editSession, _ int) {
		if len(p.patches) > 0 {
			i := p.random.IntN(len(p.patches))
			p.patches = slices.Delete(p.patches, i, i+1)
		}
	},
	"flag": func(p *editSession, _ int) { p.cflag = 1 - p.cflag },
	"compiler": func(p *editSession, n int) {
		p.write("cc", fmt.Sprintf("#!/bin/sh\nexec gcc -UFLAG -DFLAG=%d \"$@\"\n", n))
	},
	"sysroot": func(p *editSession, n int) {
		p.write("sysroot/usr/local/include/tiny-extra.h", fmt.Sprintf("#define EXTRA %d\n", n))
	},
	"tree removed": func(p *editSession, _ int) { p.check(os.RemoveAll(p.builder.Home.Scratch)) },
	"kill":         (*editSession).killInMidRebuild,
}

func (p *editSession) setPatch(name, diff string) {
	p.write("site/patches/"+name, "Why: A test.\n\n"+diff)
	if !slices.Contains(p.patches, name) {
		p.patches = append(p.patches, name)
	}
}

func (p *editSession) replaceLine(name, file, old, now string) {
	p.setPatch(name, fmt.Sprintf("--- a/%s\n+++ b/%[1]s\n@@ -1,3 +1,3 @@\n /* begin */\n-%s\n+%s\n /* end */\n", file, old, now))
}

// appendLevel makes patches that apply in either order, with the last one winning.
func (p *editSession) appendLevel(name string, level int) {
	p.setPatch(name, fmt.Sprintf("--- a/configure\n+++ b/configure\n@@ -40,2 +40,4 @@\n \n+level=%d\n+\n # Results.\n", level))
}

func (p *editSession) killInMidRebuild(n int) {
	p.replaceLine("one", "one.c", "int one(void) { return 1 + SHARED; }", fmt.Sprintf("int one(void) { return %d + SHARED; }", n))
	p.save()
	p.write("prefix.hold", "")
	ctx, kill := context.WithCancel(p.Context())
	partial := filepath.Join(p.builder.Home.Scratch, TreeName(p.plan(), p.slot), "objects", "one.o")
	go func() {
		for ctx.Err() == nil {
			if text, _ := os.ReadFile(partial); string(text) == "partial\n" {
				kill()
			}
			time.Sleep(5 * time.Millisecond)
		}
	}()
	if err := p.try(ctx, &p.builder, p.slot); ctx.Err() == nil {
		p.Fatalf("the build ended before it was killed: %v", err)
	}
	kill()
	p.useJobs(2) // the killed make took its tokens with it
	p.check(os.Remove(p.path("prefix.hold")))
}

func (p *editSession) save() {
	text := fmt.Sprintf("toolchain = { cc = %q, sysroot = %q }\n[[cflags]]\nflags = ['-O%d']\nwhy = 'A test.'\n", p.path("cc"), p.path("sysroot"), p.cflag)
	for _, name := range p.patches {
		text += fmt.Sprintf("[[stack.tiny.patch]]\nfile = %q\n", name)
	}
	p.setPlatform(text)
}

// compare builds incrementally and cleanly, and requires the same result.
func (p *editSession) compare() {
	p.Helper()
	p.save()
	p.build()
	clean := &Builder{Home: p.builder.Home, Fetcher: p.builder.Fetcher, Jobs: p.builder.Jobs, Clean: true}
	slot := install.Slot{Prefix: p.path("xiferp")}
	p.check(p.try(p.Context(), clean, slot))
	if got, want := p.info(p.slot.Prefix), p.info(slot.Prefix); got != want {
		p.Fatalf("the incremental build says %q, and the clean one %q", got, want)
	}
	got, want := p.contents(p.slot.Prefix), p.contents(slot.Prefix)
	if !maps.Equal(got, want) {
		p.Fatalf("the incremental build holds\n%q\nand the clean one\n%q", got, want)
	}
}

// contents is each file's text, or its code.
func (f *fixture) contents(prefix string) map[string]string {
	files := map[string]string{}
	f.check(fsutil.Walk(prefix, func(rel string, _ fs.DirEntry) error {
		binary, err := elf.Open(filepath.Join(prefix, rel))
		if err == nil {
			defer binary.Close()
			code, err := binary.Section(".text").Data()
			files[rel] = string(code)
			return err
		}
		if rel != install.ManifestName {
			files[rel] = f.read(filepath.Join(prefix, rel))
		}
		return nil
	}))
	return files
}

func TestRandomEditsGiveWhatACleanBuildDoes(t *testing.T) {
	for seed := *firstSeed; seed < *firstSeed+*seeds; seed++ {
		t.Run(fmt.Sprint("seed", seed), func(t *testing.T) {
			t.Parallel()
			p := &editSession{fixture: newFixture(t, nil, 2), random: rand.New(rand.NewPCG(seed, 0))}
			p.write("cc", "#!/bin/sh\nexec gcc \"$@\"\n")
			// This machine's headers and libraries, with a /usr/local of our own.
			p.check(os.MkdirAll(p.path("sysroot/usr/local/include"), 0o777))
			for _, dir := range []string{"lib", "lib64", "usr/lib", "usr/lib64", "usr/include"} {
				p.check(os.Symlink("/"+dir, p.path("sysroot/"+dir)))
			}
			p.compare()

			// Every move once, and the commonest again, in an order that the seed picks.
			moves := append(slices.Sorted(maps.Keys(edits)), "source", "source", "patch removed", "patch removed")
			p.random.Shuffle(len(moves), func(i, j int) { moves[i], moves[j] = moves[j], moves[i] })
			for i, move := range moves {
				t.Log(move)
				edits[move](p, i+2)
				p.compare()
			}
		})
	}
}
