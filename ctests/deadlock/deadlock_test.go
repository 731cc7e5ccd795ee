// Package deadlock tests that a deadlocked job ends with a report, and that no other does.
package deadlock

import (
	"fmt"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dunlin/tools/mpitest"
)

const inC, inFortran = "programs/stuck.c", "programs/stuck.f90"

// withLines replaces each @mark with the place of the call that has that comment.
func withLines(t *testing.T, source, text string) string {
	return regexp.MustCompile(`@\w+`).ReplaceAllStringFunc(text, func(mark string) string {
		return fmt.Sprintf("at %s:%d ", filepath.Base(source), mpitest.MarkedLine(t, source, mark[1:]))
	})
}

func requireReport(t *testing.T, result mpitest.Result, source string, want ...string) {
	t.Helper()
	require.NotZero(t, result.Status, result)
	require.NotContains(t, result.Stdout, "finished", result)
	require.Equal(t, 1, strings.Count(result.Stderr, "dunlin: deadlock: "), result)
	require.LessOrEqual(t, strings.Count(result.Stderr, "\n"), 24, result)
	for _, text := range want {
		require.Contains(t, result.Stderr, withLines(t, source, text))
	}
}

var deadlocks = []struct {
	scenario string
	ranks    int
	want     []string
}{
	{"head_to_head", 2, []string{
		"ranks 0 and 1 wait for each other",
		"rank 1: MPI_Send(count=100000, datatype=MPI_INT, dest=0, tag=7, comm=MPI_COMM_WORLD) @send",
		"waits for rank 1 to receive 400000 bytes with tag 7 on MPI_COMM_WORLD",
		"with DUNLIN_TOLERATE=1 it buffers any size", "set DUNLIN_DEADLOCK=off",
	}},
	{"ring", 5, []string{"0 -> 1 -> 2 -> 3 -> 4 -> 0", "source=1, tag=3, comm=MPI_COMM_WORLD) @receive"}},
	{"wildcard", 4, []string{"ranks 0-3: MPI_Recv(count=1, datatype=MPI_INT, source=MPI_ANY_SOURCE, tag=MPI_ANY_TAG"}},
	{"wrong_tag", 2, []string{"fits but for its tag: 4 bytes from rank 1 with tag 5", "rank 1: MPI_Finalize() @finalize"}},
	{"wrong_communicator", 2, []string{
		"fits but for its communicator: 4 bytes from rank 0 (the job's rank 1) with tag 5 on reversed", "comm=reversed) @ssend",
	}},
	{"absent_from_barrier", 6, []string{"MPI_Barrier(comm=MPI_COMM_WORLD) @barrier", "rank 5: MPI_Probe(source=0, tag=1, comm=MPI_COMM_WORLD) @probe"}},
	{"wait_any", 3, []string{"MPI_Waitany(count=2) @waitany", "or for a message from rank 2 with tag 2"}},
	{"bystander", 3, []string{"ranks 1 and 2 wait for each other", "rank 0: not seen waiting"}},
	{"detach", 2, []string{"rank 0: MPI_Buffer_detach() @detach", "waits for rank 1 to receive 400000 bytes with tag 7"}},
	{"unready", 2, []string{"@partitions", "has not called MPI_Pready for partition 1", "waits for partitions from rank 0"}},
	{"lock_order", 2, []string{"waits for the lock on rank 1 of window grid", "has locked, or is locking, ranks 0-1"}},
	{"no_post", 2, []string{"@complete", "waits for rank 1 to call MPI_Win_post on window grid", "MPI_Win_fence(assert=0, win=grid) @fence"}},
	{"threads_all_stuck", 2, []string{"another thread: MPI_Recv", "@thread", "@receive"}},
	{"threads_many_stuck", 2, []string{"another thread: MPI_Recv", "@thread", "fits but for its tag"}},
}

// onOneAndTwoHosts runs a job both ways, at the same time as other such jobs: they mostly sleep.
func onOneAndTwoHosts(subtests *mpitest.Subtests, name string, ranks int, command []string, check func(*testing.T, mpitest.Result)) {
	dunlin, hosts := mpitest.Dunlin(), mpitest.Hosts{Count: 2}
	subtests.Run(name, func(t *testing.T) { check(t, mpitest.Run(t, dunlin.Job(ranks, command...))) })
	subtests.Run(name+"-2-hosts", func(t *testing.T) {
		job := dunlin.Job(ranks, append([]string{"-hosts", hosts.List(), "-ppn", "1"}, command...)...)
		check(t, mpitest.Run(t, hosts.Command(job)))
	})
}

func TestDeadlocksAreReported(t *testing.T) {
	subtests := mpitest.Concurrently(t)
	defer subtests.Wait()
	for _, d := range deadlocks {
		onOneAndTwoHosts(subtests, d.scenario, d.ranks, []string{mpitest.Program(t, inC), d.scenario}, func(t *testing.T, result mpitest.Result) {
			requireReport(t, result, inC, d.want...)
		})
	}
	onOneAndTwoHosts(subtests, "fortran", 2, []string{mpitest.Program(t, inFortran)}, func(t *testing.T, result mpitest.Result) {
		requireReport(t, result, inFortran, "root=1, comm=MPI_COMM_WORLD) @bcast", "source=0, tag=4, comm=MPI_COMM_WORLD) @receive")
	})
	subtests.Run("srun", func(t *testing.T) {
		srun := mpitest.Command{Args: []string{"srun", "--mpi=pmi2", "-N2", "-n2", mpitest.Program(t, inC), "head_to_head"}}
		requireReport(t, mpitest.Run(t, mpitest.Hosts{Count: 2, Slurm: true}.Command(srun)), inC, deadlocks[0].want...)
	})
	subtests.Run("no launcher", func(t *testing.T) {
		requireReport(t, mpitest.Run(t, mpitest.Command{Args: []string{mpitest.Program(t, inC), "ring"}}), inC, "rank 0 waits for itself")
	})
}

func TestReportsFitAScreenAt256Ranks(t *testing.T) {
	if !mpitest.Thorough() {
		t.Skip("core/deadlock has a cheaper form; set DUNLIN_TEST_ALL=1 for this one")
	}
	for scenario, want := range map[string]string{
		"head_to_head":        "also in that MPI_Send",
		"ring":                "256 ranks each wait for the next: 0 -> 1 -> 2 -> 3 -> ... -> 253 -> 254 -> 255 -> 0",
		"absent_from_barrier": "rank 255: MPI_Probe",
	} {
		requireReport(t, mpitest.Run(t, mpitest.Dunlin().Job(256, mpitest.Program(t, inC), scenario)), inC, want)
	}
}

func TestJobsThatMayGoOnAreLeftAlone(t *testing.T) {
	subtests := mpitest.Concurrently(t)
	defer subtests.Wait()
	for scenario, ranks := range map[string]int{"slow": 6, "polling": 2} {
		onOneAndTwoHosts(subtests, scenario, ranks, []string{mpitest.Program(t, inC), scenario}, func(t *testing.T, result mpitest.Result) {
			require.Equal(t, strings.Repeat("finished\n", ranks), result.RequireSuccess(t).Stdout)
			require.Empty(t, result.Stderr)
		})
	}
	onOneAndTwoHosts(subtests, "threads", 2, []string{mpitest.Program(t, inC), "threads_late"}, func(t *testing.T, result mpitest.Result) {
		require.Equal(t, "finished\nfinished\n", result.RequireSuccess(t).Stdout)
		require.Equal(t, 1, strings.Count(result.Stderr, "warning: this may be a deadlock"), result)
		require.Contains(t, result.Stderr, "has other threads, which may still call MPI")
	})
	for scenario, processes := range map[string]int{"threads_generalized": 2, "other_job": 3} {
		subtests.Run(scenario, func(t *testing.T) {
			result := mpitest.Run(t, mpitest.Dunlin().Job(2, mpitest.Program(t, inC), scenario))
			require.Equal(t, strings.Repeat("finished\n", processes), result.RequireSuccess(t).Stdout)
			require.Empty(t, result.Stderr)
		})
	}
	subtests.Run("open_port", func(t *testing.T) {
		result := mpitest.Run(t, mpitest.Dunlin().Job(2, "-timeout", "9", mpitest.Program(t, inC), "open_port"))
		require.Equal(t, 110, result.Status, result)
		require.Equal(t, 1, strings.Count(result.Stderr, "warning: this may be a deadlock"), result)
		require.Contains(t, result.Stderr, "rank 0 has a port open")
	})
	for setting, reports := range map[string]int{"Keep": 1, "off": 0} {
		subtests.Run(setting, func(t *testing.T) {
			job := mpitest.Dunlin().Job(4, mpitest.Program(t, inC), "head_to_head").WithEnv("DUNLIN_DEADLOCK=" + setting)
			// The job must still be there well after a report, or after the time that one takes.
			const script = `"$@" 2>stderr & sleep 5
				until (($0 == 0)) || grep -qs 'dunlin: deadlock: ' stderr; do sleep 0.1; done
				sleep 3; kill $!; wait $!; status=$?; cat stderr >&2; exit $status`
			job.Args, job.Dir = append([]string{"bash", "-c", script, strconv.Itoa(reports)}, job.Args...), t.TempDir()
			result := mpitest.Run(t, job)
			require.Equal(t, 128+int(syscall.SIGTERM), result.Status, result)
			require.Equal(t, reports, strings.Count(result.Stderr, "dunlin: deadlock: "), result)
			assert.Len(t, regexp.MustCompile(`rank \d is pid \d+ on `).FindAllString(result.Stderr, -1), 2*reports, result)
		})
	}
}

func TestABadSettingIsRefused(t *testing.T) {
	result := mpitest.Run(t, mpitest.Dunlin().Job(1, mpitest.Program(t, inC), "ring").WithEnv("DUNLIN_DEADLOCK=maybe"))
	require.NotZero(t, result.Status)
	require.Contains(t, result.Stderr, "DUNLIN_DEADLOCK="+strconv.Quote("maybe")+": it must be end, keep or off")
}
