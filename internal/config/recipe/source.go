package recipe

// Pin is where a tarball is, and the sum that it must have.
type Pin struct{ URL, SHA256 string }

// Source is one version of a stack. Either pin may be empty. Debian repacks
// its tarballs, so the two have different sums.
type Source struct {
	Name     string
	Upstream Pin
	// Distro's URL is a path under the root of Debian's archive.
	Distro Pin
}
