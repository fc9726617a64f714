package compat

import (
	"archive/tar"
	"bytes"
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strconv"
	"strings"
	"testing"
	"time"

	"al.essio.dev/pkg/shellescape"
	"github.com/rogpeppe/go-internal/testscript"
	"github.com/rogpeppe/go-internal/txtar"
	"golang.org/x/sys/unix"

	"github.com/mpiport/mpiport/internal/dev/githubtest"
	"github.com/mpiport/mpiport/internal/dev/testenv"
)

// root is the same on every machine, since install names and build keys hash the paths,
// sizes and times of the compiler and the build tools.
const root = "/tmp/mpiport-compat"

var (
	record = flag.Bool("record", false, "write the samples in testdata/released; needs MPIPORT_TEST_MPIPORT")

	fixedTime = time.Date(2020, 1, 1, 0, 0, 0, 0, time.UTC)
	// utilities enter no key. They and tools.txtar are all that is on a script's PATH.
	utilities = strings.Fields("cat chmod cp env grep gzip head ln ls mkdir mv readlink rm sed sleep tar touch uname dirname basename")
)

// TestScripts adds these to testscript's commands and conditions:
//
//	exits STATUS PROGRAM ARG...   run a program, which must end with that status
//	holds NAME [OPTION...]        the last standard output holds the JSON sample NAME
//	store NAME PATH...            keep files that the release wrote
//	restore NAME                  put them in place of the home
//	await FILE                    wait until a file exists
//	[record]                      the release is writing the samples
func TestScripts(t *testing.T) {
	if runtime.GOARCH != "amd64" {
		testenv.Lacks(t, "the samples are of an x86_64 build host")
	}
	if *record && (override("mpiport") == "" || override("mpiprobe") == "") {
		t.Fatal("samples come from the release: set MPIPORT_TEST_MPIPORT and MPIPORT_TEST_MPIPROBE")
	}
	for _, name := range []string{"gcc", "make", "mpicc.mpich", "mpiexec.mpich", "aarch64-linux-gnu-gcc"} {
		testenv.Need(t, name)
	}
	released, err := filepath.Abs(filepath.Join("testdata", "released"))
	if err != nil {
		t.Fatal(err)
	}
	path := filepath.Dir(program(t, "mpiport"))
	takeRoot(t)
	path += ":" + writeTools(t)
	gitHub := githubtest.New(t, map[string]githubtest.Repository{"makers/stub": {Tags: []string{"v1.0", "v1.4", "v1.5", "v2.0rc1"}}})
	testscript.Run(t, testscript.Params{
		Dir:         filepath.Join("testdata", "scripts"),
		WorkdirRoot: root,
		Setup: func(env *testscript.Env) error {
			env.Setenv("PATH", path)
			env.Setenv("RELEASED", released)
			env.Setenv("USER", "tester")
			env.Setenv("GITHUB_API_URL", gitHub.URL)
			env.Setenv("MPIPORT_SOURCES", "mirror")
			for _, name := range []string{"home", "site", "mirror"} {
				env.Setenv("MPIPORT_"+strings.ToUpper(name), filepath.Join(env.WorkDir, name))
			}
			return errors.Join(extract(filepath.Join(released, "site.txtar"), env.WorkDir), writeMirror(filepath.Join(env.WorkDir, "mirror")))
		},
		Condition: func(name string) (bool, error) {
			if name != "record" {
				return false, fmt.Errorf("unknown condition %q", name)
			}
			return *record, nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"exits": exits, "holds": holds, "store": store, "restore": restore, "await": await,
		},
	})
}

// takeRoot waits for any other run of these tests, and empties root.
func takeRoot(t *testing.T) {
	t.Helper()
	// O_CREAT is refused on another user's file in /tmp.
	lock, err := os.Open(root + ".lock")
	if errors.Is(err, fs.ErrNotExist) {
		lock, err = os.OpenFile(root+".lock", os.O_CREATE, 0o644)
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { lock.Close() })
	if err := unix.Flock(int(lock.Fd()), unix.LOCK_EX); err != nil {
		t.Fatal(err)
	}
	if err := errors.Join(os.RemoveAll(root), os.Mkdir(root, 0o700)); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { os.RemoveAll(root) })
}

// writeTools returns the part of PATH that holds the stand-ins and the utilities.
func writeTools(t *testing.T) string {
	t.Helper()
	dir := filepath.Join(root, "utilities")
	onHost := "#!/bin/sh\nPATH=" + shellescape.Quote(os.Getenv("PATH")) + "\nexec \"$@\"\n"
	errs := []error{extract(filepath.Join("testdata", "tools.txtar"), root), writeFile(filepath.Join(dir, "on-host"), []byte(onHost))}
	for _, name := range utilities {
		errs = append(errs, os.Symlink(testenv.Need(t, name), filepath.Join(dir, name)))
	}
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
	return filepath.Join(root, "bin") + ":" + dir
}

// writeMirror packs the releases of the stack stub. They are not compressed, so that their checksums hold for any Go.
func writeMirror(dir string) error {
	source, err := txtar.ParseFile(filepath.Join("testdata", "stub.txtar"))
	if err != nil {
		return err
	}
	var errs []error
	for _, version := range []string{"1.0", "1.1", "1.2", "1.3", "1.4", "1.5"} {
		var tarball bytes.Buffer
		archive := tar.NewWriter(&tarball)
		for _, file := range source.Files {
			data := bytes.ReplaceAll(file.Data, []byte("@VERSION@"), []byte(version))
			header := &tar.Header{Name: "stub-" + version + "/" + file.Name, Size: int64(len(data)), Mode: int64(modeOf(data)), ModTime: fixedTime, Format: tar.FormatUSTAR}
			errs = append(errs, archive.WriteHeader(header))
			_, err := archive.Write(data)
			errs = append(errs, err)
		}
		errs = append(errs, archive.Close())
		errs = append(errs, writeFile(filepath.Join(dir, "stub-"+version+".tar"), tarball.Bytes()))
	}
	return errors.Join(errs...)
}

func exits(ts *testscript.TestScript, _ bool, args []string) {
	status := 0
	err := ts.Exec(args[1], args[2:]...)
	if exit, is := errors.AsType[*exec.ExitError](err); is {
		status, err = exit.ExitCode(), nil
	}
	ts.Check(err)
	if strconv.Itoa(status) != args[0] {
		ts.Fatalf("exit status %d, and the release's is %s", status, args[0])
	}
}

func await(ts *testscript.TestScript, _ bool, args []string) {
	for deadline := time.Now().Add(2 * time.Minute); time.Now().Before(deadline); time.Sleep(20 * time.Millisecond) {
		if _, err := os.Stat(ts.MkAbs(args[0])); err == nil {
			return
		}
	}
	ts.Fatalf("%s did not appear", args[0])
}

func storedFile(ts *testscript.TestScript, name string) string {
	return filepath.Join(ts.Getenv("RELEASED"), "files", name+".txtar")
}

// store leaves out locks, and replaces this machine's name and kernel.
func store(ts *testscript.TestScript, _ bool, args []string) {
	archive := &txtar.Archive{Comment: []byte("Written by e3ca1ff.\n")}
	work := os.DirFS(ts.Getenv("WORK"))
	for _, pattern := range args[1:] {
		tops, _ := fs.Glob(work, pattern)
		if len(tops) == 0 {
			ts.Fatalf("nothing matches %s", pattern)
		}
		for _, top := range tops {
			ts.Check(fs.WalkDir(work, top, func(name string, entry fs.DirEntry, err error) error {
				if err != nil || entry.IsDir() || strings.HasSuffix(name, ".lock") {
					return err
				}
				data, err := fs.ReadFile(work, name)
				archive.Files = append(archive.Files, txtar.File{Name: name, Data: anonymous(data)})
				return err
			}))
		}
	}
	ts.Check(writeFile(storedFile(ts, args[0]), txtar.Format(archive)))
}

func anonymous(data []byte) []byte {
	var uname unix.Utsname
	_ = unix.Uname(&uname)
	host, kernel := unix.ByteSliceToString(uname.Nodename[:]), unix.ByteSliceToString(uname.Release[:])
	data = regexp.MustCompile(`\b`+regexp.QuoteMeta(host)+`\b`).ReplaceAllLiteral(data, []byte("node1"))
	return bytes.ReplaceAll(data, []byte(kernel), []byte("6.1.0"))
}

func restore(ts *testscript.TestScript, _ bool, args []string) {
	ts.Check(os.RemoveAll(ts.MkAbs("home")))
	ts.Check(extract(storedFile(ts, args[0]), ts.Getenv("WORK")))
}

func extract(file, dir string) error {
	archive, err := txtar.ParseFile(file)
	if err != nil {
		return err
	}
	var errs []error
	for _, f := range archive.Files {
		path := filepath.Join(dir, f.Name)
		errs = append(errs, writeFile(path, f.Data), os.Chtimes(path, fixedTime, fixedTime))
	}
	return errors.Join(errs...)
}

func writeFile(path string, data []byte) error {
	return errors.Join(os.MkdirAll(filepath.Dir(path), 0o777), os.WriteFile(path, data, modeOf(data)))
}

func modeOf(data []byte) fs.FileMode {
	if bytes.HasPrefix(data, []byte("#!")) {
		return 0o755
	}
	return 0o644
}
