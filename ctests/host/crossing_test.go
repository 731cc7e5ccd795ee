package host

import (
	"cmp"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"dunlin/tools/mpitest"
)

// DUNLIN_STRESS_SECONDS makes each run that long.
func TestCrossingUnderStress(t *testing.T) {
	stress, seconds := mpitest.Program(t, "crossing_stress.c", "-lm"), cmp.Or(os.Getenv("DUNLIN_STRESS_SECONDS"), "3")
	length, err := time.ParseDuration(seconds + "s")
	require.NoError(t, err)
	for seed, refusal := range []string{"never", "always", "later"} {
		t.Run("membarrier refused "+refusal, func(t *testing.T) {
			job := dunlin.Job(2, "-bind-to", "none", stress, strconv.Itoa(seed), seconds, refusal)
			job.Timeout = length + 2*time.Minute
			result := mpitest.Run(t, job).RequireSuccess(t)
			t.Log(result.Stdout)
			require.Contains(t, result.Stdout, "passed on 2 ranks of Dunlin")
			require.Empty(t, result.Stderr)
		})
	}
}

func TestPerfReachesTheProgramsFrames(t *testing.T) {
	mpitest.Perf.Check(t)
	perf := mpitest.RequireProgram(t, "perf", "install the Debian package linux-perf")
	samples := filepath.Join(t.TempDir(), "perf.data")
	record := dunlin.Job(1, perf, "record", "-q", "-N", "-e", "cpu-clock:u", "-F", "499", "--call-graph", "dwarf", "-o", samples, mpitest.Program(t, "profiled.c", "-O2"))
	mpitest.RequirePassed(t, mpitest.Run(t, record), dunlin, 1)
	script := mpitest.Run(t, mpitest.Command{Args: []string{perf, "script", "-i", samples, "--no-inline", "-F", "ip,sym,dso"}}).RequireSuccess(t)
	var inCore, reaching int
	for stack := range strings.SplitSeq(script.Stdout, "\n\n") {
		if innermost, _, _ := strings.Cut(strings.TrimSpace(stack), "\n"); strings.Contains(innermost, "libdunlin.so") {
			if inCore++; strings.Contains(stack, " solve") && strings.Contains(stack, " main ") {
				reaching++
			}
		}
	}
	t.Logf("%d of %d samples", reaching, inCore)
	require.Positive(t, inCore)
	require.GreaterOrEqual(t, reaching, inCore*9/10)
}

func TestDebuggerReachesTheProgramsFrames(t *testing.T) {
	gdb := mpitest.RequireProgram(t, "gdb", "install the Debian package gdb")
	for _, optimisation := range []string{"-O0", "-O2"} {
		result := mpitest.Run(t, mpitest.Command{Args: []string{gdb, "-nx", "-batch", "-ex", "set breakpoint pending on",
			"-ex", "break dunlin/core/mpi/datatypes.(*Part).TypeVector", "-ex", "run", "-ex", "backtrace", mpitest.Program(t, "profiled.c", "-g", optimisation)}})
		require.Regexp(t, `(?s)#0 .*TypeVector.*MPI_Type_vector.* exchange .* solve .* main `, result.Stdout, result)
	}
}
