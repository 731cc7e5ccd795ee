package ftests

import (
	"path/filepath"
	"testing"

	"dunlin/tools/mpitest"
)

// MPICH 5's modules are for a later gfortran than Debian's.
func TestStandard(t *testing.T) {
	for _, source := range mpitest.Sources(t, "standard/*.f", "standard/*.f90") {
		name := filepath.Base(source)
		program := mpitest.Conformance{
			Compile:        func(t *testing.T, m mpitest.MPI) string { return mpitest.CompileStandardFortran(t, m, name) },
			Reference:      mpitest.MPICH4(),
			ReferenceRanks: 2,
			Builders:       []mpitest.MPI{mpitest.MPICH4(), mpitest.OpenMPI4(), mpitest.OpenMPI5()},
		}
		switch name {
		case "kinds.f90": // MPICH's MPI_SIZEOF takes few types and no matrices
			program.Reference, program.Builders = mpitest.OpenMPI4(), program.Builders[1:]
		case "collectives.f90", "strings.f90": // these have calls that are newer than Open MPI 4
			program.Builders = []mpitest.MPI{mpitest.MPICH4(), mpitest.OpenMPI5()}
		case "sessions.f90":
			program.Reference, program.Builders = mpitest.MPICH5Fortran(), []mpitest.MPI{mpitest.MPICH5Fortran(), mpitest.OpenMPI5()}
		case "f08.f90":
			program.Reference, program.Builders = mpitest.OpenMPI5(), append(program.Builders, mpitest.MPICH5Fortran())
		case "point_to_point.f90": // MPICH's MPI_WAITANY adds one to MPI_UNDEFINED
			program.Reference = mpitest.OpenMPI4()
		}
		t.Run(name, program.Test)
	}
}

// The vendor's own mpi_f08 library loads too, and must get no call.
func TestF08UnderPreload(t *testing.T) {
	for _, vendor := range []mpitest.MPI{mpitest.MPICH4(), mpitest.MPICH5Fortran(), mpitest.OpenMPI4(), mpitest.OpenMPI5()} {
		job := mpitest.MPICH5().Job(2, mpitest.CompileStandardFortran(t, vendor, "f08.f90"))
		mpitest.RequirePassed(t, mpitest.Run(t, job.WithEnv("LD_PRELOAD="+mpitest.BuildPath("lib", vendor.Library))), mpitest.Dunlin(), 2)
	}
}
