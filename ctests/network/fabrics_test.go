package network

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"dunlin/tools/mpitest"
)

const large = 1 << 20 // what exchange.c sends to each rank

func TestEachFabricCarriesItsShare(t *testing.T) {
	hosts := mpitest.Hosts{Count: 2}
	for setting, peers := range map[string]map[string]int{
		"DUNLIN_FABRICS=":       {"shm": 1, "tcp": 2},
		"I_MPI_FABRICS=shm:ofi": {"shm": 1, "tcp": 2},
		"DUNLIN_FABRICS=TCP":    {"tcp": 3},
	} {
		t.Run(setting, func(t *testing.T) {
			result := hosts.Run(t, across(t, hosts, 4, mpitest.Program(t, "exchange.c")).WithEnv(setting))
			require.Equal(t, "2 share memory\n", requirePassedOverTCP(t, result.Result, 4))
			require.InDelta(t, 4*large, result.Received["host2"], large)
			for rank := range 4 {
				for fabric, want := range peers {
					bytes, got := sent(t, result.Result, rank, fabric)
					require.Equal(t, want, got)
					require.InDelta(t, want*large, bytes, large/10)
				}
			}
		})
	}
}

func TestOneHostNeedsNoNetwork(t *testing.T) {
	result := mpitest.Run(t, mpitest.DebugJob(t, 2, mpitest.Program(t, "exchange.c"))).RequireSuccess(t)
	require.NotContains(t, result.Stderr, "tcp")
	bytes, _ := sent(t, result, 0, "shm")
	require.Greater(t, bytes, large)
}

func TestStartUpLine(t *testing.T) {
	for _, setting := range []string{"DUNLIN_DEBUG=1", "I_MPI_DEBUG=+5,pid"} {
		result := mpitest.Run(t, dunlin.Job(1, "taskset", "-c", "0", mpitest.Program(t, "exchange.c")).WithEnv(setting)).RequireSuccess(t)
		require.Regexp(t, `\Adunlin: rank 0: host=\S+ pid=\d+ cpus=0 fabrics=shm ranks=1 version=\S+ library=\S+/libmpi.so.12 \(mpich ABI\)\n1 share memory\n\z`, result.Stderr)
	}
}

func TestFabricsThatCannotServe(t *testing.T) {
	hosts := mpitest.Hosts{Count: 2}
	for setting, want := range map[string]string{
		"I_MPI_FABRICS=shm":          `is on another host, and I_MPI_FABRICS="shm" allows no network`,
		"DUNLIN_FABRICS=shm,myrinet": `there is no fabric "myrinet"`,
		"DUNLIN_TCP_INTERFACES=ib0":  `DUNLIN_TCP_INTERFACES="ib0": it allows none of this host's addresses, which are eth0 192.0.2.`,
		"DUNLIN_TCP_PORTS=5000":      "on any port from 5000 to 5000 (DUNLIN_TCP_PORTS; each rank of a host needs one)",
	} {
		t.Run(setting, func(t *testing.T) {
			result := hosts.Run(t, across(t, hosts, 4, mpitest.Program(t, "exchange.c")).WithEnv(setting))
			require.Equal(t, 1, result.Status, result)
			require.Contains(t, result.Stderr, want)
		})
	}
}

// A low limit on file size keeps the last rank from the host's shared memory.
func TestTCPStandsInForSharedMemory(t *testing.T) {
	exchange := mpitest.Program(t, "exchange.c")
	mixed := mpitest.DebugJob(t, 2, exchange, ":", "-n", "1", "bash", "-c", `ulimit -f 100 && exec "$0"`, exchange)
	result := mpitest.Run(t, mixed)
	said := requirePassedOverTCP(t, result, 3)
	require.Regexp(t, `dunlin: rank 2: cannot set up shared memory: .*ulimit -f.* Using TCP instead`, said)
	require.Contains(t, said, "2 share memory\n")
	_, peers := sent(t, result, 0, "shm")
	require.Equal(t, 1, peers)

	result = mpitest.Run(t, mixed.WithEnv("DUNLIN_FABRICS=shm,tcp"))
	require.Equal(t, 1, result.Status, result)
	require.Contains(t, result.Stderr, "MPI_Init: cannot set up shared memory")
}

func TestListeningAddresses(t *testing.T) {
	const script = `"$@" &
		until [[ -e ready ]]; do sleep 0.05; done
		ss -Hltn 'sport != 22' | awk '{ print $4 }' | sort | xargs
		kill $!; wait $! || true`
	for _, test := range []struct {
		hosts            int
		interfaces, want string
	}{
		{1, "", "127.0.0.1:5000"},
		{2, "", "*:5000"},
		{2, "ETH*", "192.0.2.1:5000"},
		{2, "^::1", "127.0.0.1:5000 192.0.2.1:5000"},
	} {
		t.Run(fmt.Sprint(test), func(t *testing.T) {
			hosts := mpitest.Hosts{Count: test.hosts}
			idle := across(t, hosts, test.hosts, mpitest.Program(t, "outage.c"), "waiting")
			result := hosts.Run(t, within(script, idle.WithEnv("DUNLIN_FABRICS=tcp", "DUNLIN_TCP_PORTS=5000", "DUNLIN_TCP_INTERFACES="+test.interfaces)))
			require.Equal(t, test.want+"\n", result.Stdout, result)
		})
	}
}
