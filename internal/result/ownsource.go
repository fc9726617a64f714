package result

import "path/filepath"

// The kinds of choice for a user's own source and patches.
const (
	// ChoiceCheckout is the directory that is built in place of the release's tarball.
	ChoiceCheckout ChoiceKind = "checkout"
	// ChoiceAutogen is a command that is run again for a patch's sake.
	ChoiceAutogen ChoiceKind = "autogen"
)

// OwnSource lists what --source and --patch gave: a build with any has an install of its own. A patch counts by its file's name.
func OwnSource(choices []Choice) (names []string) {
	for _, choice := range choices {
		for _, value := range choice.Values {
			if choice.Kind == ChoiceCheckout {
				names = append(names, value)
			} else if choice.Kind == ChoicePatch && choice.Asked() {
				names = append(names, filepath.Base(value))
			}
		}
	}
	return names
}
