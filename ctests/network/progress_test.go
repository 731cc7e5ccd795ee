package network

import (
	"testing"

	"github.com/stretchr/testify/require"

	"dunlin/tools/mpitest"
)

func TestMessagesMoveWhileRanksCompute(t *testing.T) {
	hosts := mpitest.Hosts{Count: 2}
	result := hosts.Run(t, across(t, hosts, 2, mpitest.Program(t, "absent.c")))
	require.Empty(t, requirePassedOverTCP(t, result.Result, 2))
}

func TestQuickCallsDoNotStarveTheNetwork(t *testing.T) {
	hosts := mpitest.Hosts{Count: 2}
	result := hosts.Run(t, across(t, hosts, 3, mpitest.Program(t, "quick_calls.c")))
	require.Empty(t, requirePassedOverTCP(t, result.Result, 3))
}

// The kernel counts each connection that it resets for being closed too early.
func TestFinalizeResetsNothing(t *testing.T) {
	const script = `resets() { nstat -asz TcpOutRsts | awk '/Tcp/ { print $2 }'; }
		"$@" &
		until [[ -e connected ]]; do sleep 0.05; done
		until [[ $(ss -Htan state connected exclude time-wait | wc -l) == 12 ]]; do sleep 0.05; done
		before=$(resets)
		touch go
		wait $!
		echo "$(($(resets) - before)) resets" >&2`
	result := mpitest.Hosts{Count: 1}.Run(t, within(script, onLoopback(t, 4, mpitest.Program(t, "finalize_in_flight.c"))))
	require.Equal(t, "0 resets\n", requirePassedOverTCP(t, result.Result, 4))
}
