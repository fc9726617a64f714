// Package mpiport holds the files that the driver carries with it.
package mpiport

import "embed"

// Data holds the shipped architectures, recipes, platforms, patches and rules.
//
//go:embed architectures recipes platforms patches rules
var Data embed.FS
