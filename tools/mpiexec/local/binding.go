package local

import (
	"fmt"

	"k8s.io/utils/cpuset"

	"dunlin/fabric/sys/procfs"
	"dunlin/tools/mpiexec/bind"
)

// planBinding divides this host's CPUs among its ranks.
func (rs *Ranks) planBinding() (*bind.Plan, error) {
	command, ranks, threads := &rs.job.Command, make([]bind.Rank, len(rs.all)), map[*program]int{}
	for i, r := range rs.all {
		if threads[r.program] == 0 {
			threads[r.program] = bind.ThreadsWanted(r.program.env, r.program.spec.Args...)
		}
		options := command.Binding(&command.Programs[rs.host.Ranks[i].Program])
		ranks[i] = bind.Rank{Number: r.number, Threads: threads[r.program], Options: options}
	}
	return bind.Divide(ranks)
}

// placementNotes returns the lines for a rank's stderr: the output of -report-bindings, and for a host's first
// rank the warnings that mpiexec could not print earlier.
func (rs *Ranks) placementNotes(r *rank, localRank int, cpus []int) (text []byte) {
	if name := rs.job.Origin.Name; name != "" && r.number == 0 {
		for _, warning := range rs.job.Command.Warnings {
			text = fmt.Appendf(text, "mpiexec: spawned job %s: %s\n", name, warning)
		}
	}
	if localRank == 0 {
		for _, warning := range rs.binding.Warnings {
			text = fmt.Appendf(text, "mpiexec: on %s: %s\n", rs.host.Name, warning)
		}
	}
	if rs.job.Command.Bind.Report {
		text = fmt.Appendf(text, "mpiexec: rank %d on %s %s\n", r.number, rs.host.Name, describeBinding(cpus))
	}
	return text
}

func describeBinding(cpus []int) string {
	if cpus == nil {
		return "is not bound, and may use CPUs " + cpuset.New(procfs.AllowedCPUs()...).String()
	}
	return "is bound to CPUs " + cpuset.New(cpus...).String()
}
