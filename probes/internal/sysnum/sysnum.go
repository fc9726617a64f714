// Package sysnum has the kernel's numbers that package syscall lacks on some of Go's architectures.
package sysnum

import "runtime"

// Numbers are one architecture's.
type Numbers struct {
	// ProcessVMReadv is followed by process_vm_writev, everywhere.
	ProcessVMReadv, MemfdCreate uintptr
	RlimitMemlock               int
}

var byGOARCH = map[string]Numbers{
	"386": {347, 356, 8}, "amd64": {310, 319, 8},
	"arm": {376, 385, 8}, "arm64": {270, 279, 8},
	"loong64": {270, 279, 8}, "riscv64": {270, 279, 8}, "s390x": {340, 350, 8},
	"mips": {4345, 4354, 9}, "mipsle": {4345, 4354, 9},
	"mips64": {5304, 5314, 9}, "mips64le": {5304, 5314, 9},
	"ppc64": {351, 360, 8}, "ppc64le": {351, 360, 8},
}

// Here are this program's.
var Here = byGOARCH[runtime.GOARCH]

// Known is false on a port of Go that is newer than this table.
var Known = Here != byGOARCH[""]
