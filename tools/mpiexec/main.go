// Mpiexec starts an MPI job, and is also installed as mpirun. On other hosts it is its own agent.
// docs/mpiexec.md is its manual, and docs/internals/launcher.md its design.
package main

import (
	"fmt"
	"os"

	"dunlin/core/boot/pmi"
	"dunlin/core/version"
	"dunlin/tools/mpiexec/cmdline"
	"dunlin/tools/mpiexec/hosts"
	"dunlin/tools/mpiexec/job"
	"dunlin/tools/mpiexec/plan"
	"dunlin/tools/mpiexec/proc"
	"dunlin/tools/mpiexec/remote"
)

func main() { os.Exit(run(os.Args[1:])) }

func run(args []string) int {
	if err := proc.CheckDescriptors(proc.StartDescriptors); err != nil {
		fmt.Fprintln(os.Stderr, "mpiexec:", proc.Explain(err))
		return 1
	}
	if stream, isAgent, err := remote.Connect(args); err != nil {
		fmt.Fprintf(os.Stderr, "the agent on %s: %v\n", hosts.Self(), err)
		return 1
	} else if isAgent {
		return job.RunAgent(stream)
	}
	if len(args) == 1 && (args[0] == plan.Flag || args[0] == pmi.SpawnFlag) {
		return job.RunSpawned(args[0])
	}
	if len(args) == 2 && args[0] == plan.CountFlag {
		return plan.RunCount(args[1])
	}
	command, err := cmdline.Parse(args, os.Getenv)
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
	p, err := plan.New(command)
	if err != nil {
		fmt.Fprintln(os.Stderr, "mpiexec:", err)
		return 2
	}
	if command.ShowMap || command.DryRun {
		fmt.Print(p.Layout)
	}
	if command.DryRun {
		return 0
	}
	return job.Run(p).Status
}
