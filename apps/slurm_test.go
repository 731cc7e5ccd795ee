//go:build apps

package apps

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"dunlin/tools/mpitest"
)

func TestLAMMPSOnTwoHostsUnderSrun(t *testing.T) {
	salt := lammps(t, "salt.in", 4)
	want := salt.onOpenMPI(t)
	for _, plugin := range []string{"pmi2", "pmix"} {
		t.Run(plugin, func(t *testing.T) {
			srun := []string{"srun", "--mpi=" + plugin, "--nodes=2", "--ntasks-per-node=2", mpitest.BuildPath("bin", "dunlin"), "exec"}
			job, log := salt.prepare(t, mpitest.Command{Args: slices.Concat(srun, salt.words)})
			result := mpitest.Hosts{Count: 2, Slurm: true}.Run(t, job)
			result.RequireSuccess(t)
			requireRanOnDunlin(t, mpitest.Dunlin(), log, salt.ranks, result.Result)
			requireAgreement(t, want, salt.read(t, job.Dir, result.Stdout))

			// In each of 100 steps, the FFTs alone send a good part of a mesh of 1 MB each way.
			require.Greater(t, min(result.Received["host2"], result.Sent["host2"]), 10<<20, "bytes on the link")
		})
	}
}
