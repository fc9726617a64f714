package verbs

import (
	"context"
	"encoding/json"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/mpiport/mpiport/facts"
	"github.com/mpiport/mpiport/internal/dev/testenv"
	"github.com/mpiport/mpiport/probes/internal/kernelfs"
	"github.com/mpiport/mpiport/probes/internal/kernelfs/fakeroot"
)

const (
	stateFile  = deviceClass + "/fake0/ports/1/state"
	uverbsFile = uverbsClass + "/uverbs0/ibdev"
	deviceFile = "dev/infiniband/uverbs0"
)

// adapter is a healthy node, but for the changes. An empty change removes a file.
func adapter(t *testing.T, changes map[string]string) kernelfs.Root {
	files := map[string]string{
		stateFile: "4: ACTIVE\n", uverbsFile: "fake0\n", deviceFile: "x",
		deviceClass + "/fake0/ports/1/link_layer": "InfiniBand\n", deviceClass + "/fake0/fw_ver": "16.35\n",
	}
	maps.Copy(files, changes)
	maps.DeleteFunc(files, func(_, text string) bool { return text == "" })
	return fakeroot.New(t, files)
}

func compile(t *testing.T, compiler string, args ...string) string {
	t.Helper()
	output := filepath.Join(t.TempDir(), "output")
	if out, err := exec.Command(testenv.Need(t, compiler), append(args, "-o", output)...).CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	return output
}

func want(ctx context.Context, t *testing.T, probe Probe, status facts.VerbsStatus, parts ...string) {
	t.Helper()
	verbs, err := probe.Measure(ctx)
	text, _ := json.Marshal(verbs)
	if err != nil || verbs.Status != status {
		t.Fatalf("want %s, got %s, %v", status, text, err)
	}
	for _, part := range parts {
		if absent, ok := strings.CutPrefix(part, "!"); strings.Contains(string(text), absent) == ok {
			t.Errorf("want %s in %s", part, text)
		}
	}
}

func TestLayoutsMatchTheRealHeader(t *testing.T) {
	if _, err := os.Stat("/usr/include/infiniband/verbs.h"); err != nil {
		testenv.Lacks(t, "libibverbs-dev is not installed")
	}
	for _, compiler := range []string{"gcc", "aarch64-linux-gnu-gcc", "i686-linux-gnu-gcc"} {
		t.Run(compiler, func(t *testing.T) { compile(t, compiler, "-c", "-idirafter", "/usr/include", "testdata/abi.c") })
	}
}

func TestTheChildTellsFaultsApart(t *testing.T) {
	child, err := os.ReadFile(compile(t, "gcc", "-Wall", "-Wextra", "-Werror", "child/child.c", "-ldl"))
	if err != nil {
		t.Fatal(err)
	}
	library := compile(t, "gcc", "-shared", "-fPIC", "-w", "testdata/fake.c")
	with := func(fault string, changes map[string]string, stress int) Probe {
		t.Setenv("FAULT", fault)
		return Probe{Root: adapter(t, changes), Child: child, Library: library, Stress: stress, StressTime: time.Hour}
	}
	ctx := t.Context()
	want(ctx, t, with("", nil, 0), facts.VerbsOK, `"via":"libibverbs"`, `"firmware":"16.35"`, `"link_layer":"InfiniBand"`, "!chatter", "!stress",
		`"max_qp":128,"max_qp_wr":64,"max_sge":30,"max_cqe":512,"srq":false,"xrc":true`, `"qp_created":true`, `"memory_registered":true`)
	want(ctx, t, with("", nil, 50), facts.VerbsOK, `"created":50,"stopped_by":"request"`)
	want(ctx, t, with("", nil, 500), facts.VerbsOK, `"requested":500,"created":100,"stopped_by":"adapter"`, "cannot allocate memory")
	want(ctx, t, with("register", nil, 0), facts.VerbsOK, `"memory_registered":false`)
	want(ctx, t, with("qp", nil, 0), facts.QPFailed, `"qp_created":false`)
	want(ctx, t, with("open", nil, 0), facts.OpenFailed, "invalid argument")
	want(ctx, t, with("provider", nil, 0), facts.NoProvider)
	want(ctx, t, with("provider", map[string]string{deviceFile: ""}, 0), facts.NoPermission, deviceFile)
	want(ctx, t, with("provider", map[string]string{uverbsFile: ""}, 0), facts.NoDriver)
	want(ctx, t, with("", map[string]string{stateFile: "2: INIT"}, 0), facts.PortDown, "port 1 is init")
	want(ctx, t, with("crash", nil, 0), facts.VerbsUnknown, `"max_qp":128`, "exit status 9", "!qp_created")
	want(ctx, t, Probe{Root: adapter(t, nil), Child: child, Library: "/no/such.so"}, facts.NoProvider, "/no/such.so")

	if os.Geteuid() == 0 {
		private := with("", nil, 0)
		for mode, part := range map[os.FileMode]string{0o600: "root_only", 0o666: "!root_only"} {
			if err := os.Chmod(private.Root.Path(deviceFile), mode); err != nil {
				t.Fatal(err)
			}
			want(ctx, t, private, facts.VerbsOK, part)
		}
	}

	hanging := with("hang", nil, 0)
	ctx, cancel := context.WithTimeout(ctx, 100*time.Millisecond)
	defer cancel()
	want(ctx, t, hanging, facts.VerbsUnknown, `"state":"active"`, "!qp_created")
}

func TestEachTypeOfQueuePairIsTried(t *testing.T) {
	child, err := os.ReadFile(compile(t, "gcc", "child/child.c", "-ldl"))
	if err != nil {
		t.Fatal(err)
	}
	efa := compile(t, "gcc", "-shared", "-fPIC", "-w", "-Wl,-soname,libefa.so.1", "testdata/fake.c")
	mlx5 := compile(t, "gcc", "-shared", "-fPIC", "-w", "-Wl,-soname,libmlx5.so.1", "testdata/fake.c")
	with := func(library, fault, nodeType string) Probe {
		t.Setenv("FAULT", fault)
		root := adapter(t, map[string]string{deviceClass + "/fake0/node_type": nodeType})
		return Probe{Root: root, Child: child, Library: library, Stress: 5, StressTime: time.Hour}
	}
	ctx := t.Context()
	want(ctx, t, with(efa, "efa", "7: unspecified\n"), facts.VerbsOK, `"qp_types":["ud","srd"]`, `"transport":"unspecified"`, `"created":5`, "!error")
	want(ctx, t, with(mlx5, "mlx5", "1: CA\n"), facts.VerbsOK, `"qp_types":["rc","uc","ud","dc"]`, `"transport":"infiniband"`)
	want(ctx, t, with(mlx5, "iwarp", "4: RNIC\n"), facts.VerbsOK, `"qp_types":["rc"]`, `"transport":"iwarp"`, "!note")
	want(ctx, t, with(efa, "ud-only", ""), facts.VerbsOK, `"qp_types":["ud"]`, "!transport")
	want(ctx, t, with(efa, "raw-only", ""), facts.QPFailed, `"qp_types":[]`, "not supported")
	want(ctx, t, with(efa, "memlock", ""), facts.QPFailed, "!qp_types", "cannot allocate memory")
	want(ctx, t, with(efa, "full", ""), facts.QPFailed, "!qp_types", "invalid argument")
	want(ctx, t, with(efa, "crash-on-uc", ""), facts.VerbsOK, "!qp_types", "exit status 9")
}

func TestWithoutTheChild(t *testing.T) {
	bin := t.TempDir()
	t.Setenv("PATH", bin)
	probe := Probe{Root: adapter(t, nil)}
	want(t.Context(), t, probe, facts.VerbsUnknown, "no verbs child, and ibv_devinfo is not installed")

	const devinfo = `#!/bin/sh
printf 'hca_id:\tfake0\n\tmax_qp:\t\t1048560\n\tmax_qp_wr:\t1048576\n\tdevice_cap_flags:\t0x01223c76\n\t\tMEM_WINDOW\n'
printf '\tmax_sge:\t32\n\tmax_sge_rd:\t31\n\tmax_cqe:\t32767\n\tmax_srq:\t917503\n\tmax_sge:\t1\n'
`
	if err := os.WriteFile(filepath.Join(bin, "ibv_devinfo"), []byte(devinfo), 0o755); err != nil {
		t.Fatal(err)
	}
	for _, probe.Child = range [][]byte{nil, []byte("a program for another machine")} {
		want(t.Context(), t, probe, facts.VerbsOK, `"via":"ibv_devinfo"`, "verbs child", "!qp_created",
			`"max_qp":1048560,"max_qp_wr":1048576,"max_sge":32,"max_cqe":32767,"srq":true,"xrc":false`)
	}
}

func TestNoAdapterDiffersFromNoDriverAndFromNoSysfs(t *testing.T) {
	node := func(class string) Probe {
		return Probe{Root: fakeroot.New(t, map[string]string{"sys/class/net/lo": "", pciDevices + "/0000:3b:00.0/class": class})}
	}
	want(t.Context(), t, node("0x020000\n"), facts.NoAdapter, `"devices":[]`)
	want(t.Context(), t, node("0x020700\n"), facts.NoDriver, "0000:3b:00.0")
	want(t.Context(), t, Probe{Root: fakeroot.New(t, nil)}, facts.VerbsUnknown)
}

func FuzzParsers(f *testing.F) {
	f.Add("device a\nlimits 1 2 3 4 0 1\nerror ibv_reg_mr 12\nqp rc 95\nqp ud 0\ntried\nstress 2 1 adapter 22\ndone\n")
	f.Add("hca_id:\ta\n\tmax_qp:\t1\n")
	f.Add("\x06\x00\x02\x00a\x00\x00\x00\x04\x00\x0f\x00")
	f.Fuzz(func(t *testing.T, text string) {
		parseSummary([]byte(text))
		for _, device := range append(parseRecords(text, "ended").devices, parseDevinfo(text)...) {
			if rank(device.Status) < 0 {
				t.Fatalf("no status: %+v", device)
			}
		}
	})
}
