package starters

import (
	"os"
	"path/filepath"
	"testing"

	"dunlin/tools/mpitest"

	"github.com/stretchr/testify/require"
)

// Each line has the rank, MPI_APPNUM, MPI_UNIVERSE_SIZE and maxprocs.
func TestWhatALauncherDoesNotKnowIsAbsent(t *testing.T) {
	facts := mpitest.Program(t, "facts.c")
	hydra, openMPI := []string{"0: 0 - -", "1: 1 - -", "2: 1 - -"}, []string{"0: 0 3 -", "1: 1 3 -", "2: 1 3 -"}
	want := map[string][]string{
		mpich4.name: hydra, openMPI4.name: openMPI, openMPI5.name: openMPI, own.name: {"0: 0 3 1", "1: 1 3 2", "2: 1 3 2"},
	}
	underEach(t, []launcher{own, mpich4, openMPI4, openMPI5}, func(t *testing.T, l launcher) {
		hosts := map[bool]string{false: "-hosts", true: "-H"}[l.library != ""] + " host1:3"
		requireLines(t, want[l.name], run(t, l.start(hosts+" -n 1", facts, ":", "-n", "2", facts)...))
	})
}

func TestSrunNumbersNoPrograms(t *testing.T) {
	programs := filepath.Join(t.TempDir(), "programs")
	require.NoError(t, os.WriteFile(programs, []byte("0 "+mpitest.Program(t, "facts.c")+"\n1 "+mpitest.Program(t, "facts.c")+"\n"), 0o644))
	underEach(t, []launcher{srunPMI2, srunPMIx, srunLibpmi}, func(t *testing.T, l launcher) {
		require.Regexp(t, `^([01]: - 2 -\n){2}$`, run(t, l.start(l.local, "--multi-prog", programs)...).RequireSuccess(t).Stdout)
	})
}
