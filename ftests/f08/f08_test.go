// Package f08 tests what Dunlin promises of mpi_f08 beyond what every vendor gives.
package f08

import (
	"testing"

	"github.com/stretchr/testify/require"

	"dunlin/tools/mpitest"
)

var dunlin = mpitest.Dunlin()

const checks = "../standard/support/checks.f90"

func TestArraySections(t *testing.T) {
	for _, builder := range []mpitest.MPI{dunlin, mpitest.MPICH4(), mpitest.MPICH5Fortran()} {
		t.Run(builder.ID, func(t *testing.T) {
			t.Parallel()
			flags := []string{"programs/sections.f90", "-O0", "-w"}
			if builder.ID == dunlin.ID { // an optimizer must not move a buffer's loads and stores past a wait
				flags = append(flags[:1], "-O2")
			}
			program := mpitest.Compile(t, builder, checks, flags...)
			for _, setting := range []string{"DUNLIN_FABRICS=shm", "DUNLIN_FABRICS=tcp", "DUNLIN_CHECK=1"} {
				result := mpitest.Run(t, dunlin.Job(3, program, t.TempDir()+"/file").WithEnv(setting))
				mpitest.RequirePassed(t, result, dunlin, 3)
				require.Empty(t, result.Stderr, setting)
			}
		})
	}
}

// MPICH 4.0 lacks some of these calls.
func TestNewerCalls(t *testing.T) {
	for _, builder := range []mpitest.MPI{dunlin, mpitest.MPICH5Fortran()} {
		t.Run(builder.ID, func(t *testing.T) {
			t.Parallel()
			program := mpitest.Compile(t, builder, checks, "programs/newer.f90", "-O0")
			mpitest.RequirePassed(t, mpitest.Run(t, dunlin.Job(2, program)), dunlin, 2)
		})
	}
}

func TestAProfilerSeesBuffersOfAnyShape(t *testing.T) {
	t.Parallel()
	program := mpitest.Compile(t, dunlin, checks, "programs/profiled.f90")
	mpitest.RequirePassed(t, mpitest.Run(t, dunlin.Job(2, program)), dunlin, 2)
}

func TestIntelsDescriptors(t *testing.T) {
	intel := mpitest.IntelMPI()
	program := mpitest.Compile(t, intel, "programs/intel_descriptor.c", mpitest.PeersPath("impi", "lib", "libmpifort.so.12"))
	for _, library := range []mpitest.MPI{intel, dunlin} {
		mpitest.RequirePassed(t, mpitest.Run(t, library.Job(1, program)), library, 1)
	}
}
