package main

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"dunlin/tools/mpitest"
)

func withTimes(name string, c benchCase, seconds ...float64) *contender {
	return &contender{MPI: mpitest.MPI{Name: name}, seconds: map[benchCase][]float64{c: seconds}}
}

func TestReportComparesMediansWithTheFastestWorkingPeer(t *testing.T) {
	c := allCases[0]
	broken := withTimes("C", c, 1e-9)
	broken.failed = map[benchCase]bool{c: true}
	require.Equal(t,
		"| Scene | Case | Dunlin | A | B | C | Dunlin / fastest peer |\n"+
			"|---|---|--:|--:|--:|--:|--:|\n"+
			"| 2 ranks | ping-pong 8 B | 0.200 us | 24.0 ms | 0.500 us | failed | 0.40 |\n",
		report([]benchCase{c}, []*contender{
			withTimes("Dunlin", c, 9e-6, 1e-7, 2e-7), withTimes("A", c, 0.024), withTimes("B", c, 4e-7, 6e-7), broken,
		}))
}

func TestOnlyCompleteRunsOnTheRightLibraryCount(t *testing.T) {
	job := allCases[:2]
	const lines = "pingpong:8 2e-07\npingpong:1024 4e-07\n"
	times, err := parseTimes(mpitest.Result{Stdout: "2 ranks of Dunlin 1\n" + lines}, mpitest.Dunlin(), job)
	require.NoError(t, err)
	require.Equal(t, []float64{2e-7, 4e-7}, times)

	for name, result := range map[string]mpitest.Result{
		"another library": {Stdout: "2 ranks of MPICH Version: 4.0\n" + lines},
		"too few ranks":   {Stdout: "1 ranks of Dunlin 1\n" + lines},
		"cut short":       {Stdout: "2 ranks of Dunlin 1\npingpong:8 2e-07\n"},
		"failed":          {Stdout: "2 ranks of Dunlin 1\n" + lines, Status: 1},
	} {
		_, err := parseTimes(result, mpitest.Dunlin(), job)
		require.Error(t, err, name)
	}
}

// The kernels check their data, so this tests them and not their speed.
func TestEveryCaseRunsOnDunlin(t *testing.T) {
	c, err := newContender(t.Context(), mpitest.Dunlin(), t.TempDir())
	require.NoError(t, err)
	for _, job := range intoJobs(allCases) {
		require.NoError(t, c.measure(t.Context(), job, time.Millisecond))
	}
	for _, benchCase := range allCases {
		require.Len(t, c.seconds[benchCase], 1, "%v", benchCase)
	}
}
