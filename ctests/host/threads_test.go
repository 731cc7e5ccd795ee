package host

import "testing"

func TestHelperThreadUnderFunneled(t *testing.T) {
	requirePasses(t, dunlin.Job(2, program(t, "helper_thread.c")))
}
