package starters

import (
	"testing"

	"dunlin/tools/mpitest"
)

func TestVendorsProgramsRunOnDunlin(t *testing.T) {
	underEach(t, launchers, func(t *testing.T, l launcher) {
		for _, vendor := range mpitest.Peers() {
			built := mpitest.Compile(t, vendor, "programs/hello.c")
			requireLines(t, greetings(2), run(t, l.start(l.local, mpitest.BuildPath("bin", "dunlin"), "exec", built)...))
		}
	})
}

func TestVendorsProgramRunsAcrossHosts(t *testing.T) {
	built := mpitest.Compile(t, mpitest.OpenMPI5(), "programs/hello.c")
	underEach(t, launchers, func(t *testing.T, l launcher) {
		requireLines(t, greetings(4), run(t, l.start(l.cyclic, mpitest.BuildPath("bin", "dunlin"), "exec", built)...))
	})
}
