package faults

import (
	"context"
	"flag"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/mpiport/mpiport/internal/base/process"
	"github.com/mpiport/mpiport/internal/dev/testenv"
)

var (
	all   = flag.Bool("all", false, "run the trigger of every fault")
	stack = flag.String("stack", "mpich", "the suffix of Debian's mpicc and mpiexec")
)

func loaded(t *testing.T, globs ...string) (faults []fault) {
	t.Helper()
	chapters, err := load(globs)
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range chapters {
		faults = append(faults, c.Faults...)
	}
	return faults
}

func built(t *testing.T) layer {
	t.Helper()
	testenv.Need(t, "mpicc."+*stack)
	l, err := buildLayer(t.Context(), *stack, t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	return l
}

func planted(t *testing.T, l layer, name string) planting {
	t.Helper()
	p, err := l.plant(name)
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func TestEachFaultIsListedPlantedAndTriggeredOnce(t *testing.T) {
	var listed []string
	for _, f := range loaded(t) {
		listed = append(listed, f.Name)
		if f.Description == "" || f.Ranks < 1 || f.Ranks > 5 || !regexp.MustCompile(`^[\w-]+/[\w-]+#\d+$`).MatchString(f.Report) {
			t.Errorf("%+v is incomplete", f)
		}
	}
	slices.Sort(listed)
	for dir, macro := range map[string]string{"layer": "FAULT", "triggers": "TRIGGER"} {
		var found []string
		files, _ := filepath.Glob(dir + "/*.c")
		for _, file := range files {
			text, err := os.ReadFile(file)
			if err != nil {
				t.Fatal(err)
			}
			for _, use := range regexp.MustCompile(macro+`\((\w+)`).FindAllStringSubmatch(string(text), -1) {
				found = append(found, use[1])
			}
		}
		if slices.Sort(found); !slices.Equal(found, listed) {
			t.Errorf("%s has %v\nfaults.toml has %v", dir, found, listed)
		}
	}
}

func TestAGlobThatMatchesNothingIsAnError(t *testing.T) {
	if _, err := load([]string{"io", "nothing*"}); err == nil {
		t.Error("it was accepted")
	}
}

func TestTheLayerLeavesOtherProgramsAlone(t *testing.T) {
	p := planted(t, built(t), "wtick_zero")
	env := p.env.With(map[string]string{"LD_BIND_NOW": "1"})
	maps, err := process.Command{Args: []string{"cat", "/proc/self/maps"}, Env: env}.CombinedOutput(t.Context())
	if err != nil || !strings.Contains(maps, "libfaults.so") || strings.Contains(maps, "libmpi") || p.loaded() {
		t.Errorf("%v, loaded: %v\n%s", err, p.loaded(), maps)
	}
}

func TestTriggers(t *testing.T) {
	l, program := built(t), filepath.Join(t.TempDir(), "trigger")
	sources, _ := filepath.Glob("triggers/*.c")
	compile := slices.Concat([]string{"mpicc." + *stack, "-pthread", "-rdynamic", "-o", program}, sources)
	if err := (process.Command{Args: compile}).Run(t.Context()); err != nil {
		t.Fatal(err)
	}
	run := func(t *testing.T, f fault, p planting) (string, error) {
		ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
		defer cancel()
		env := p.env.With(map[string]string{
			"UCX_TLS": "self,sm", "OMPI_MCA_btl": "self,vader", "OMPI_MCA_rmaps_base_oversubscribe": "1",
			"OMPI_ALLOW_RUN_AS_ROOT": "1", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
		})
		args := []string{"mpiexec." + *stack, "-n", strconv.Itoa(f.Ranks), program, f.Name}
		return process.Command{Args: args, Dir: t.TempDir(), Env: env, Group: true}.CombinedOutput(ctx)
	}
	globs := []string{"send_odd_address", "struct_unpadded", "scan_order", "file_size_31_bits"}
	if *all {
		globs = nil
	}
	for _, f := range loaded(t, globs...) {
		t.Run(f.Name, func(t *testing.T) {
			sound, faulty := planted(t, l, ""), planted(t, l, f.Name)
			if out, err := run(t, f, sound); err != nil || !sound.loaded() || sound.reached() {
				t.Fatalf("without the fault: %v, loaded: %v\n%s", err, sound.loaded(), out)
			}
			if out, err := run(t, f, faulty); !process.Exited(err) || !faulty.reached() {
				t.Errorf("with the fault: %v, reached: %v\n%s", err, faulty.reached(), out)
			}
		})
	}
}
