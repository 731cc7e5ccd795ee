package ctests

import (
	"path/filepath"
	"testing"

	"dunlin/tools/mpitest"
)

// referenceFor picks a vendor's MPI that passes a program. MPICH 5 is the only
// one with all of MPI 4.0, but some of these programs find faults in it.
func referenceFor(program string) mpitest.MPI {
	switch program {
	case "coll_rooted.c", // its MPI_Ibcast loses data on intercommunicators
		"coll_reduce.c", // its MPI_Reduce_scatter_block mishandles resized types
		"intercomm.c":   // it hangs after MPI_Comm_split of an intercommunicator
		return mpitest.OpenMPI5()
	}
	return mpitest.MPICH5()
}

func TestStandard(t *testing.T) {
	for _, source := range mpitest.Sources(t, "standard/*.c", "standard/*.cpp") {
		name := filepath.Base(source)
		t.Run(name, mpitest.Conformance{
			Compile: func(t *testing.T, m mpitest.MPI) string {
				flags := []string{"-pthread"}
				if m.ID != mpitest.Dunlin().ID {
					// Only Dunlin's header is held to compiling without a warning.
					flags = append(flags, "-w")
				}
				return mpitest.Compile(t, m, source, flags...)
			},
			Reference:      referenceFor(name),
			ReferenceRanks: 5,
			BeyondMPICH:    name == "old_and_rare.c", // it has calls from MPI 4.1
		}.Test)
	}
}

func TestStandardProgramsNeedNoLauncher(t *testing.T) {
	for _, source := range []string{"standard/init.c", "standard/threads_multiple.c", "standard/comm.c"} {
		program := mpitest.Compile(t, mpitest.Dunlin(), source, "-pthread")
		mpitest.RequirePassed(t, mpitest.Run(t, mpitest.Command{Args: []string{program}}), mpitest.Dunlin(), 1)
	}
}
