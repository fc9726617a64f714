package mpiport

import "embed"

// ProbeSource holds every package that mpiprobe imports from this module, so
// that an installed driver can compile it for any architecture.
//
//go:embed cmd/mpiprobe facts finding internal/node/agent probes
var ProbeSource embed.FS
