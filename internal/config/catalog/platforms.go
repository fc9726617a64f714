package catalog

import (
	"io/fs"
	"maps"
	"slices"
	"strings"

	"github.com/mpiport/mpiport/internal/base/architecture"
	"github.com/mpiport/mpiport/internal/base/tomlfile"
	"github.com/mpiport/mpiport/internal/base/usage"
	"github.com/mpiport/mpiport/internal/config/platform"
)

// Native is the name that stands for the generic platform of this machine.
const Native = "native"

// fold makes x86-64, x86_64 and X86_64 one name.
func fold(name string) string { return strings.ReplaceAll(strings.ToLower(name), "_", "-") }

// Architectures reads the table of architectures from every layer.
func (c *Catalog) Architectures() (*architecture.Table, error) {
	docs, err := allDocuments(c.layers, architecture.Dir)
	if err != nil {
		return nil, err
	}
	return architecture.Load(docs)
}

func (c *Catalog) loadPlatforms() error {
	table, err := c.Architectures()
	if err != nil {
		return err
	}
	files, err := documents(c.layers, "platforms")
	if err != nil {
		return err
	}
	names := slices.Sorted(maps.Keys(files))
	// own holds what each platform's own files say, without what it inherits.
	own := map[string]*platform.Platform{}
	for _, name := range names {
		own[name] = &platform.Platform{Name: name}
		if err := decodeAll(files[name], own[name]); err != nil {
			return err
		}
	}
	if err := c.indexNames(own); err != nil {
		return err
	}
	c.platforms = map[string]*platform.Platform{}
	for _, name := range names {
		ancestry, err := c.ancestry(own, name)
		if err != nil {
			return err
		}
		var docs []*tomlfile.Document
		for _, ancestor := range slices.Backward(ancestry) {
			docs = append(docs, files[ancestor]...)
		}
		p := &platform.Platform{Name: name}
		if err := decodeAll(docs, p); err != nil {
			return err
		}
		p.Identity = own[name].Identity
		if err := p.Finish(c.recipes, table); err != nil {
			return err
		}
		c.platforms[name] = p
	}
	return nil
}

func (c *Catalog) indexNames(own map[string]*platform.Platform) error {
	c.names = map[string]string{}
	names := slices.Sorted(maps.Keys(own))
	for _, name := range names {
		for _, alias := range own[name].Aliases {
			if other, taken := c.names[fold(alias)]; taken && other != name {
				return own[name].Pos.Key("aliases").Errorf("alias %q is also given at %s; remove one, or reset that platform's aliases in a site file of its name",
					alias, own[other].Pos.Key("aliases"))
			}
			c.names[fold(alias)] = name
		}
	}
	// A name beats an alias, but a platform that a later release ships does not take a site's alias from it.
	for _, name := range names {
		if holder, taken := c.names[fold(name)]; !taken || !c.isShipped(name) || c.isShipped(holder) {
			c.names[fold(name)] = name
		}
	}
	return nil
}

func (c *Catalog) isShipped(platform string) bool {
	_, err := fs.Stat(c.layers[0].files, "platforms/"+platform+".toml")
	return err == nil
}

// ancestry lists a platform and then its ancestors.
func (c *Catalog) ancestry(own map[string]*platform.Platform, name string) ([]string, error) {
	ancestry := []string{name}
	for p := own[name]; p.Extends != ""; {
		parent, known := c.names[fold(p.Extends)]
		if own[p.Extends] != nil {
			parent = p.Extends
		}
		if !known {
			return nil, p.Pos.Key("extends").Errorf("%s", usage.Unknown("platform", p.Extends, slices.Collect(maps.Keys(own))))
		}
		if slices.Contains(ancestry, parent) {
			return nil, p.Pos.Key("extends").Errorf("extends makes a cycle: %s; remove one of these links", strings.Join(append(ancestry, parent), " -> "))
		}
		ancestry, p = append(ancestry, parent), own[parent]
	}
	return ancestry, nil
}

// Platforms lists the platforms that can be built for, by name.
func (c *Catalog) Platforms() []*platform.Platform {
	all := slices.SortedFunc(maps.Values(c.platforms), func(a, b *platform.Platform) int { return strings.Compare(a.Name, b.Name) })
	return slices.DeleteFunc(all, func(p *platform.Platform) bool { return p.Abstract })
}

// Platform finds a platform by a name or an alias. hostArch decides what Native means.
func (c *Catalog) Platform(name, hostArch string) (*platform.Platform, error) {
	if p := c.platforms[c.names[fold(name)]]; p != nil && !p.Abstract {
		return p, nil
	}
	if fold(name) == Native {
		return c.Generic(hostArch)
	}
	valid := []string{Native}
	for _, p := range c.Platforms() {
		valid = append(append(valid, p.Name), p.Aliases...)
	}
	return nil, usage.Errorf("%s", usage.Unknown("platform", name, valid))
}

// Generic finds the generic platform of an architecture. One with this machine's C library comes first.
func (c *Catalog) Generic(arch string) (*platform.Platform, error) {
	return c.GenericWith(arch, architecture.LibcOfThisMachine())
}

// GenericWith finds the generic platform of an architecture: one with that C library if there is any, and a site's first.
func (c *Catalog) GenericWith(arch, libc string) (*platform.Platform, error) {
	generic := slices.DeleteFunc(c.Platforms(), func(p *platform.Platform) bool { return !p.Generic || p.Arch != arch })
	if alike := slices.DeleteFunc(slices.Clone(generic), func(p *platform.Platform) bool { return p.Libc() != libc }); len(alike) > 0 {
		generic = alike
	}
	if len(generic) > 0 {
		return generic[max(0, slices.IndexFunc(generic, func(p *platform.Platform) bool { return !c.isShipped(p.Name) }))], nil
	}
	return nil, usage.Errorf("no platform is the generic one for %s; write one with mpiport platform new, and set generic = true in it", arch)
}

// Taken reports whether a name already means a platform.
func (c *Catalog) Taken(name string) bool { return c.names[fold(name)] != "" || fold(name) == Native }
