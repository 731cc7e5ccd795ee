package launcher

import (
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dunlin/tools/mpitest"
)

// requireReport checks that mpiexec's only line is the last, and blames a rank for a cause.
func requireReport(t *testing.T, result mpitest.Result, status int, rank, cause string) {
	t.Helper()
	host, err := os.Hostname()
	require.NoError(t, err)
	if host = regexp.QuoteMeta(host); os.Getenv("NETNS_HOSTS") != "" {
		host = `host\d`
	}
	require.Equal(t, status, result.Status, result)
	require.Equal(t, 1, strings.Count(result.Stderr, "mpiexec:"), result)
	require.Regexp(t, fmt.Sprintf(`(?m)^mpiexec: rank %s \(pid \d+ on %s\) %s.*\n\z`, rank, host, cause), result.Stderr)
}

func TestFailingRankIsNamed(t *testing.T) {
	for _, c := range []struct {
		how, code string
		status    int
		cause     string
	}{
		{"signal", "11", 139, `was killed by signal 11 \(SIGSEGV`},
		{"signal", "9", 137, `was killed by signal 9 \(SIGKILL`},
		{"exit", "5", 5, "exited with status 5 without calling MPI_Finalize"},
		{"exit", "0", 1, "exited with status 0 without calling MPI_Finalize"},
		{"fork", "5", 5, "exited with status 5 without calling MPI_Finalize"},
		{"abort", "3", 3, `called MPI_Abort\(MPI_COMM_WORLD, 3\)`},
		{"abort", "256", 1, `called MPI_Abort\(MPI_COMM_WORLD, 256\)`},
		{"abort", "0", 0, `called MPI_Abort\(MPI_COMM_WORLD, 0\)`},
	} {
		t.Run(c.how+c.code, func(t *testing.T) {
			t.Parallel()
			words := []string{mpitest.Program(t, "fail.c"), c.how, c.code}
			requireReport(t, run(t, 3, wrapped(`ulimit -c 0; exec "$@"`, words...)...), c.status, "1", c.cause)
		})
	}
}

func TestFatalErrorEndsTheJob(t *testing.T) {
	result := run(t, 3, mpitest.Program(t, "fail.c"), "fatal", "0")
	require.NotZero(t, result.Status)
	requireReport(t, result, result.Status, "1", ".*fatal MPI error")
}

func TestWrapperCannotHideAFailure(t *testing.T) {
	for _, script := range []string{`"$@"; exit 0`, `"$@"; sleep 600`} {
		for _, how := range []string{"exit", "fork"} {
			t.Run(how+" in "+script, func(t *testing.T) {
				t.Parallel()
				result := run(t, 2, wrapped(script, mpitest.Program(t, "fail.c"), how, "1")...)
				requireReport(t, result, 1, "1", ".* without calling MPI_Finalize")
			})
		}
	}
}

func TestStatusIsTheSameEveryTime(t *testing.T) {
	t.Parallel()
	for range 20 {
		requireReport(t, run(t, 4, mpitest.Program(t, "fail.c"), "abort", "7"), 7, "1", "called MPI_Abort")
		requireReport(t, run(t, 4, mpitest.Program(t, "fail.c"), "abort-all", "9"), 9, `\d`, "called MPI_Abort")
	}
	for range 5 {
		requireReport(t, run(t, 4, mpitest.Program(t, "fail.c"), "exit", "6"), 6, "1", "exited with status 6")
	}
}

func TestRankThatNeverJoins(t *testing.T) {
	t.Parallel()
	hello := mpitest.Program(t, "hello.c")
	requireReport(t, run(t, 2, hello, ":", "true"), 1, "2", "exited without calling MPI_Init")
	requireReport(t, run(t, 2, hello, ":", "sh", "-c", "exit 4"), 4, "2", "exited with status 4")
	requireReport(t, run(t, 1, "sleep", "600", ":", "false"), 1, "1", "exited with status 1")
	requireReport(t, run(t, 2, wrapped(`"$@"; [ "$PMI_RANK" = 0 ] || "$@"`, hello)...), 1, "0", "exited without calling MPI_Init")
}

func TestFailureAfterFinalizeLetsTheOthersFinish(t *testing.T) {
	t.Parallel()
	result := run(t, 2, mpitest.Program(t, "fail.c"), "late", "8")
	requireReport(t, result, 8, "1", "exited with status 8$")
	require.Contains(t, result.Stdout, "rank 0 was here")
}

func TestAbortFlushesEveryRank(t *testing.T) {
	result := run(t, 3, mpitest.Program(t, "fail.c"), "abort", "3")
	require.ElementsMatch(t, []string{"rank 0 was here", "rank 1 was here", "rank 2 was here"}, mpitest.Lines(result.Stdout))
}

func TestAbortFlushesFortran(t *testing.T) {
	for _, builder := range []mpitest.MPI{dunlin, mpitest.MPICH4()} {
		path := t.TempDir() + "/results"
		result := run(t, 2, mpitest.Compile(t, builder, "programs/abort.f90"), path)
		requireReport(t, result, 42, "1", "called MPI_Abort")
		assert.Contains(t, result.Stdout, "last words")
		written := mpitest.ReadFile(t, path)
		assert.Equal(t, "in the file\n", written)
	}
}

func TestAbortOutputWaitsForASlowReader(t *testing.T) {
	t.Parallel()
	const script = `set -o pipefail; "$mpiexec" -n 2 "$1" abort 3 500000 | { sleep 7; wc -l; }`
	result := mpitest.Run(t, shell(script, mpitest.Program(t, "fail.c")))
	requireReport(t, result, 3, "1", "called MPI_Abort")
	require.Equal(t, "500002\n", result.Stdout)
}

func TestFailedJobLeavesNoRank(t *testing.T) {
	t.Parallel()
	// These ignore SIGTERM, are in process groups of their own, and have not joined.
	words := wrapped(`timeout 600 "$@"; true`, mpitest.Program(t, "linger.c"), "before")
	job := start(t, dunlin.Job(1, append([]string{"sh", "-c", "read -r line; exit 3", ":", "-n", "2"}, words...)...))
	pids := job.ready(2)
	job.send("\n")
	status, _ := job.wait()
	require.Equal(t, 3, status)
	requireGone(t, pids)
}
