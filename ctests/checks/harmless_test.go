package checks

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"dunlin/tools/mpitest"
)

const (
	tolerant = "DUNLIN_TOLERATE=1"
	noData   = "in which they have no data"
	lastCall = "whose data is never received"
	oddOp    = "takes bytes or logicals for numbers"
	moreRoom = "a broadcast on MPI_COMM_WORLD receives less than its count says"
)

var openMPI, mpich = mpitest.OpenMPI4(), mpitest.MPICH5()

func harmlessFor(t *testing.T, vendor mpitest.MPI) string {
	return mpitest.Compile(t, vendor, "programs/harmless.c", "-O0")
}

func requireOneWarning(t *testing.T, result mpitest.Result, ranks int, warning string) {
	mpitest.RequirePassed(t, result, dunlin, ranks)
	require.Equal(t, 1, strings.Count(result.Stderr, "dunlin: "), result)
	require.Regexp(t, `\Adunlin: warning: .*`+warning, result.Stderr)
}

// Each program is first shown to give right results on the MPI that it is built for.
func TestHarmlessMistakesWarnOnce(t *testing.T) {
	for _, m := range []struct {
		name    string
		vendor  mpitest.MPI
		warning string
	}{
		{"empty-on-root", mpich, noData}, {"empty-on-others", openMPI, noData}, {"empty-at-the-end", mpich, noData},
		{"empty-immediate", openMPI, noData}, {"crossed-forms", mpich, "out of turn"},
		{"idle-ranks", mpich, noData}, {"idle-in-intercommunicator", mpich, noData},
		{"last-broadcast", openMPI, lastCall}, {"last-on-other", openMPI, lastCall}, {"last-on-freed", openMPI, lastCall},
		{"last-for-some", openMPI, lastCall}, {"last-reduce", openMPI, lastCall}, {"last-barrier", openMPI, lastCall},
		{"byte-arithmetic", openMPI, oddOp}, {"larger-count", openMPI, moreRoom},
		{"logical-arithmetic", openMPI, oddOp}, {"empty-unpack", openMPI, "finds less data than its count says"},
		{"no-buffer", openMPI, "has no room in an attached buffer"}, {"aliased", openMPI, "the same memory for its input and output"},
	} {
		t.Run(m.name, func(t *testing.T) {
			t.Parallel()
			program := harmlessFor(t, m.vendor)
			mpitest.RequirePassed(t, mpitest.Run(t, m.vendor.Job(3, program, m.name)), m.vendor, 3)
			requireOneWarning(t, mpitest.Run(t, dunlin.Job(3, program, m.name)), 3, m.warning)
		})
	}
}

func TestHarmlessMistakesInEveryAlgorithm(t *testing.T) {
	for name, warning := range map[string]string{"larger-counts": moreRoom, "empty-on-others": noData, "idle-ranks": noData, "last-broadcast": lastCall} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			program := harmlessFor(t, openMPI)
			if name == "last-broadcast" { // for the other ABI too
				program = harmlessFor(t, mpich)
			}
			requireOneWarning(t, mpitest.Run(t, dunlin.Job(10, program, name)), 10, warning)
			requireOneWarning(t, twoHosts.Run(t, dunlin.Job(6, "-hosts", "host1:3,host2:3", program, name)).Result, 6, warning)
		})
	}
}

func TestAReportNamesTheSettingThatGetsPastIt(t *testing.T) {
	for _, name := range []string{"swapped", "extra-broadcast", "smaller-count", "other-op", "short-unpack", "byte-arithmetic", "larger-counts", "overtaken", "no-buffer"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			job := dunlin.Job(5, harmlessFor(t, mpich), name)
			stopped := mpitest.Run(t, job)
			require.Equal(t, 1, stopped.Status, stopped)
			require.Contains(t, stopped.Stderr+stopped.Details, tolerant)
			result := mpitest.Run(t, job.WithEnv(tolerant))
			mpitest.RequirePassed(t, result, dunlin, 5)
			require.Contains(t, result.Stderr, "dunlin: warning: ")
		})
	}
}

func TestRanksMayDifferInTolerance(t *testing.T) {
	t.Parallel()
	program := harmlessFor(t, mpich)
	result := mpitest.Run(t, dunlin.Job(2, program, "none", ":", "-n", "2", "env", tolerant, program, "none"))
	mpitest.RequireQuietPass(t, result, 4)
}
