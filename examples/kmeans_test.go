package examples

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"dunlin/tools/mpitest"
)

func runKMeans(t *testing.T, m mpitest.MPI, ranks int, args ...string) mpitest.Result {
	program := mpitest.Compile(t, m, "kmeans/kmeans.c")
	return mpitest.Run(t, m.Job(ranks, append([]string{program}, args...)...))
}

// answer is the output from the first centre on: all that doesn't depend on the run.
func answer(t *testing.T, result mpitest.Result) string {
	result.RequireSuccess(t)
	_, text, _ := strings.Cut(result.Stdout, "centre 0")
	require.Contains(t, text, "The result matches the serial run.")
	return text
}

func TestKMeansAgreesWithAnotherMPI(t *testing.T) {
	result := runKMeans(t, mpitest.Dunlin(), 4)
	require.Equal(t, answer(t, runKMeans(t, mpitest.MPICH4(), 2)), answer(t, result))
	require.Contains(t, result.Stdout, "160000 points, 1 master and 3 workers, on Dunlin")
}

func TestKMeansWithMoreWorkersThanPoints(t *testing.T) {
	result := runKMeans(t, mpitest.Dunlin(), 12, "9")
	require.Equal(t, answer(t, runKMeans(t, mpitest.Dunlin(), 2, "9")), answer(t, result))
	require.Contains(t, result.Stdout, "9 points, 1 master and 11 workers")
}

func TestKMeansRejectsBadUsage(t *testing.T) {
	for _, result := range []mpitest.Result{
		runKMeans(t, mpitest.Dunlin(), 1),
		runKMeans(t, mpitest.Dunlin(), 2, "7"),
		runKMeans(t, mpitest.Dunlin(), 2, "100k"),
	} {
		require.Equal(t, 1, result.Status, "%v", result)
		require.Contains(t, result.Stderr, "usage:")
	}
}
