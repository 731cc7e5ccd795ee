package errors

import (
	"testing"

	"dunlin/tools/mpitest"
)

func TestARefusedReceiveStoresNothing(t *testing.T) {
	program := mpitest.Compile(t, dunlin, "programs/refused_receive.c")
	for _, setting := range []string{"DUNLIN_CHECK=0", "DUNLIN_CHECK=1"} {
		mpitest.RequirePassed(t, mpitest.Run(t, dunlin.Job(2, program).WithEnv(setting)), dunlin, 2)
	}
}
