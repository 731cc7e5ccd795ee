package starters

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"

	"dunlin/tools/mpitest"
)

// runAbort ignores SIGPIPE, of which Intel's mpiexec can die as it ends a job on several hosts,
// with Intel's own library too.
func runAbort(t *testing.T, l launcher, layout, who string) mpitest.Result {
	return run(t, append([]string{"env", "--ignore-signal=PIPE"}, l.start(layout, mpitest.Program(t, "abort.c"), who)...)...)
}

func TestAbortDeliversStatusAndOutput(t *testing.T) {
	underEach(t, launchers, func(t *testing.T, l launcher) {
		for _, who := range []string{"one", "all"} {
			result := runAbort(t, l, l.uneven, who)
			assert.Equal(t, 7, result.Status, "%v", result)
			assert.Contains(t, result.Stderr, "called MPI_Abort(MPI_COMM_WORLD, 7)")
			for rank := range 6 {
				assert.Contains(t, result.Stdout, fmt.Sprintf("rank %d was here\n", rank))
			}
		}
	})
}

func TestAbortEndsRanksThatAreComputing(t *testing.T) {
	underEach(t, launchers, func(t *testing.T, l launcher) {
		result := runAbort(t, l, l.cyclic, "busy")
		assert.Equal(t, 7, result.Status, "%v", result)
		assert.Contains(t, result.Stdout, "rank 3 was here\n")
		assert.Contains(t, result.Stderr, "dunlin: rank 3: called MPI_Abort(MPI_COMM_WORLD, 7)")
	})
}
