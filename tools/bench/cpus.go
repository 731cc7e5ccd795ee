package main

import (
	"runtime"
	"slices"

	"golang.org/x/sys/unix"
	"k8s.io/utils/cpuset"

	"dunlin/fabric/sys/procfs"
	"dunlin/tools/mpitest"
)

// confinedJob keeps a job on the scene's cores. Ranks are confined too, because some launchers rebind them.
func confinedJob(m mpitest.MPI, s scene, words ...string) mpitest.Command {
	if s.cores == 0 || runtime.NumCPU() <= s.cores {
		return m.Job(s.ranks, words...)
	}
	confine := []string{"taskset", "-c", cpuset.New(firstCPUs(s.cores)...).String()}
	command := m.Job(s.ranks, slices.Concat(confine, words)...)
	command.Args = slices.Concat(confine, command.Args)
	return command
}

// pin gives a process's main thread the rank's own CPU, if there are enough.
func pin(pid, rank int) error {
	cpus := procfs.AllowedCPUs()
	if len(cpus) <= rank {
		return nil
	}
	var only unix.CPUSet
	only.Set(cpus[rank])
	return unix.SchedSetaffinity(pid, &only)
}

// firstCPUs returns up to that many of the CPUs that we may use.
func firstCPUs(count int) []int {
	cpus := procfs.AllowedCPUs()
	return cpus[:min(count, len(cpus))]
}
