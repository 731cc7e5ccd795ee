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

func buildersFor(program string) []mpitest.MPI {
	if program == "old_and_rare.c" { // the others' headers lack either MPI-1's names or MPI 4.1's
		return []mpitest.MPI{mpitest.MPICH5(), mpitest.OpenMPI5()}
	}
	if program == "p2p_special_requests.c" { // it has MPI 4.1's calls
		return []mpitest.MPI{mpitest.OpenMPI5(), mpitest.StandardABI()}
	}
	if program == "sessions.c" { // Open MPI 4 has none
		return []mpitest.MPI{mpitest.MPICH4(), mpitest.OpenMPI5(), mpitest.StandardABI()}
	}
	all := []mpitest.MPI{mpitest.MPICH4(), mpitest.OpenMPI4(), mpitest.OpenMPI5(), mpitest.StandardABI()}
	if mpitest.Thorough() {
		return all
	}
	// Compiling takes most of the time, so the programs share the builders out. Each half has Open MPI's ABI.
	return all[len(program)%2*2:][:2]
}

func TestStandard(t *testing.T) {
	for _, source := range mpitest.Sources(t, "standard/*.c", "standard/*.cpp") {
		name := filepath.Base(source)
		t.Run(name, mpitest.Conformance{
			Compile: func(t *testing.T, m mpitest.MPI) string {
				flags := []string{"-pthread"}
				if m.ID != mpitest.Dunlin().ID {
					// Only Dunlin's header is held to compiling without a warning.
					flags = append(flags, "-w", "-O0")
				}
				if m.Library == mpitest.OpenMPI5().Library {
					flags = append(flags, m.WithNewerFunctions(t)...)
				}
				return mpitest.Compile(t, m, source, flags...)
			},
			Reference:      referenceFor(name),
			ReferenceRanks: 5,
			Builders:       buildersFor(name),
		}.Test)
	}
}

func TestStandardProgramsNeedNoLauncher(t *testing.T) {
	for _, source := range []string{"standard/init.c", "standard/threads_multiple.c", "standard/comm.c"} {
		program := mpitest.Compile(t, mpitest.Dunlin(), source, "-pthread")
		mpitest.RequirePassed(t, mpitest.Run(t, mpitest.Command{Args: []string{program}}), mpitest.Dunlin(), 1)
	}
}
