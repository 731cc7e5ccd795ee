//go:build everything

package verbs

import (
	"testing"

	"dunlin/tools/mpitest"
)

// These take too long for every change: go test -tags everything -timeout 1h -run Every ./ctests/verbs

func TestEveryProgram(t *testing.T) {
	mpitest.RunBatch(t, mpitest.EveryProgram(t, "verbs"), inGuest)
}

func TestEveryContract(t *testing.T) {
	mpitest.RunBatch(t, []mpitest.BatchJob{fabricTests(t)}, inGuest)
}
