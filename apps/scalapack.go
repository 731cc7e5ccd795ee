package apps

import (
	"fmt"
	"path/filepath"

	"github.com/stretchr/testify/require"

	"dunlin/tools/mpitest"
)

// longLU runs ScaLAPACK's LU tester, on grids of 4 ranks. It checks its own residuals.
func longLU(t mpitest.T, ranks int, length float64) calculation {
	testers, _ := filepath.Glob("/usr/lib/*/scalapack/openmpi-tests/xdlu")
	require.NotEmpty(t, testers, "install the Debian package scalapack-mpi-test")
	const longestList, testsPerBlockSize = 20, 20 * 3 * 3 * 3
	blockSizes := min(scaled(8, length), longestList)
	list := fmt.Sprintln(blockSizes)
	for i := range blockSizes {
		list += fmt.Sprint(2+i%4, " ")
	}
	inputs := copyOf(t, "inputs/scalapack")
	amend(t, inputs, "LU.dat", "BLOCKS", list)
	return calculation{inputs, ranks, testers[:1], func(t mpitest.T, _, stdout string) []quantity {
		passed := numbers(t, capture(t, `(\d+) tests completed and passed`, stdout))[0]
		require.Equal(t, float64(blockSizes*testsPerBlockSize), passed, "tests passed")
		return []quantity{{"tests passed", passed, 0}}
	}}
}
