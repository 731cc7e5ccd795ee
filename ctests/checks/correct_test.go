package checks

import (
	"testing"

	"dunlin/tools/mpitest"
)

func TestACorrectMixOfCollectivesIsRightAndSilent(t *testing.T) {
	for _, vendor := range []mpitest.MPI{mpich, mpitest.OpenMPI5()} {
		t.Run(vendor.ID, func(t *testing.T) {
			t.Parallel()
			program := mpitest.Compile(t, vendor, "programs/correct_mix.c", "-pthread")
			mpitest.RequireQuietPass(t, mpitest.Run(t, dunlin.Job(2, program, "1000", "1")), 2)
			mpitest.RequireQuietPass(t, mpitest.Run(t, dunlin.Job(5, program, "300", "2", "threads")), 5)
			mpitest.RequireQuietPass(t, mpitest.Run(t, dunlin.Job(4, program, "300", "3").WithEnv(tolerant)), 4)
			mpitest.RequireQuietPass(t, twoHosts.Run(t, dunlin.Job(7, "-hosts", "host1:4,host2:3", program, "300", "4")).Result, 7)
		})
	}
}
