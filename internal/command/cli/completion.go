package cli

import (
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/mpiport/mpiport/internal/config/catalog"
	"github.com/mpiport/mpiport/internal/config/nodespec"
	"github.com/mpiport/mpiport/internal/config/recipe"
	"github.com/mpiport/mpiport/internal/pipeline/workspace"
	"github.com/mpiport/mpiport/internal/result"
)

// names lists the words that may stand where typed does.
type names func(c *catalog.Catalog, typed string) []cobra.Completion

// complete teaches the shell the arguments and flags of a command and those under it, by their names in the help.
func (a *App) complete(cmd *cobra.Command) {
	for placeholder, list := range map[string]names{"PLATFORM": platformNames, "STACK": stackNames} {
		if offer := a.offer(list); strings.Contains(cmd.Use, placeholder) {
			cmd.ValidArgsFunction = func(cmd *cobra.Command, args []string, typed string) ([]cobra.Completion, cobra.ShellCompDirective) {
				if len(args) > 0 && !strings.Contains(cmd.Use, placeholder+"...") {
					return nil, cobra.ShellCompDirectiveNoFileComp
				}
				return offer(cmd, args, typed)
			}
		}
	}
	byFlag := map[string]names{
		"platform": platformNames, "against": platformNames, "extends": platformNames, "stack": stackNames, "build-library": libraryNames,
		"with": optionNames, "without": optionNames, "test": fixed(result.TestNames()), "on": fixed(nodespec.Kinds()),
		"without-patch": func(c *catalog.Catalog, _ string) []cobra.Completion { return c.PatchNames() },
	}
	cmd.Flags().VisitAll(func(f *pflag.Flag) {
		list := byFlag[f.Name]
		if closed, is := f.Value.(*Choice); is {
			list = fixed(closed.Valid)
		}
		if list != nil {
			_ = cmd.RegisterFlagCompletionFunc(f.Name, a.offer(list)) // it fails only for a flag that has one
		}
	})
	for _, below := range cmd.Commands() {
		a.complete(below)
	}
}

func (a *App) offer(list names) cobra.CompletionFunc {
	return func(_ *cobra.Command, _ []string, typed string) (offered []cobra.Completion, _ cobra.ShellCompDirective) {
		w, err := workspace.Open(a.Sites(), io.Discard)
		if err != nil {
			return nil, cobra.ShellCompDirectiveError
		}
		earlier := typed[:strings.LastIndex(typed, ",")+1]
		for _, name := range list(w.Catalog, typed[len(earlier):]) {
			if strings.HasPrefix(earlier+name, typed) {
				offered = append(offered, earlier+name)
			}
		}
		return offered, cobra.ShellCompDirectiveNoFileComp
	}
}

func fixed(words []string) names {
	return func(*catalog.Catalog, string) []cobra.Completion { return words }
}

func platformNames(c *catalog.Catalog, _ string) []cobra.Completion {
	all := []cobra.Completion{cobra.CompletionWithDesc(catalog.Native, "This machine's generic platform")}
	for _, p := range c.Platforms() {
		for _, name := range append([]string{p.Name}, p.Aliases...) {
			all = append(all, cobra.CompletionWithDesc(name, p.Description))
		}
	}
	return all
}

func stackNames(c *catalog.Catalog, typed string) []cobra.Completion {
	return recipeNames(c.Recipes(), typed)
}

func libraryNames(c *catalog.Catalog, typed string) []cobra.Completion {
	return recipeNames(c.Libraries(), typed)
}

func recipeNames(recipes []*recipe.Recipe, typed string) (all []cobra.Completion) {
	for _, r := range recipes {
		if !strings.Contains(typed, "@") {
			all = append(all, cobra.CompletionWithDesc(r.Name, r.Title))
			continue
		}
		for _, release := range r.Releases {
			all = append(all, r.Name+"@"+release.Version.String())
		}
	}
	return all
}

func optionNames(c *catalog.Catalog, _ string) (all []cobra.Completion) {
	for _, r := range c.Recipes() {
		all = append(all, r.OptionNames()...)
	}
	return slices.Compact(slices.Sorted(slices.Values(all)))
}
