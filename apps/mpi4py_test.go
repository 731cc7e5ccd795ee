//go:build apps

package apps

import (
	"testing"

	"dunlin/tools/mpitest"
)

// Debian's is built against Open MPI, and conda-forge's against MPICH, which its RPATH names.
func TestMpi4py(t *testing.T) {
	const ranks, spawned = 3, 1
	for name, python := range map[string]string{
		"Debian":      installed(t, "/usr/bin/python3", "python3-mpi4py"),
		"conda-forge": mpitest.RequireProgram(t, mpitest.PeersPath("mpi4py", "bin", "python"), "run tools/setup apps"),
	} {
		t.Run(name, func(t *testing.T) {
			job, log := calculation{inputs: "inputs/mpi4py"}.prepare(t, mpitest.Dunlin().Job(ranks, python, "tour.py"))
			result := mpitest.Run(t, job)
			mpitest.RequirePassed(t, result, mpitest.Dunlin(), ranks)
			requireRanOnDunlin(t, mpitest.Dunlin(), log, ranks+spawned, result)
		})
	}
}
