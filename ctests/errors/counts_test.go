package errors

import (
	"testing"

	"github.com/stretchr/testify/require"

	"dunlin/tools/mpitest"
)

func TestInsignificantArgumentsAreIgnored(t *testing.T) {
	program := mpitest.Compile(t, dunlin, "programs/insignificant.c", "-O0")
	for _, setting := range []string{"DUNLIN_CHECK=0", "DUNLIN_CHECK=1"} {
		mpitest.RequirePassed(t, mpitest.Run(t, dunlin.Job(3, program).WithEnv(setting)), dunlin, 3)
	}
}

func TestAbsurdCountsGetAnError(t *testing.T) {
	program := mpitest.Compile(t, dunlin, "programs/absurd.c", "-O0")
	result := mpitest.Run(t, dunlin.Job(3, "sh", "-c", `ulimit -v 3500000 && exec "$0"`, program))
	mpitest.RequireQuietPass(t, result, 3)
}

func TestCallsStayWithinArraySections(t *testing.T) {
	result := mpitest.Run(t, dunlin.Job(2, mpitest.Compile(t, dunlin, "programs/reach.f90", "-O0")))
	result.RequireSuccess(t)
	require.Equal(t, "  0 -1  1 -1  0 -1  1 -1\n", result.Stdout)
}
