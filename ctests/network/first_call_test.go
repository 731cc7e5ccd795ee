package network

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"dunlin/tools/mpitest"
)

func TestAbortReachesRanksWithoutConnections(t *testing.T) {
	const ranks = 6
	hosts, source := mpitest.Hosts{Count: 3}, mpitest.Program(t, "first_call.c")
	for name, c := range map[string]mpitest.Command{
		"mpiexec": across(t, hosts, ranks, source, "abort"),
		"Hydra":   underHydra(t, hosts, ranks, source, "abort"),
	} {
		t.Run(name, func(t *testing.T) {
			result := hosts.Run(t, c)
			require.Equal(t, 7, result.Status, result)
			for rank := range ranks {
				require.Contains(t, result.Stdout, fmt.Sprintf("[%d]", rank), "a rank's output is lost")
			}
		})
	}
}

func TestFirstMessageNeedNotBeReceived(t *testing.T) {
	result := mpitest.Run(t, onLoopback(t, 10, mpitest.Program(t, "first_call.c"), "unreceived"))
	require.Empty(t, requirePassedOverTCP(t, result, 10))
}

func TestFirstMessageOutlastsAnOutage(t *testing.T) {
	t.Parallel()
	const script = `"$@" &
		until [[ -e ready ]]; do sleep 0.05; done
		ip route add unreachable 192.0.2.3
		touch go
		until [[ -e sent ]]; do sleep 0.05; done
		sleep 1
		ip route delete unreachable 192.0.2.3
		wait $!`
	hosts := mpitest.Hosts{Count: 3}
	result := hosts.Run(t, within(script, across(t, hosts, 3, mpitest.Program(t, "first_call.c"), "late")))
	require.Empty(t, requirePassedOverTCP(t, result.Result, 3))
}

func TestSoftDescriptorLimitIsRaised(t *testing.T) {
	exchange := mpitest.Program(t, "exchange.c")
	result := mpitest.Run(t, onLoopback(t, 7, exchange, ":", "-n", "1", "bash", "-c", `ulimit -Sn 13 && exec "$0"`, exchange))
	requirePassedOverTCP(t, result, 8)
}

func TestDefaultRouteIsPublishedAmongManyAddresses(t *testing.T) {
	// Without the route, the bridge would come last.
	const script = `
		ip -n host2 address flush dev eth0
		ip -n host2 link add outside type bridge
		ip -n host2 link set eth0 master outside
		ip -n host2 link set outside up
		for i in {1..17}; do ip -n host2 address add 198.51.100.$i/32 dev eth0; done
		ip -n host2 address add 192.0.2.2/24 dev outside
		ip -n host2 route add default dev outside
		touch go
		"$@"`
	hosts := mpitest.Hosts{Count: 2}
	result := hosts.Run(t, within(script, across(t, hosts, 2, mpitest.Program(t, "first_call.c"), "late")))
	require.Regexp(t, `\Adunlin: rank 1: host2 has more than 16 addresses.*: \w+ 198.51.100.16, \w+ 198.51.100.17.*\n\z`, requirePassedOverTCP(t, result.Result, 2))
}
