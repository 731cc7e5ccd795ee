package host

import (
	"testing"

	"dunlin/tools/mpitest"
)

func TestHelperThreadUnderFunneled(t *testing.T) {
	requirePasses(t, dunlin.Job(2, mpitest.Program(t, "helper_thread.c")))
}
