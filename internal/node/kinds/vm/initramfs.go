package vm

import (
	_ "embed"
	"fmt"
	"path"
	"strings"
)

const (
	// hostname is the guest's name, which resolves to its address.
	hostname = "vm"
	// probePath is where the guest has Config.Probe.
	probePath = "/mpiport/mpiprobe"

	// address is from the block that is reserved for documentation.
	address  = "192.0.2.1"
	userName = "mpi"
	userHome = "/home/" + userName
	// libraryDir holds all of the guest's libraries, wherever their sysroot had them.
	libraryDir = "/lib"
)

//go:embed init.sh
var initScript []byte

var (
	// baseLibraries are opened by name or by the probe's verbs child, so no ELF header here leads to them.
	baseLibraries = []string{"libc.so.6", "libdl.so.2", "libgcc_s.so.1", "libnss_files.so.2", "libibverbs.so.1"}
	verbsPrograms = []string{"rdma", "ibv_devinfo", "ibv_devices", "ibv_rc_pingpong"}
)

const rxeProvider = "libibverbs/librxe-rdmav*.so"

// rootFiles gathers the guest's root file system.
type rootFiles struct {
	*archive
	from sysroots
	// libraries holds the names of those in libraryDir.
	libraries map[string]bool
}

// makeRoot holds only what a boot needs. Provide adds each directory's libraries later.
func makeRoot(config Config, from sysroots, modules []module) (*rootFiles, error) {
	root := &rootFiles{newArchive(), from, map[string]bool{}}
	root.addSkeleton()
	for i, module := range modules {
		root.program(fmt.Sprintf("/mpiport/modules/%02d-%s.ko", i, module.name), module.code)
	}
	if err := root.copy(probePath, config.Probe); err != nil {
		return nil, err
	}
	if err := root.addLoader(config.Loader); err != nil {
		return nil, err
	}
	if err := root.addLibraries(baseLibraries); err != nil {
		return nil, err
	}
	if err := root.addPrograms("busybox"); err != nil {
		return nil, err
	}
	if config.Settings.SoftRoCE {
		return root, root.addVerbs()
	}
	return root, nil
}

func (r *rootFiles) addSkeleton() {
	for _, name := range []string{"/bin", libraryDir, "/dev", "/proc", "/sys", "/tmp", "/var/tmp", userHome, shareDir} {
		r.directory(name)
	}
	// Each distribution's loader searches some of these.
	for _, name := range []string{"/lib64", "/usr/lib", "/usr/lib64"} {
		r.link(name, libraryDir)
	}
	for _, name := range []string{"/sbin", "/usr/bin", "/usr/sbin"} {
		r.link(name, "/bin")
	}
	r.program("/init", initScript)
	r.text("/etc/passwd", "root:x:0:0::/:/bin/sh\n"+userName+":x:1000:1000::"+userHome+":/bin/sh\n")
	r.text("/etc/group", "root:x:0:\n"+userName+":x:1000:\n")
	r.text("/etc/hosts", "127.0.0.1 localhost\n::1 localhost\n"+address+" "+hostname+"\n")
	r.text("/etc/nsswitch.conf", "passwd: files\ngroup: files\nhosts: files\n")
	r.directory("/etc/libibverbs.d")
}

// addLoader puts the loader beside the C library that it belongs to, and links to it from loader.
func (r *rootFiles) addLoader(loader string) error {
	if loader == "" {
		libc, _ := r.from.library("libc.so.6")
		loader = libc.loader
	}
	name := path.Base(loader)
	if err := r.addLibraries([]string{name}); err != nil {
		return err
	}
	if !r.libraries[name] {
		return fmt.Errorf("no C library and loader %s for %s in %s", loader, r.from.abi.machine, strings.Join(r.from.roots, ", "))
	}
	if !r.paths[path.Dir(loader)] {
		r.link(loader, path.Join(libraryDir, name))
	}
	return nil
}

func (r *rootFiles) addLibraries(names []string) error {
	has := func(name, _ string) bool { return r.libraries[name] }
	for name, source := range r.from.closure([]object{{needs: names}}, has) {
		r.libraries[name] = true
		if err := r.copy(path.Join(libraryDir, name), source); err != nil {
			return err
		}
	}
	return nil
}

func (r *rootFiles) addObject(name string, found object) error {
	if err := r.copy(name, found.path); err != nil {
		return err
	}
	return r.addLibraries(found.needs)
}

func (r *rootFiles) addPrograms(names ...string) error {
	for _, name := range names {
		program, ok := r.from.program(name)
		if !ok {
			return fmt.Errorf("no %s for %s in %s", name, r.from.abi.machine, strings.Join(r.from.roots, ", "))
		}
		if err := r.addObject("/bin/"+name, program); err != nil {
			return err
		}
	}
	return nil
}

// addVerbs adds the provider to libraryDir, where libibverbs looks after its own directory.
func (r *rootFiles) addVerbs() error {
	provider, ok := r.from.library(rxeProvider)
	if !ok {
		return fmt.Errorf("no %s in %s", rxeProvider, strings.Join(r.from.roots, ", "))
	}
	r.text("/etc/libibverbs.d/rxe.driver", "driver rxe\n")
	if err := r.addObject(path.Join(libraryDir, path.Base(provider.path)), provider); err != nil {
		return err
	}
	return r.addPrograms(verbsPrograms...)
}
