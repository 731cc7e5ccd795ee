// Package starter works out which launcher, if any, has made this process a rank, and joins its job.
// A process that is one of several, and cannot reach the others, gets an error and never a job of one.
package starter

import (
	"errors"
	"fmt"
	"os"
	"slices"

	"dunlin/core/boot"
	"dunlin/core/boot/pmi"
	"dunlin/fabric/sys/procfs"
	"dunlin/fabric/sys/settings"
)

// Env is the host program's environment.
type Env interface {
	boot.Env
	Set(name, value string)
}

// variables are the host program's environment, or another process's.
type variables interface{ Get(name string) string }

// A launcher is a kind of program that starts ranks.
type launcher struct {
	// variables tell one of its ranks from any other process. The first is set whenever it is in play.
	variables []string
	// join returns no job and no error if the process is not one of several after all. parent is the
	// launcher's own process, as far as that is known.
	join func(env Env, parent procfs.Process) (boot.Job, error)
}

var (
	inherited = &launcher{[]string{pmi.DescriptorVariable, "PMI_RANK", "PMI_SIZE"}, joinInherited}
	mpiexec   = &launcher{[]string{pmi.AddressVariable},
		func(env Env, _ procfs.Process) (boot.Job, error) { return boot.Join(env) }}
	hydraPort  = &launcher{[]string{portVariable, "PMI_ID"}, refusePort}
	pmixServer = &launcher{[]string{"PMIX_NAMESPACE", "PMIX_RANK"}, joinPMIx}
	slurm      = &launcher{[]string{taskVariable, "SLURM_JOB_ID", "SLURM_STEP_ID", "SLURM_PROCID"}, joinStep}
)

// known is in order of preference, for when ancestry does not decide. Every launcher is often run within Slurm.
var known = []*launcher{mpiexec, inherited, hydraPort, pmixServer, slurm}

// preferred allows for Hydra within Dunlin's mpiexec. Both set PMI_FD, and carry all variables to other hosts.
func preferred(env Env) []*launcher {
	if hasOthersSocket(env) {
		return slices.Concat([]*launcher{inherited, mpiexec}, known[2:])
	}
	return known
}

// joinInherited also serves a rank of Dunlin's mpiexec in a container that passes on only PMI's variables.
func joinInherited(env Env, parent procfs.Process) (boot.Job, error) {
	if address, ours := boot.AddressAt(descriptor(env)); ours {
		env.Set(pmi.AddressVariable, address.String())
		return boot.Join(env)
	}
	// A wrapper under that mpiexec has closed the socket, and changed PMI_RANK or PMI_SIZE.
	if env.Get(pmi.AddressVariable) != "" && !hasOthersSocket(env) && !parent.StartsRanks() &&
		parent.Environment()[pmi.DescriptorVariable] == env.Get(pmi.DescriptorVariable) {
		return boot.Join(env)
	}
	return boot.JoinInherited(env, watchJob(env, parent), false)
}

// Join joins the job that this process is a rank of, or else makes it a job of its own. It sees to it
// that the process's children are not ranks.
func Join(env Env) (boot.Job, error) {
	job, err := join(env, procfs.Self())
	if err != nil {
		return nil, fmt.Errorf("cannot join the job: %w", err)
	}
	if job == nil {
		return boot.Alone(), nil
	}
	markAsRank(env)
	return job, nil
}

func join(env Env, self procfs.Process) (boot.Job, error) {
	if wantsAlone(env) || inheritsFromRank(env) {
		return nil, nil
	}
	if detachedByWrapper(env, self) {
		fmt.Fprintf(os.Stderr, "dunlin: rank %s's wrapper has unset the launcher's variable, so this process is a job of its own\n", env.Get("PMI_RANK"))
		return nil, nil
	}
	if job, err := joinNearest(env, self); job != nil || err != nil || hasRankVariable(env) {
		return job, err
	}
	return joinCleared(env, self)
}

func wantsAlone(env variables) bool {
	alone, _ := settings.Alone.Read(env.Get) // MPI_Init reports a bad setting once it has joined, and can end the job
	return alone == 1
}

func joinNearest(env Env, self procfs.Process) (boot.Job, error) {
	// Wrapper scripts imitate the variables of unsupported launchers, so those count only where nothing else does.
	for _, launchers := range [][]*launcher{preferred(env), slices.Concat(unsupported, []*launcher{slurm})} {
		nearest, parent := findNearest(launchers, env, self)
		if nearest == nil {
			continue
		}
		if job, err := nearest.join(env, parent); job != nil || err != nil {
			return job, err
		}
	}
	return nil, nil
}

// detachedByWrapper reports whether a rank's script has kept a child from the launcher, as it would a helper.
func detachedByWrapper(env Env, self procfs.Process) bool {
	rank := env.Get("PMI_RANK")
	if rank == "" || env.Get(pmi.AddressVariable)+env.Get(portVariable) != "" {
		return false
	}
	parent := self.Parent()
	for parent.ID != 0 && !parent.StartsRanks() && fingerprint(parent.Environment()) == fingerprint(env) {
		parent = parent.Parent() // such as timeout, between the script and its helper
	}
	switch wrapper := parent.Environment(); {
	case wrapper["PMI_RANK"] != rank:
		return false
	case env.Get(pmi.DescriptorVariable) == "":
		return wrapper[pmi.DescriptorVariable]+wrapper[pmi.AddressVariable] != ""
	default: // A container that passes on only PMI's variables has dropped mpiexec's others too.
		return wrapper[pmi.AddressVariable] != "" && env.Get("MV2_COMM_WORLD_RANK") == rank && !hasOthersSocket(env)
	}
}

const portVariable = "PMI_PORT"

func refusePort(Env, procfs.Process) (boot.Job, error) {
	return nil, errors.New("the launcher offers only " + portVariable + ", which Dunlin does not use. " +
		"Run it without -pmi-port, or use Dunlin's mpiexec")
}
