// Package network tests jobs whose messages go over TCP: on loopback, and between throwaway hosts.
package network

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"dunlin/tools/mpitest"
)

var dunlin = mpitest.Dunlin()

func onLoopback(t *testing.T, ranks int, words ...string) mpitest.Command {
	return mpitest.DebugJob(t, ranks, words...).WithEnv("DUNLIN_FABRICS=tcp")
}

// across returns a job for hosts that it fills evenly.
func across(t *testing.T, hosts mpitest.Hosts, ranks int, words ...string) mpitest.Command {
	perHost := strconv.Itoa((ranks + hosts.Count - 1) / hosts.Count)
	return mpitest.DebugJob(t, ranks, slices.Concat([]string{"-hosts", hosts.List(), "-ppn", perHost}, words)...)
}

// within runs a job from a shell script, where it is "$@".
func within(script string, job mpitest.Command) mpitest.Command {
	job.Args = slices.Concat([]string{"bash", "-ec", script, "bash"}, job.Args)
	return job
}

// sent returns the bytes that a fabric carried for a rank, and to how many peers.
func sent(t *testing.T, result mpitest.Result, rank int, fabric string) (bytes, peers int) {
	t.Helper()
	_, figures, _ := strings.Cut(result.Stderr, fmt.Sprintf("dunlin: rank %d: sent over %s: ", rank, fabric))
	_, err := fmt.Sscanf(figures, "bytes=%d peers=%d", &bytes, &peers)
	require.NoError(t, err, result)
	return bytes, peers
}

// requirePassedOverTCP returns any messages.
func requirePassedOverTCP(t *testing.T, result mpitest.Result, ranks int) string {
	t.Helper()
	mpitest.RequirePassedAmongOutput(t, result, ranks)
	for _, rank := range []int{0, ranks - 1} {
		bytes, _ := sent(t, result, rank, "tcp")
		require.Positive(t, bytes, result)
	}
	return result.Messages()
}
