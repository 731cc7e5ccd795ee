package cluster

import (
	"fmt"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"dunlin/tools/mpitest"
)

func TestKMeansOnFourHosts(t *testing.T) {
	kmeans := mpitest.Compile(t, dunlin, "../../examples/kmeans/kmeans.c")
	for _, points := range []int{160000, 1600000} {
		result := four.Run(t, dunlin.Job(16, "-hosts", four.List(), kmeans, strconv.Itoa(points)))
		require.Contains(t, result.RequireSuccess(t).Stdout, fmt.Sprintf("%d points, 1 master and 15 workers, on Dunlin", points))
		require.Contains(t, result.Stdout, "The result matches the serial run.")
		for _, host := range four.Names()[1:] {
			require.Greater(t, result.Received[host], 2*points, "%s has a quarter of the points, of 8 bytes or more", host)
		}
	}
}

// With -v this prints the table in docs/internals/measurements.md.
func TestAlltoallOnSixteenHosts(t *testing.T) {
	alltoall, hosts := mpitest.Compile(t, dunlin, "programs/alltoall.c"), mpitest.Hosts{Count: 16}
	table := "\n| Ranks | Whole job | First alltoall | Second | Peak memory of a rank, mean | Most |\n"
	memory := map[int]float64{}
	for _, ranks := range []int{16, 64, 256} {
		result := script(t, hosts, `TIMEFORMAT=%R; { time "$mpiexec" -f "$NETNS_HOSTFILE" -n "$@"; } 2>&1`, strconv.Itoa(ranks), alltoall)
		var joined, hostCount int
		var first, second, mean, most, whole float64
		_, err := fmt.Sscan(strings.ReplaceAll(result.RequireSuccess(t).Stdout, ",", "."), &joined, &hostCount, &first, &second, &mean, &most, &whole)
		require.NoError(t, err, result)
		require.Equal(t, []int{ranks, hosts.Count}, []int{joined, hostCount})
		table += fmt.Sprintf("| %d | %.1f s | %.0f ms | %.0f ms | %.1f MB | %.1f MB |\n", ranks, whole, 1000*first, 1000*second, mean, most)
		memory[ranks] = mean
	}
	t.Log(table)
	require.Less(t, memory[256], 2*memory[16], "sixteen times the ranks must not double a rank's memory")
}
