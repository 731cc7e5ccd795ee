// Mpiexec starts an MPI job on this host, and is also installed as mpirun. See docs/mpiexec.md.
package main

import (
	"fmt"
	"os"

	"dunlin/core/version"
	"dunlin/tools/mpiexec/cmdline"
	"dunlin/tools/mpiexec/job"
	"dunlin/tools/swap"
)

func main() { os.Exit(run(os.Args[1:])) }

func run(args []string) int {
	command, err := cmdline.Parse(args)
	switch {
	case err != nil:
		fmt.Fprintf(os.Stderr, "mpiexec: %v (see mpiexec --help)\n", err)
		return 2
	case command.Help:
		fmt.Print(cmdline.Help())
		return 0
	case command.Version:
		fmt.Println("mpiexec (Dunlin)", version.Dunlin)
		return 0
	}
	audit, err := swap.Setting(os.Getenv("LD_AUDIT"))
	if err != nil {
		fmt.Fprintf(os.Stderr, "mpiexec: %v\n", err)
		return 1
	}
	return job.Run(command, append(os.Environ(), audit))
}
