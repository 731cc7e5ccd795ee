package starter

import (
	"fmt"
	"os"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"dunlin/core/boot"
	"dunlin/core/boot/pmi"
	"dunlin/fabric/sys/procfs"
	"dunlin/fabric/sys/settings"
)

// A process whose environment names no launcher may still be a rank, behind "env -i" or in a container. Its
// ancestors or its descriptors tell. It may as well be a helper that a rank's script runs, which must not take the
// rank's place. So it joins only if it is the program on the rank's command line, and otherwise says that it does not.

// neededVariables start the names of those that a rank needs in order to join.
var neededVariables = []string{"PMI", "SLURM", "OMPI_", libraryVariable, pmi.AddressVariable, settings.PMIxLibrary.Name}

// hasRankVariable leaves out Slurm, whose variables a batch script has too.
func hasRankVariable(env variables) bool {
	return slices.ContainsFunc(slices.Concat(known, unsupported), func(l *launcher) bool { return l != slurm && env.Get(l.variables[0]) != "" })
}

func isLaunched(env variables) bool { return hasRankVariable(env) || env.Get(tasksVariable) != "" }

func isOneOfSeveral(env variables) bool {
	for _, size := range []string{"OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "FLUX_JOB_SIZE", "JSM_NAMESPACE_SIZE", "MV2_COMM_WORLD_SIZE", tasksVariable} {
		if env.Get(size) != "" {
			return env.Get(size) != "1"
		}
	}
	return hasRankVariable(env)
}

func joinCleared(env Env, self procfs.Process) (boot.Job, error) {
	var wrapper, child procfs.Process // the outermost process that has the rank's variables, and the last one seen
	var lost procfs.Variables
	for p := range self.Lineage {
		if p != self {
			if isRank(p) {
				return nil, nil
			}
			if socket := p.Marked(pmi.SocketPrefix); socket != "" && !wantsAlone(lost) {
				return askMpiexec(env, "@"+socket)
			}
			if p.StartsRanks() {
				if lost == nil && env.Get(taskVariable) == "" {
					return nil, checkClearedTask(p, child)
				}
				return joinAsWrapped(env, self, wrapper, lost)
			}
		}
		theirs := p.Environment()
		if lost != nil && fingerprint(theirs) != fingerprint(lost) {
			return joinAsWrapped(env, self, wrapper, lost)
		}
		if child = p; isLaunched(theirs) && fingerprint(theirs) != fingerprint(env) {
			wrapper, lost = p, theirs
		}
	}
	// A PID namespace hides the launcher.
	if socket := inheritedSocket(); socket != "" && !wantsAlone(lost) {
		return askMpiexec(env, socket)
	}
	return joinAsWrapped(env, self, wrapper, lost)
}

// inheritedSocket returns where Dunlin's mpiexec listens, if a descriptor is one of its making.
func inheritedSocket() string {
	const highest = 255 // it takes the first number from 10 on that is free
	for fd := unix.Stderr + 1; fd <= highest; fd++ {
		if address, ours := boot.AddressAt(fd); ours {
			return address.Socket
		}
	}
	return ""
}

func askMpiexec(env Env, socket string) (boot.Job, error) {
	switch identity, err := boot.Identify(socket); {
	case err != nil:
		warnAlone(fmt.Sprintf("this process descends from mpiexec, but has none of its variables and cannot ask it (%v)", err))
	case identity.Named:
		env.Set(pmi.AddressVariable, pmi.Address{Socket: socket, Rank: identity.Rank}.String())
		return boot.Join(env)
	case identity.Size > 1:
		warnAlone(fmt.Sprintf("a wrapper of rank %d has cleared the launcher's variables", identity.Rank))
	}
	return nil, nil
}

// joinAsWrapped takes the variables that a wrapper has lost, which may be none.
func joinAsWrapped(env Env, self, wrapper procfs.Process, lost procfs.Variables) (boot.Job, error) {
	if !isOneOfSeveral(lost) || wantsAlone(lost) || lost[joinedVariable] == fingerprint(lost) {
		return nil, nil
	}
	if !self.NamedBy(wrapper.Command()) {
		warnAlone("a rank's wrapper has cleared the launcher's variables")
		return nil, nil
	}
	for name, value := range lost {
		if slices.ContainsFunc(neededVariables, func(start string) bool { return strings.HasPrefix(name, start) }) {
			env.Set(name, value)
		}
	}
	job, err := joinNearest(env, wrapper)
	if job == nil && err == nil {
		err = errCleared(wrapper.Name + " has cleared the launcher's variables")
	}
	return job, err
}

// checkClearedTask is for a task that has replaced itself with a program that has no environment. Nothing is left of its
// rank or the job's size, but another task with the same command shows that there are several.
func checkClearedTask(daemon, task procfs.Process) error {
	if title := daemon.Command()[0]; strings.Contains(title, ".batch]") || strings.Contains(title, ".interactive]") {
		return nil
	}
	cause := daemon.Name + " started this process, but the launcher's variables have been cleared"
	for _, id := range daemon.Children() {
		if id != task.ID && task.NamedBy(procfs.Of(id).Command()) {
			return errCleared(cause)
		}
	}
	warnAlone(cause)
	return nil
}

func errCleared(cause string) error {
	return fmt.Errorf("%s. Keep them, or use Dunlin's mpiexec. %s", cause, aloneAdvice)
}

func warnAlone(cause string) {
	fmt.Fprintf(os.Stderr, "dunlin: %s, so this process is a job of its own. If it is a rank, keep the environment; if not, set %s=1\n",
		cause, settings.Alone.Name)
}
