package vm

import (
	"bytes"
	"context"
	"debug/elf"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

var (
	baseModules = []string{"virtio_pci", "virtio_console", "9pnet_virtio", "9p", "dummy"}
	// rdma_rxe asks the crypto layer for CRC-32 by name, so no symbol leads to it.
	verbsModules = []string{"crc32_generic", "rdma_rxe", "rdma_ucm"}
)

type module struct {
	name string
	code []byte
}

// loadOrder returns the wanted modules under dir, each after those that it
// needs. One that is not there is taken to be built in. It reads the modules
// themselves, as an unpacked kernel package has no modules.dep.
func loadOrder(ctx context.Context, dir string, wanted []string) ([]module, error) {
	if dir == "" {
		return nil, nil
	}
	unloaded, err := indexModules(dir)
	if err != nil {
		return nil, err
	}
	var order []module
	var add func(names []string) error
	add = func(names []string) error {
		for _, name := range names {
			name = moduleName(name)
			path, ok := unloaded[name]
			if !ok {
				continue
			}
			delete(unloaded, name)
			code, needs, err := readModule(ctx, path)
			if err != nil {
				return fmt.Errorf("kernel module %s: %w", path, err)
			}
			if err := add(needs); err != nil {
				return err
			}
			order = append(order, module{name, code})
		}
		return nil
	}
	if err := add(wanted); err != nil {
		return nil, err
	}
	return order, nil
}

func moduleName(name string) string { return strings.ReplaceAll(name, "-", "_") }

func indexModules(dir string) (map[string]string, error) {
	paths := map[string]string{}
	// The slash makes the walk follow dir if it is a link.
	err := filepath.WalkDir(dir+"/", func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		name, packing, ok := strings.Cut(entry.Name(), ".ko")
		if ok && !entry.IsDir() && (packing == "" || packing == ".xz" || packing == ".zst" || packing == ".gz") {
			paths[moduleName(name)] = path
		}
		return nil
	})
	return paths, err
}

func readModule(ctx context.Context, path string) (code []byte, needs []string, err error) {
	if code, err = os.ReadFile(path); err != nil {
		return nil, nil, err
	}
	if code, err = unpack(ctx, code); err != nil {
		return nil, nil, err
	}
	file, err := elf.NewFile(bytes.NewReader(code))
	if err != nil {
		return nil, nil, err
	}
	section := file.Section(".modinfo")
	if section == nil {
		return code, nil, nil
	}
	info, err := section.Data()
	for field := range strings.SplitSeq(string(info), "\x00") {
		if list, ok := strings.CutPrefix(field, "depends="); ok {
			needs = strings.Split(list, ",")
		}
	}
	return code, needs, err
}
