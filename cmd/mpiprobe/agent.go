package main

// On a remote host or in a virtual machine, this program is also mpiport's agent.
import _ "github.com/mpiport/mpiport/internal/node/agent"
