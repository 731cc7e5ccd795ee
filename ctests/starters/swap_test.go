package starters

import (
	"testing"

	"dunlin/tools/mpitest"
)

func TestVendorsProgramsRunOnDunlin(t *testing.T) {
	underEach(t, launchers, func(t *testing.T, l launcher) {
		for _, vendor := range mpitest.Peers() {
			built := mpitest.Compile(t, vendor, "programs/census.c")
			requireLines(t, census(2), run(t, l.start(l.local, mpitest.BuildPath("bin", "dunlin"), "exec", built)...))
		}
	})
}

func TestVendorsProgramRunsAcrossHosts(t *testing.T) {
	built := mpitest.Compile(t, mpitest.OpenMPI5(), "programs/census.c")
	underEach(t, launchers, func(t *testing.T, l launcher) {
		requireLines(t, census(4), run(t, l.start(l.cyclic, mpitest.BuildPath("bin", "dunlin"), "exec", built)...))
	})
}
