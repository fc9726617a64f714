// Command mpiport builds MPI stacks for a platform, and proves that they work there.
package main

import (
	"os"

	"github.com/mpiport/mpiport/internal/command"
)

func main() { os.Exit(command.Main(os.Args[1:])) }
