// Package mpiport holds the files that the driver carries with it.
package mpiport

import "embed"

// Data holds the shipped recipes, platforms and patches.
//
//go:embed recipes platforms patches
var Data embed.FS
