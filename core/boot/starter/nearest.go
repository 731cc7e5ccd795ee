package starter

import (
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"dunlin/core/boot/pmi"
)

// findNearest picks among the launchers whose variables are set, since an outer launcher's are
// inherited through an inner one. It climbs the process's ancestors to the first that lacks some
// launcher's variables, and so must have set them, and returns that launcher and that ancestor.
// It returns no launcher if it meets a rank first, whose child this process then is.
func findNearest(launchers []*launcher, env Env, self process) (*launcher, process) {
	present := slices.DeleteFunc(slices.Clone(launchers), func(l *launcher) bool { return env.Get(l.variables[0]) == "" })
	if len(present) == 0 {
		return nil, process{}
	}
	for child := self; child.parentID != 0; {
		ancestor := child.parent()
		// srun carries its caller's variables along, so they too seem to begin here.
		if slices.Contains(present, slurm) && isStepDaemon(ancestor, child, env) {
			return slurm, ancestor
		}
		if ancestor.isRank() {
			return nil, process{}
		}
		environment := ancestor.environment()
		for _, l := range present {
			differs := func(name string) bool { return environment[name] != env.Get(name) }
			// One Hydra within another can give a rank the very same variables.
			if environment != nil && slices.ContainsFunc(l.variables, differs) || l == inherited && socketMaker(env) == ancestor.id {
				return l, ancestor
			}
		}
		child = ancestor
	}
	return present[0], process{}
}

// isStepDaemon allows for a /proc that hides other users' processes.
func isStepDaemon(p, child process, env Env) bool {
	return strings.HasPrefix(p.name, "slurmstepd") || p.name == "" && env.Get(taskVariable) == strconv.Itoa(child.id)
}

// socketMaker returns the process that made the inherited socket, or 0.
func socketMaker(env Env) int {
	fd, err := strconv.Atoi(env.Get(pmi.DescriptorVariable))
	if err != nil {
		return 0
	}
	peer, err := unix.GetsockoptUcred(fd, unix.SOL_SOCKET, unix.SO_PEERCRED)
	if err != nil {
		return 0
	}
	return int(peer.Pid)
}
