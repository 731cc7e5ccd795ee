package network

import (
	"fmt"
	"slices"
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"

	"dunlin/tools/mpitest"
)

// underHydra is across with MPICH's launcher, which does not look for dead hosts by itself.
func underHydra(t *testing.T, hosts mpitest.Hosts, ranks int, words ...string) mpitest.Command {
	mpitest.MPICH5().Require(t)
	c := across(t, hosts, ranks, words...)
	c.Args = slices.Concat(mpitest.MPICH5().Launcher, c.Args[len(dunlin.Launcher):])
	return c
}

// outage prints the seconds from a cut to the end of the job.
const outage = `"$@" &
	until [[ -e ready ]]; do sleep 0.05; done
	sleep 1
	eval "$cut"
	SECONDS=0
	wait $! || echo $SECONDS`

func TestOutageEndsTheJob(t *testing.T) {
	const (
		limit      = 4
		loadedHost = 10 // seconds; the kernel's own limits are minutes
		unplug     = "on-host switch ip link set port2 down"
		partition  = "ip neighbour replace 192.0.2.3 lladdr 02:00:00:00:00:01 dev eth0"
	)
	for _, test := range []struct {
		doing, cut string
		hosts      int
		want       string
	}{
		{"waiting", unplug, 2, `rank 0: .*host2`},
		{"computing", unplug, 2, `rank 0: .*host2`},
		{"flooding", partition, 4, `rank 0: .*host3|rank 2: .*host1`},
	} {
		t.Run(test.doing, func(t *testing.T) {
			t.Parallel()
			hosts := mpitest.Hosts{Count: test.hosts}
			c := underHydra(t, hosts, hosts.Count, mpitest.Program(t, "outage.c"), test.doing)
			result := hosts.Run(t, within(outage, c.WithEnv("cut="+test.cut, fmt.Sprint("DUNLIN_DEAD_HOST_S=", limit))))
			require.Regexp(t, test.want, result.Messages())
			var seconds int
			_, err := fmt.Sscan(result.Stdout, &seconds)
			require.NoError(t, err, result)
			require.Less(t, seconds, limit+loadedHost)
		})
	}
}

func TestStoppedRankIsNotTakenForDead(t *testing.T) {
	t.Parallel()
	const limit = 4
	hosts := mpitest.Hosts{Count: 3}
	c := across(t, hosts, 3, mpitest.Program(t, "stopped.c"), strconv.Itoa(2*limit)).WithEnv(fmt.Sprint("DUNLIN_DEAD_HOST_S=", limit))
	require.Empty(t, requirePassedOverTCP(t, hosts.Run(t, c).Result, 3))
}

func TestTheFirstFailureIsTheOneReported(t *testing.T) {
	hosts := mpitest.Hosts{Count: 3}
	for how, want := range map[string]struct {
		status  int
		message string
	}{
		"abort":      {7, `mpiexec: rank 5 .*host3.* called MPI_Abort\(MPI_COMM_WORLD, 7\)`},
		"killed":     {128 + 9, `mpiexec: rank 5 .*host3.*SIGKILL.*`},
		"bad-buffer": {1, `dunlin: rank 5: .* rank 0 on host1: the buffer of a message is not all valid memory.*\nmpiexec: rank 5 .*`},
	} {
		t.Run(how, func(t *testing.T) {
			result := hosts.Run(t, across(t, hosts, 6, mpitest.Program(t, "ending.c"), how))
			require.Equal(t, want.status, result.Status, result)
			require.Regexp(t, `\A`+want.message+`\n\z`, result.Messages())
			for rank := 0; rank < 6 && how == "abort"; rank++ {
				require.Contains(t, result.Stdout, fmt.Sprintf("[%d]", rank), "a rank's output is lost")
			}
		})
	}
}

// Unless it is told otherwise, srun lets the other ranks wait for a dead one.
func TestDeadRankIsNamed(t *testing.T) {
	t.Parallel()
	c := mpitest.Command{Args: []string{"srun", "--mpi=pmi2", "--kill-on-bad-exit=0", "-N2", "-n2", mpitest.Program(t, "ending.c"), "killed"}}
	result := mpitest.Hosts{Count: 2, Slurm: true}.Run(t, c)
	require.NotZero(t, result.Status)
	require.Regexp(t, `(?s)task 1: Killed.*dunlin: rank 0: cannot talk to rank 1 on host2: it has ended without MPI_Finalize`, result.Stderr)
}

func TestTooFewDescriptors(t *testing.T) {
	t.Parallel()
	exchange := mpitest.Program(t, "exchange.c")
	result := mpitest.Run(t, onLoopback(t, 7, exchange, ":", "-n", "1", "bash", "-c", `ulimit -n 11 && exec "$0"`, exchange))
	require.Equal(t, 1, result.Status, result)
	require.Regexp(t, `dunlin: rank 7: .*too many open files.*: raise ulimit -n, which is 11`, result.Stderr)
}
