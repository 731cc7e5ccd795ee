// Package tools tests the tool interface, and the other calls whose answers are Dunlin's own.
package tools

import (
	"testing"

	"dunlin/tools/mpitest"
)

var dunlin = mpitest.Dunlin()

func TestToolInterface(t *testing.T) {
	for _, builder := range []mpitest.MPI{dunlin, mpitest.MPICH4(), mpitest.OpenMPI5(), mpitest.StandardABI()} {
		t.Run(builder.ID, func(t *testing.T) {
			t.Parallel()
			program := mpitest.Compile(t, builder, "programs/variables.c")
			mpitest.RequirePassed(t, mpitest.Run(t, dunlin.Job(2, program, "shm", "tcp")), dunlin, 2)
			mpitest.RequirePassed(t, mpitest.Run(t, dunlin.Job(2, program, "tcp", "shm")), dunlin, 2)
		})
	}
}

func TestChoicesAndRefusals(t *testing.T) {
	for _, builder := range []mpitest.MPI{dunlin, mpitest.StandardABI()} {
		mpitest.RequirePassed(t, mpitest.Run(t, dunlin.Job(2, mpitest.Compile(t, builder, "programs/choices.c"))), dunlin, 2)
	}
}
