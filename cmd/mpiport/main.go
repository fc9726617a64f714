// Command mpiport builds MPI stacks for a platform, and proves that they work there.
package main

import (
	"os"

	"github.com/mpiport/mpiport/internal/cli"
)

func main() { os.Exit(cli.Main(os.Args[1:])) }
