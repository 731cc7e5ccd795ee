package main

import (
	"fmt"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"dunlin/tools/mpitest"
)

// confinedJob keeps a job on the scene's cores. Ranks are confined too, because some launchers rebind them.
func confinedJob(m mpitest.MPI, s scene, words ...string) (mpitest.Command, error) {
	if s.cores == 0 || runtime.NumCPU() <= s.cores {
		return m.Job(s.ranks, words...), nil
	}
	cpus, err := firstCPUs(s.cores)
	confine := []string{"taskset", "-c", strings.Join(cpus, ",")}
	command := m.Job(s.ranks, slices.Concat(confine, words)...)
	command.Args = slices.Concat(confine, command.Args)
	return command, err
}

// pin gives a process's main thread the rank's own CPU, if there are enough.
func pin(pid, rank int) error {
	cpus, err := firstCPUs(rank + 1)
	if err != nil || len(cpus) <= rank {
		return err
	}
	cpu, _ := strconv.Atoi(cpus[rank])
	var only unix.CPUSet
	only.Set(cpu)
	return unix.SchedSetaffinity(pid, &only)
}

// firstCPUs returns up to that many of the CPUs that we may use.
func firstCPUs(cores int) ([]string, error) {
	var allowed unix.CPUSet
	if err := unix.SchedGetaffinity(0, &allowed); err != nil {
		return nil, fmt.Errorf("reading the CPU affinity: %w", err)
	}
	var cpus []string
	for cpu := 0; len(cpus) < min(cores, allowed.Count()); cpu++ {
		if allowed.IsSet(cpu) {
			cpus = append(cpus, strconv.Itoa(cpu))
		}
	}
	return cpus, nil
}
