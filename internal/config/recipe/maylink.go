package recipe

// MayLink names libraries outside an install that its plan asks for. A recipe without such tables has no say in what its installs link.
type MayLink struct {
	Rule
	// Libraries holds globs of sonames. It may be empty.
	Libraries []string `toml:"libraries"`
}

func (m MayLink) validate(options []string) error {
	return firstError(checkGlobs(m.Pos, m.Libraries...), m.Rule.validate(options))
}
