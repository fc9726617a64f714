package recipe

// Spack says how Spack knows the stack, for env --format spack.
type Spack struct {
	Package string `toml:"package"`
	// WithoutFortran is the variant for an install that has no Fortran bindings.
	WithoutFortran string `toml:"without_fortran"`
}
