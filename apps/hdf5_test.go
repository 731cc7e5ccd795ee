//go:build apps

package apps

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"dunlin/tools/mpitest"
)

// Debian's library is built against MPICH, which also reads the file as a second opinion.
func TestParallelHDF5(t *testing.T) {
	installed(t, "h5pcc.mpich", "libhdf5-mpich-dev")
	flags := mpitest.Run(t, mpitest.Command{Args: []string{"pkg-config", "--cflags", "--libs", "hdf5-mpich"}}).RequireSuccess(t).Stdout
	program := mpitest.Compile(t, mpitest.MPICH4(), "inputs/hdf5/field.c", strings.Fields(flags)...)
	path := filepath.Join(t.TempDir(), "field.h5")
	run := func(m mpitest.MPI, ranks int, verb string) (mpitest.Result, mpitest.LoaderLog) {
		job, log := mpitest.LogLoader(t, m.Job(ranks, program, verb, path))
		result := mpitest.Run(t, job).RequireSuccess(t)
		require.Equal(t, fmt.Sprintf("%d ranks %s %d values\n", ranks, verb, 2*600*480), result.Stdout, result)
		return result, log
	}
	result, log := run(mpitest.Dunlin(), 4, "write")
	requireRanOnDunlin(t, mpitest.Dunlin(), log, 4, result)
	result, log = run(mpitest.Dunlin(), 3, "read")
	requireRanOnDunlin(t, mpitest.Dunlin(), log, 3, result)

	_, log = run(mpitest.MPICH4(), 1, "read")
	for library := range log.Started(t) {
		require.NotEqual(t, "libdunlin.so", filepath.Base(library), "the second opinion ran on Dunlin")
	}
}
