//go:build everything

package psm2

import (
	"testing"

	"dunlin/tools/mpitest"
)

// This takes too long for every change: go test -tags everything -run Every ./ctests/psm2
func TestEveryProgram(t *testing.T) {
	mpitest.RunBatch(t, mpitest.EveryProgram(t, "psm2", mpitest.WorkingHFI(t)...), oneHost.Command)
}
