package driver

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/mpiport/mpiport/facts"
	"github.com/mpiport/mpiport/internal/base/usage"
	"github.com/mpiport/mpiport/internal/command/scaffold"
	"github.com/mpiport/mpiport/internal/config/catalog"
)

// NewPlatform asks for a platform file that describes a probed node.
type NewPlatform struct {
	Name string
	// Site is the directory whose platforms/ receives the file.
	Site string
	// Extends replaces the generic platform of the node's architecture. It is also what an emulator emulates.
	Extends   string
	FactsFile string
	On        On
}

// NewPlatform writes the file, and returns its path. It replaces nothing.
func (d *Driver) NewPlatform(ctx context.Context, req NewPlatform) (string, error) {
	name := strings.ToLower(req.Name)
	if err := catalog.CheckName(name); err != nil {
		return "", err
	}
	if d.Catalog.Taken(name) {
		return "", usage.Errorf("%q already names a platform; choose another name", name)
	}
	var (
		measured facts.Report
		err      error
	)
	if req.FactsFile != "" {
		measured, err = readFacts(req.FactsFile)
	} else {
		measured, err = d.Probe(ctx, Probe{Platform: req.Extends, On: req.On})
	}
	if err != nil {
		return "", err
	}
	shared, err := d.sharedFacts(measured, "of the probe")
	if err != nil {
		return "", err
	}
	if len(shared["arch"]) == 0 {
		return "", usage.Errorf(`%s does not say the node's architecture; add "arch" to its facts`, req.FactsFile)
	}
	draft := scaffold.Platform{Facts: shared, Node: measured.Nodes[0]}
	if req.Extends != "" {
		parent, err := d.platform(req.Extends)
		if err != nil {
			return "", err
		}
		if err := checkArch(parent, shared, "of the probe"); err != nil {
			return "", err
		}
		draft.Extends = parent.Name
	} else if generic, err := d.Catalog.Generic(shared["arch"][0]); err == nil {
		draft.Extends = generic.Name
	}
	text, err := draft.TOML()
	if err != nil {
		return "", err
	}
	path := filepath.Join(req.Site, "platforms", name+".toml")
	return path, writeNew(path, text)
}

func writeNew(path string, text []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if errors.Is(err, fs.ErrExist) {
		return usage.Errorf("%s is already there; choose another name, or move it away", path)
	}
	if err != nil {
		return err
	}
	_, err = f.Write(text)
	return errors.Join(err, f.Close())
}
