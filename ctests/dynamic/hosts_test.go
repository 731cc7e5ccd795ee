package dynamic

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"dunlin/tools/mpitest"
)

func sortedLines(text string) []string {
	return slices.Sorted(slices.Values(strings.Split(strings.TrimSpace(text), "\n")))
}

func TestAcrossHosts(t *testing.T) {
	t.Parallel()
	hosts := mpitest.Hosts{Count: 3}
	result := hosts.Run(t, inOwnHome(t, script(`"$1" -hosts host2,host3,host1 -n 2 "$2"
		"$1" -hosts host1:2,host2:1,host3:4 -n 2 "$3" "" p
		"$3" "" p host2 | cat
		"$1" -hosts host2,host3 -n 2 "$4" server 1 &
		"$4" client
		wait $!`, mpitest.Program(t, "spawn.c"), mpitest.Program(t, "endings.c"), mpitest.Program(t, "ports.c"))))
	require.Empty(t, result.RequireSuccess(t).Stderr)
	lines := sortedLines(result.Stdout)
	require.Len(t, lines, 7, result)
	// The first children take the free slots, and the second the host that they are given.
	require.Equal(t, []string{"child 0 on host2", "child 0 on host2", "child 1 on host2", "child 1 on host3"}, lines[:4])
	require.Greater(t, result.Received["host3"], 1<<20)
}

// The two jobs have no launcher in common that could notice the cut.
func TestHostOfAConnectedJobIsCutOff(t *testing.T) {
	t.Parallel()
	result := mpitest.Hosts{Count: 2}.Run(t, inOwnHome(t, script(`on-host host2 "$2" server 1 &>/dev/null &
		"$2" client & client=$!
		until [[ -e go ]]; do sleep 0.05; done
		sleep 0.5
		on-host switch ip link set port2 down
		wait $client`, mpitest.Program(t, "ports.c"))).WithEnv("DUNLIN_DEAD_HOST_S=3", "WAIT_FOR_EVER=1"))
	require.Equal(t, 1, result.Status, result)
	require.Regexp(t, `lost rank 0 of another job \(ports, pid \d+ on host2\).*its host is down or cut off`, result.Stderr)
}

func TestUnderSlurm(t *testing.T) {
	t.Parallel()
	result := mpitest.Hosts{Count: 2, Slurm: true}.Run(t, inOwnHome(t, script(`srun --mpi=pmi2 -N 2 -n 2 "$2" dG dwp
		salloc -Q -N 2 --ntasks-per-node=1 "$1" -n 1 "$2" "" p`, mpitest.Program(t, "endings.c")))).RequireSuccess(t)
	require.Equal(t, []string{"child 0 on host1", "child 0 on host2", "child 1 on host1", "child 1 on host1"}, sortedLines(result.Stdout), result)
}
