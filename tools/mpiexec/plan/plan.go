// Package plan turns a command line, or a rank's request to spawn, into all that an mpiexec needs to run a job.
package plan

import (
	"cmp"
	"fmt"
	"os"

	"golang.org/x/sys/unix"

	"dunlin/tools/mpiexec/cmdline"
	"dunlin/tools/mpiexec/place"
	"dunlin/tools/mpiexec/pmiserver"
)

// A Plan serves to run a job, and to plan those that it spawns.
type Plan struct {
	Command *cmdline.Command
	Layout  *place.Layout
	Pool    *place.Pool // without the job's own ranks, until it runs

	// These are set for a spawned job.
	Origin  pmiserver.Origin
	AppNums []int // each program's MPI_APPNUM
	Dir     string
	Ignored []unix.Signal
}

// New places a job's ranks, and prints the warnings about its command line.
func New(command *cmdline.Command) (*Plan, error) {
	if !command.DryRun {
		AllowCounting(command)
	}
	layout, err := command.Layout(os.Getenv)
	for _, warning := range command.Warnings {
		fmt.Fprintln(os.Stderr, "mpiexec:", warning)
	}
	if err != nil {
		return nil, err
	}
	pool := command.Pool(os.Getenv)
	command.Universe = cmp.Or(command.Universe, pool.Slots())
	return &Plan{Command: command, Layout: layout, Pool: pool}, nil
}
