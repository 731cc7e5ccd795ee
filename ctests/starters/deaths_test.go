package starters

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"dunlin/tools/mpitest"
)

// None of these gives srun -K. They mostly wait, so they run at once.
func TestNoRankWaitsForADeadOneInSilence(t *testing.T) {
	subtests := mpitest.Concurrently(t)
	defer subtests.Wait()
	const apart = "-w host1,host2 -n 2"
	for _, l := range []launcher{srunPMI2, srunPMIx} {
		ends := func(name, flags, cause string, words ...string) {
			subtests.Run(l.name+" "+name, func(t *testing.T) {
				result := run(t, l.start(flags, words...)...)
				assert.NotZero(t, result.Status, "%v", result)
				assert.Regexp(t, cause, result.Stderr)
			})
		}
		ends("before MPI_Init", "-N 1 -w host3 -n 3", "cannot start MPI: rank 1 on host3 has ended",
			"sh", "-c", `[ $SLURM_PROCID = 1 ] || exec "$0"`, mpitest.Program(t, "hello.c"))
		// Slurm's PMIx server ends the step by itself for a task that has reached it.
		byPMIx := map[string]string{srunPMIx.name: "|Job step aborted"}[l.name]
		ends("in MPI_Init", "-N 1 -w host3 -n 3", "cannot start MPI: rank 1 on host3 has ended"+byPMIx,
			"sh", "-c", `case $SLURM_PROCID in 1) exec timeout -s KILL 1 "$0";; 2) sleep 30;; esac; exec "$0"`, mpitest.Program(t, "hello.c"))
		ends("just after MPI_Init", "-N 1 -w host2 -n 2", "rank 1 on host2"+byPMIx, mpitest.Program(t, "dies.c"), "0")
		if l.name == srunPMI2.name {
			ends("in a PID namespace", "-N 1 -w host2 -n 2", "cannot talk to rank 1 on host2",
				"unshare", "--pid", "--fork", "--kill-child", "--mount-proc", "sh", "-c", `"$0" 1; exit $?`, mpitest.Program(t, "dies.c"))
		}
		ends("after MPI_Init, on its own host", apart, "rank 1 on host2"+byPMIx, mpitest.Program(t, "dies.c"), "1")

		subtests.Run(l.name+" slow", func(t *testing.T) {
			// The last rank comes only once the others have said that they wait.
			const script = `[ $SLURM_PROCID != 2 ] || until [ -s "$1" ]; do sleep 0.2; done; exec "$0" 2>>"$1"`
			said := t.TempDir() + "/said"
			requireLines(t, greetings(3), run(t, l.start("-N 1 -w host1 -n 3", "sh", "-c", script, mpitest.Program(t, "hello.c"), said)...))
			assert.Equal(t, 1, strings.Count(run(t, "cat", said).Stdout, "still waiting, after 10 s, for the job's other ranks (step"))
		})
	}
}

func TestRanksInPIDNamespacesEndQuietly(t *testing.T) {
	t.Parallel()
	requireLines(t, greetings(2), run(t, srunPMI2.start(srunPMI2.local, "unshare", "--pid", "--fork", "--mount-proc", mpitest.Program(t, "hello.c"))...))
}
