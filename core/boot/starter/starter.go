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
	"dunlin/core/settings"
)

// Env is the host program's environment.
type Env interface {
	boot.Env
	Set(name, value string)
}

// A launcher is a kind of program that starts ranks.
type launcher struct {
	// variables tell one of its ranks from any other process. The first is set whenever it is in play.
	variables []string
	// join returns no job and no error if the process is not one of several after all. parent is the
	// launcher's own process, as far as that is known.
	join func(env Env, parent process) (boot.Job, error)
}

var (
	inherited = &launcher{[]string{pmi.DescriptorVariable, "PMI_RANK", "PMI_SIZE"},
		func(env Env, _ process) (boot.Job, error) { return boot.JoinInherited(env, false) }}
	mpiexec = &launcher{[]string{pmi.AddressVariable},
		func(env Env, _ process) (boot.Job, error) { return boot.Join(env) }}
	hydraPort  = &launcher{[]string{portVariable, "PMI_ID"}, refusePort}
	pmixServer = &launcher{[]string{"PMIX_NAMESPACE", "PMIX_RANK"}, joinPMIx}
	slurm      = &launcher{[]string{taskVariable, "SLURM_JOB_ID", "SLURM_STEP_ID", "SLURM_PROCID"}, joinStep}
)

// known is in order of preference, for when ancestry does not decide. Hydra and Dunlin's mpiexec carry
// all variables to other hosts, but mpiexec clears PMI_FD. Every launcher is often run within Slurm.
var known = []*launcher{inherited, mpiexec, hydraPort, pmixServer, slurm}

// Join joins the job that this process is a rank of, or else makes it a job of its own. It sees to it
// that the process's children are not ranks.
func Join(env Env) (boot.Job, error) {
	job, err := join(env, self())
	if err != nil {
		return nil, fmt.Errorf("cannot join the job: %w", err)
	}
	if job == nil {
		return boot.Alone(), nil
	}
	markAsRank(env)
	return job, nil
}

func join(env Env, self process) (boot.Job, error) {
	// MPI_Init reports a bad setting once it has joined, and can end the job.
	if alone, _ := settings.Alone.Read(env.Get); alone == 1 || inheritsFromRank(env) {
		return nil, nil
	}
	if setLooseByWrapper(env, self) {
		fmt.Fprintf(os.Stderr, "dunlin: rank %s's wrapper has unset the launcher's variable, so this process is a job of its own\n", env.Get("PMI_RANK"))
		return nil, nil
	}
	// Wrapper scripts imitate the strangers' variables, so those count only where nothing else does.
	for _, launchers := range [][]*launcher{known, slices.Concat(strangers, []*launcher{slurm})} {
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

// setLooseByWrapper reports whether a rank's script has kept a child from the launcher, as it would a helper.
func setLooseByWrapper(env Env, self process) bool {
	rank := env.Get("PMI_RANK")
	if rank == "" || env.Get(pmi.DescriptorVariable)+env.Get(pmi.AddressVariable)+env.Get(portVariable) != "" {
		return false
	}
	wrapper := self.parent().environment()
	return wrapper["PMI_RANK"] == rank && wrapper[pmi.DescriptorVariable]+wrapper[pmi.AddressVariable] != ""
}

const portVariable = "PMI_PORT"

func refusePort(Env, process) (boot.Job, error) {
	return nil, errors.New("the launcher offers only " + portVariable + ", which Dunlin does not use. " +
		"Run it without -pmi-port, or use Dunlin's mpiexec")
}
