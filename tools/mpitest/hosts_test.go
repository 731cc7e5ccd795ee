package mpitest_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"dunlin/tools/mpitest"
)

func TestHostsCountTrafficWhereItFlows(t *testing.T) {
	script := `head -c 1000000 /dev/zero | ssh host2 'wc -c; hostname'; echo "$WORD"; exit 3`
	result := mpitest.Hosts{Count: 3}.Run(t, mpitest.Command{Args: []string{"sh", "-c", script}, Env: []string{"WORD=a b"}})
	require.Equal(t, 3, result.Status, result)
	require.Equal(t, "1000000\nhost2\na b\n", result.Stdout)
	require.Greater(t, result.Sent["host1"], 1000000)
	require.Greater(t, result.Received["host2"], 1000000)
	require.Less(t, result.Received["host3"], 10000)
}

func TestHostsWithSlurm(t *testing.T) {
	result := mpitest.Hosts{Count: 2, Slurm: true}.Run(t, mpitest.Command{Args: []string{"sh", "-c", "srun -N 2 hostname | sort"}})
	require.Equal(t, "host1\nhost2\n", result.RequireSuccess(t).Stdout)
}
