package starter

import (
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"dunlin/core/boot"
	"dunlin/core/boot/pmi"
	"dunlin/fabric/sys/procfs"
)

// findNearest picks among the launchers whose variables are set, since an outer launcher's are
// inherited through an inner one. It climbs the process's ancestors to the first that lacks some
// launcher's variables, and so must have set them, and returns that launcher and that ancestor.
// It returns no launcher if it meets a rank first, whose child this process then is.
func findNearest(launchers []*launcher, env Env, self procfs.Process) (*launcher, procfs.Process) {
	present := slices.DeleteFunc(slices.Clone(launchers), func(l *launcher) bool { return env.Get(l.variables[0]) == "" })
	if len(present) == 0 {
		return nil, procfs.Process{}
	}
	for child := self; child.ParentID != 0; {
		ancestor := child.Parent()
		// srun carries its caller's variables along, so they too seem to begin here.
		if slices.Contains(present, slurm) && isStepDaemon(ancestor, child, env) {
			return slurm, ancestor
		}
		if isRank(ancestor) {
			return nil, procfs.Process{}
		}
		environment := ancestor.Environment()
		for _, l := range present {
			differs := func(name string) bool { return environment[name] != env.Get(name) }
			// One Hydra within another can give a rank the very same variables.
			if environment != nil && slices.ContainsFunc(l.variables, differs) || l == inherited && socketMaker(env) == ancestor.ID {
				return l, ancestor
			}
		}
		child = ancestor
	}
	return present[0], procfs.Process{}
}

// isStepDaemon allows for a /proc that hides other users' processes.
func isStepDaemon(p, child procfs.Process, env Env) bool {
	return strings.HasPrefix(p.Name, stepDaemon) || p.Name == "" && env.Get(taskVariable) == strconv.Itoa(child.ID)
}

// descriptor returns the number of the inherited socket, or -1.
func descriptor(env Env) int {
	fd, err := strconv.Atoi(env.Get(pmi.DescriptorVariable))
	if err != nil {
		return -1
	}
	return fd
}

// socketMaker returns the process that made the inherited socket: 0 if it is out of sight, and -1 if there is no socket.
func socketMaker(env Env) int {
	peer, err := unix.GetsockoptUcred(descriptor(env), unix.SOL_SOCKET, unix.SO_PEERCRED)
	if err != nil {
		return -1
	}
	return int(peer.Pid)
}

// hasOthersSocket reports whether PMI_FD leads to another launcher than Dunlin's. After a wrapper has closed
// it, the number may have gone to a socket of the program's own.
func hasOthersSocket(env Env) bool {
	family, _ := unix.GetsockoptInt(descriptor(env), unix.SOL_SOCKET, unix.SO_DOMAIN)
	_, ours := boot.AddressAt(descriptor(env))
	return family == unix.AF_UNIX && !ours && socketMaker(env) != unix.Getpid()
}
