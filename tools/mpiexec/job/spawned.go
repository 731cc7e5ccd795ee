package job

import (
	"bufio"
	"cmp"
	"encoding/gob"
	"fmt"
	"os"
	"strings"

	"golang.org/x/sys/unix"

	"dunlin/core/boot/pmi"
	"dunlin/tools/mpiexec/cmdline"
	"dunlin/tools/mpiexec/place"
	"dunlin/tools/mpiexec/pmiserver"
)

// PlanFlag is the only argument of an mpiexec that another has started for a spawned job.
const PlanFlag = "--dunlin-spawned"

// A plan is all that an mpiexec needs in order to run a job, and to plan those that it spawns.
type plan struct {
	Command *cmdline.Command
	Layout  *place.Layout
	Pool    *place.Pool // without the job's own ranks, until it runs

	// These are set for a spawned job.
	Lineage lineage
	Dir     string
	Ignored []unix.Signal
}

type lineage struct {
	pmiserver.Lineage
	AppNums []int // by program
}

func (l lineage) appNum(program int) int {
	if l.AppNums == nil {
		return program
	}
	return l.AppNums[program]
}

// RunSpawned runs a spawned job. Its stdin is a socket, which brings a plan after PlanFlag and a
// request after pmi.SpawnFlag, and takes the outcome.
func RunSpawned(flag string) int {
	p, err := readPlan(flag)
	var outcome pmi.Outcome
	if err != nil {
		outcome.Cause = err.Error()
	} else {
		heritage{Umask: currentUmask(), Ignored: p.Ignored}.assume()
		outcome = run(p)
	}
	_ = unix.Send(unix.Stdin, outcome.Line(), unix.MSG_NOSIGNAL) // nobody listens once the job has met its parents
	return outcome.Status
}

func currentUmask() int {
	mask := unix.Umask(0)
	unix.Umask(mask)
	return mask
}

func readPlan(flag string) (*plan, error) {
	if flag == PlanFlag {
		p := new(plan)
		return p, gob.NewDecoder(os.Stdin).Decode(p)
	}
	line, _ := bufio.NewReader(os.Stdin).ReadString('\n') // one that is cut short does not parse, or finds no parent
	m, err := pmi.Parse(strings.TrimSpace(line))
	if err != nil {
		return nil, err
	}
	request, err := pmi.ParseSpawn(m)
	if err != nil {
		return nil, err
	}
	// There was no command line, but the variables count.
	command, err := cmdline.Parse([]string{"parent"}, os.Getenv)
	if err != nil {
		return nil, err
	}
	return (&plan{Command: command, Pool: place.NewPool(command.Hosts, command.Place)}).spawned(request)
}

// asSpawned adapts the verdict on a spawned job. One that has not started is only MPI_Comm_spawn's error.
func (h *head) asSpawned(status int, words string) (int, string) {
	o := &h.offspring
	if o.Lineage.Name == "" {
		return status, words
	}
	o.cause = cmp.Or(words, o.Command.Programs[0].Args[0]+" has ended without calling MPI_Init")
	first := firstFailure(h.failures)
	switch {
	case h.job.joins == 0, first != nil && first.Kind == launcherFailed && first.Status > 1:
		return 0, ""
	case words == "":
		return status, ""
	}
	return status, fmt.Sprintf("spawned job %s: %s", o.Lineage.Name, words)
}
