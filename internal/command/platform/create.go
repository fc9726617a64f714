package platform

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/mpiport/mpiport/facts"
	"github.com/mpiport/mpiport/internal/base/architecture"
	"github.com/mpiport/mpiport/internal/base/usage"
	"github.com/mpiport/mpiport/internal/command/probe"
	"github.com/mpiport/mpiport/internal/config/catalog"
	"github.com/mpiport/mpiport/internal/config/nodespec"
	"github.com/mpiport/mpiport/internal/config/platform"
	"github.com/mpiport/mpiport/internal/pipeline"
	"github.com/mpiport/mpiport/internal/pipeline/testbed"
	"github.com/mpiport/mpiport/internal/pipeline/workspace"
	"github.com/mpiport/mpiport/internal/plan"
)

// request asks for a platform file that describes a probed node, or the machines of a triple.
type request struct {
	Name string
	// Site is the directory whose platforms/ receives the file.
	Site string
	// Extends replaces the generic platform of the node's architecture. It is also what an emulator emulates.
	Extends   string
	Triple    string
	FactsFile string
	On        testbed.On
}

// create writes the file, and returns its path. It replaces nothing.
func create(ctx context.Context, w *workspace.Workspace, req request) (string, error) {
	name := strings.ToLower(req.Name)
	if err := catalog.CheckName(name); err != nil {
		return "", err
	}
	if w.Catalog.Taken(name) {
		return "", usage.Errorf("%q already names a platform; choose another name", name)
	}
	if req.Triple != "" && !triplePattern.MatchString(req.Triple) {
		return "", usage.Errorf("--triple %q is not a triple for Linux, such as arm-linux-gnueabihf; the compiler's -dumpmachine prints it", req.Triple)
	}
	var file draft
	if req.Triple == "" || req.FactsFile != "" || req.On.Spec.Kind != nodespec.Default {
		if err := file.probe(ctx, w, req); err != nil {
			return "", err
		}
	}
	if err := file.describeMachine(ctx, w, req); err != nil {
		return "", err
	}
	if err := file.try(w, name); err != nil {
		return "", err
	}
	text, err := file.TOML()
	if err != nil {
		return "", err
	}
	path := filepath.Join(req.Site, "platforms", name+".toml")
	return path, writeNew(path, text)
}

var triplePattern = regexp.MustCompile(`^\w[\w.]*(-\w[\w.]*)?-linux(-\w+)?$`)

func (p *draft) probe(ctx context.Context, w *workspace.Workspace, req request) (err error) {
	var measured facts.Report
	if req.FactsFile != "" {
		measured, err = workspace.ReadFacts(req.FactsFile)
	} else {
		measured, err = probe.Run(ctx, w, &probe.Request{Platform: req.Extends, On: req.On})
	}
	if err != nil {
		return err
	}
	if p.Facts, err = w.SharedFacts(measured, "of the probe"); err != nil {
		return err
	}
	if len(p.Facts["arch"]) == 0 {
		return usage.Errorf(`%s does not say the node's architecture; add "arch" to its facts`, req.FactsFile)
	}
	p.Node = measured.Nodes[slices.IndexFunc(measured.Nodes, func(n facts.Node) bool { return n.Error == "" })]
	return nil
}

// describeMachine picks the parent, and says what it does not.
func (p *draft) describeMachine(ctx context.Context, w *workspace.Workspace, req request) error {
	table, err := w.Catalog.Architectures()
	if err != nil {
		return err
	}
	if p.Facts != nil {
		p.Facts["arch"] = []string{table.NameOfMachine(p.Facts["arch"][0], p.Node.Facts.ByteOrder)}
	}
	var parent *platform.Platform
	if req.Extends != "" {
		if parent, err = w.Platform(req.Extends); err != nil {
			return err
		}
		if p.Extends = parent.Name; req.Triple == "" {
			return nil
		}
	}
	libc, _, _ := strings.Cut(p.Node.Facts.Libc, " ")
	if p.Machine, err = findMachine(ctx, table, req.Triple, strings.Join(p.Facts["arch"], ""), libc); err != nil {
		return err
	}
	if !p.Machine.Listed && p.Facts != nil {
		p.Machine.Name = p.Facts["arch"][0]
	}
	libc = architecture.ParseTriple(p.Machine.Triple).Libc
	if parent == nil && p.Machine.Listed {
		parent, _ = w.Catalog.GenericWith(p.Machine.Name, libc) // a new architecture has none
	}
	switch {
	case parent == nil:
		p.Generic, p.Triple = true, p.Machine.Triple
	case parent.Arch != p.Machine.Name:
		return usage.Errorf("--triple %s is for %s, and platform %s is %s; leave --extends out", req.Triple, p.Machine.Name, parent.Name, parent.Arch)
	default:
		p.Extends, p.Generic = parent.Name, req.Extends == "" && parent.Libc() != libc
		if parent.Libc() != libc || req.Triple != "" && req.Triple != parent.Triple {
			p.Triple = p.Machine.Triple
		}
	}
	return nil
}

// try loads and plans the draft. Where a stack's default version cannot be built for it, the draft takes the nearest that can.
func (p *draft) try(w *workspace.Workspace, name string) error {
	text, err := p.TOML()
	if err != nil {
		return err
	}
	trial, err := os.MkdirTemp("", "mpiport-platform-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(trial)
	if err := writeNew(filepath.Join(trial, "platforms", name+".toml"), text); err != nil {
		return err
	}
	sites := w.Catalog.Dirs()
	if w.Checkout != "" {
		sites = sites[1:]
	}
	c, err := catalog.LoadFrom(w.Checkout, append(sites, trial))
	if err != nil {
		return err
	}
	loaded, err := c.Platform(name, w.Host.Arch)
	if err != nil {
		return err
	}
	if err := pipeline.CheckArch(loaded, p.Facts, "of the probe"); err != nil || len(loaded.DefaultStacks) == 0 {
		return err
	}
	plans, err := plan.Resolve(c, plan.Request{Platform: loaded, Host: plan.AnyHost(w.Host.Arch)})
	for _, cell := range plans {
		if refusal := cell.Unsupported; refusal != nil && refusal.Nearest != "" {
			p.Versions = append(p.Versions, stackVersion{cell.Recipe.Name, refusal.Nearest, strings.Join(strings.Fields(refusal.Why), " ")})
		}
	}
	return err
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
