// Package checks tests what Dunlin says about mismatched collectives, threads that overlap, and under DUNLIN_CHECK,
// and the page of mpiexec --profile.
package checks

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"dunlin/tools/mpitest"
)

var (
	dunlin   = mpitest.Dunlin()
	twoHosts = mpitest.Hosts{Count: 2}
)

const thorough = "DUNLIN_CHECK=1"

type program struct{ source, flag string }

var inC, inFortran = program{"mistakes.c", "-pthread"}, program{"mistakes.f90", "-fopenmp"}

func (p program) path(t *testing.T) string {
	return mpitest.Compile(t, dunlin, "programs/"+p.source, p.flag, "-O0")
}

// pattern turns text into a regular expression. In it, ... is anything within a line, and
// @mark@ is the place of the line that has that comment.
func (p program) pattern(t *testing.T, text string) string {
	text = strings.ReplaceAll(regexp.QuoteMeta(text), `\.\.\.`, ".*")
	return regexp.MustCompile(`@.*?@`).ReplaceAllStringFunc(text, func(mark string) string {
		return fmt.Sprintf(`at %s:%d \(\S+\)`, p.source, mpitest.MarkedLine(t, "programs/"+p.source, strings.Trim(mark, "@")))
	})
}

// A mistake's report has a headline, and then a line for each side.
type mistake struct {
	program
	name, env string
	lines     []string
}

func errorIn(p program, name, env string, lines ...string) mistake {
	return mistake{p, name, env, lines}
}

const (
	mismatch = "mismatched collectives on MPI_COMM_WORLD: "
	oneInt   = "1 MPI_INT = 4 bytes"
	always   = "DUNLIN_CHECK=0"
	overlap  = "two threads are communicating at once, which needs MPI_THREAD_MULTIPLE, and the program asked for "
	types    = "the datatypes of a send and its receive on MPI_COMM_WORLD differ (MPI_ERR_TYPE)"
)

var acrossHosts = []mistake{
	errorIn(inC, "two-roots", always, mismatch+"the roots differ (MPI_ERR_ROOT)",
		"rank 0: MPI_Bcast("+oneInt+", root=0) @two-roots@", "rank 1: MPI_Bcast("+oneInt+", root=1) @two-roots@"),
	errorIn(inC, "long", always, mismatch+"the sizes differ (MPI_ERR_TRUNCATE)",
		"rank 0: MPI_Bcast(100000 MPI_INT = 400000 bytes, root=0) @long@", "rank 1: MPI_Bcast(3 MPI_INT = 12 bytes, root=0) @long@"),
	errorIn(inC, "left-out", always, "mismatched collectives on rows: one rank has left a call out (MPI_ERR_OTHER)",
		"rank 0: MPI_Barrier @left-out@", "rank 1: is in MPI_Finalize, and has not made that call"),
	errorIn(inFortran, "op", always, mismatch+"the operations differ (MPI_ERR_OP)",
		"rank 0: MPI_Allreduce(1 MPI_INTEGER = 4 bytes, op=MPI_SUM) @op@", "rank 1: MPI_Allreduce(1 MPI_INTEGER = 4 bytes, op=MPI_MAX) @op@"),
	errorIn(inFortran, "overlap", always, overlap+"MPI_THREAD_FUNNELED...", "thread ...: MPI_Recv(...) @overlap@", "thread ...: MPI_Recv(...) @overlap@"),
	errorIn(inFortran, "signature", thorough, types,
		"rank 0: MPI_Send(4 MPI_INTEGER = 16 bytes, tag=3) @signature@", "rank 1: MPI_Recv(4 MPI_REAL = 16 bytes) @signature last@"),
}

var onOneHost = []mistake{
	errorIn(inFortran, "two-roots", always, mismatch+"the roots differ...", "rank 0: MPI_Bcast(...root=0) @two-roots@", "rank 1: MPI_Bcast(...root=1) @two-roots@"),
	errorIn(inC, "two-roots-for-long", always, mismatch+"the roots differ...", "rank 0: ...root=0) @two-roots-for-long@", "rank 1: ...root=1) @two-roots-for-long@"),
	errorIn(inC, "late-roots", always, mismatch+"the roots differ...", "rank 0: MPI_Bcast("+oneInt+", root=0) @late-roots@", "rank 1: MPI_Bcast("+oneInt+", root=1) @late-roots@"),
	errorIn(inC, "late-call", always, mismatch+"the calls differ...", "rank 0: MPI_Allgather(...) @late-call@", "rank 1: MPI_Alltoall(...) @late-size@"),
	errorIn(inC, "late-size", always, mismatch+"the sizes differ...", "rank 0: MPI_Alltoall(2 MPI_INT...) @late-size@", "rank 1: MPI_Alltoall(1 MPI_INT...) @late-size@"),
	errorIn(inC, "short", always, mismatch+"the sizes differ (MPI_ERR_COUNT)", "rank 0: MPI_Bcast(3 MPI_INT...) @short@", "rank 1: MPI_Bcast(5 MPI_INT...) @short@"),
	errorIn(inC, "empty", always, mismatch+"the sizes differ...", "rank 0: MPI_Bcast(3 MPI_INT...) @empty@", "rank 1: MPI_Bcast(0 bytes, root=0) @empty@"),
	errorIn(inC, "empty-then-more", always, mismatch+"the sizes differ...", "rank 0: MPI_Bcast(3 MPI_INT...) @empty@", "rank 1: MPI_Bcast(0 bytes, root=0) @empty@"),
	errorIn(inC, "empty-then-many", always, mismatch+"the sizes differ...", "rank 0: MPI_Bcast(3 MPI_INT...) @empty@", "rank 1: MPI_Bcast(0 bytes, root=0) @empty@"),
	errorIn(inC, "no-room", always, mismatch+"one rank sends data that the other does not receive...", "rank 0: MPI_Gatherv(root=0) @no-room@", "rank 1: MPI_Gatherv(root=0) @no-room@"),
	errorIn(inC, "no-root", always, mismatch+"the calls differ...", "rank 0: MPI_Finalize @finalize last@", "rank 1: MPI_Bcast(...) @no-root@"),
	errorIn(inC, "op", always, mismatch+"the operations differ...", "rank 0: MPI_Allreduce(...MPI_SUM) @op@", "rank 1: MPI_Allreduce(...MPI_MAX) @op@"),
	errorIn(inC, "type", always, mismatch+"the datatypes of a reduction differ...", "rank 0: MPI_Allreduce(1 MPI_INT...) @type@", "rank 1: MPI_Allreduce(1 MPI_FLOAT...) @type@"),
	errorIn(inC, "call", always, mismatch+"the calls differ...", "rank 0: MPI_Allreduce(...) @call@", "rank 1: MPI_Barrier @call last@"),
	errorIn(inC, "finalize", always, mismatch+"the calls differ...", "rank 0: MPI_Barrier @finalize@", "rank 1: MPI_Finalize @finalize last@"),
	errorIn(inC, "accept", always, mismatch+"the calls differ...", "rank 0: MPI_Comm_accept @accept@", "rank 1: MPI_Finalize @finalize last@"),
	errorIn(inC, "fence", always, "mismatched collectives...: the calls differ...", "rank 0: MPI_Win_fence @fence@", "rank 1: MPI_Win_free @fence last@"),
	errorIn(inC, "read-all", always, "mismatched collectives...: the calls differ...", "rank 0: MPI_File_read_all @read-all@", "rank 1: MPI_File_close @read-all last@"),
	errorIn(inC, "dup-split", always, mismatch+"the calls differ...", "rank 0: MPI_Comm_dup @dup-split@", "rank 1: MPI_Comm_split @dup-split last@"),
	errorIn(inC, "immediate", always, mismatch+"the operations differ...", "rank 0: MPI_Ireduce(...MPI_SUM, root=0) @immediate@", "rank 1: MPI_Ireduce(...MPI_MIN, root=0) @immediate@"),
	errorIn(inC, "persistent", always, mismatch+"the roots differ...", "rank 0: MPI_Bcast_init(...root=0) @persistent@", "rank 1: MPI_Bcast_init(...root=1) @persistent@"),
	errorIn(inC, "persistent-empty", always, mismatch+"the sizes differ...", "rank 0: MPI_Bcast_init(3 MPI_INT...) @persistent-empty@", "rank 1: MPI_Bcast_init(0 bytes, root=0) @persistent-empty@"),
	errorIn(inC, "freed", always, "mismatched collectives...: one rank has left a call out...", "rank 0: MPI_Barrier @left-out@", "rank 1: has freed the communicator without making that call"),

	errorIn(inC, "overlap", always, overlap+"MPI_THREAD_SERIALIZED...", "thread ...: MPI_...(...dest=1, tag=8...) @overlap@", "thread ...: MPI_Recv(...source=1, tag=7...) @blocked@"),
	errorIn(inC, "hammer", always, overlap+"...", "thread ...: MPI_Sendrecv(...", "thread ...: MPI_Sendrecv(..."),

	errorIn(inC, "signature", thorough, types, "rank 0: MPI_Send(4 MPI_INT = 16 bytes, tag=3) @signature@", "rank 1: MPI_Recv(6 MPI_FLOAT = 24 bytes) @signature last@"),
	errorIn(inC, "records", thorough, types, "rank 0: MPI_Send(32 bytes of mixed types, tag=3) @signature@", "rank 1: MPI_Recv(48 bytes of mixed types) @signature last@"),
	errorIn(inC, "bcast-signature", thorough, types, "rank 0: MPI_Bcast(sends 4 MPI_INT...) @bcast-signature@", "rank 1: MPI_Bcast(expects 4 MPI_FLOAT...) @bcast-signature@"),
	errorIn(inC, "overlapping", thorough, "buffers in use on MPI_COMM_WORLD overlap (MPI_ERR_BUFFER)",
		"rank 1: MPI_Irecv(writes 16 bytes ...) @overlapping@", "rank 1: MPI_Isend(reads 16 bytes ...) @overlapping last@"),
	errorIn(inC, "modified", thorough, "a buffer was modified while it was being sent on MPI_COMM_WORLD (MPI_ERR_BUFFER)",
		"rank 1: MPI_Isend(reads 16 bytes ...) @modified@", "rank 1: MPI_Wait(...) @modified last@"),
	errorIn(inC, "modified-collective", thorough, "a buffer was modified...",
		"rank 1: MPI_Iallreduce(reads 16 bytes ...) @modified-collective@", "rank 1: MPI_Wait(...) @modified-collective last@"),
}

func (m mistake) require(t *testing.T, result mpitest.Result) {
	require.Equal(t, 1, result.Status, result)
	require.NotContains(t, result.Details, "%!")
	require.Contains(t, result.Details, tolerant)
	require.NotContains(t, result.Stderr, "dunlin: ", "mpiexec makes the one report")
	require.Regexp(t, m.pattern(t, "cause: ... "+m.lines[0]+"\n...  ...\n...  ...\n"), result.Details)
	for _, side := range m.lines[1:] {
		require.Regexp(t, m.pattern(t, "  "+side+"\n"), result.Details)
	}
}

func TestMistakes(t *testing.T) {
	for _, m := range slices.Concat(acrossHosts, onOneHost) {
		t.Run(m.source+" "+m.name, func(t *testing.T) {
			t.Parallel()
			m.require(t, mpitest.Run(t, dunlin.Job(2, m.path(t), m.name).WithEnv(m.env)))
		})
	}
	for _, m := range acrossHosts {
		t.Run(m.source+" "+m.name+" on two hosts", func(t *testing.T) {
			t.Parallel()
			m.require(t, twoHosts.Run(t, dunlin.Job(2, "-hosts", twoHosts.List(), m.path(t), m.name).WithEnv(m.env)).Result)
		})
	}
}

func TestOneReportWhenEveryRankSeesAMistake(t *testing.T) {
	t.Parallel()
	result := mpitest.Run(t, dunlin.Job(8, inC.path(t), "two-roots-for-long"))
	require.Equal(t, 1, strings.Count(result.Stderr+result.Details, mismatch), result)
}

func TestRanksReportUnderAnotherLauncher(t *testing.T) {
	t.Parallel()
	result := mpitest.Run(t, mpitest.Command{Args: slices.Concat(mpitest.MPICH4().Launcher, []string{"-n", "2", inC.path(t), "op"})})
	require.Regexp(t, inC.pattern(t, "dunlin: rank ...: "+mismatch+"...\n  rank 0: ... @op@\n  rank 1: ... @op@\n"), result.Stderr)
}

func requireFinished(t *testing.T, result mpitest.Result) string {
	result.RequireSuccess(t)
	require.Equal(t, "finished\n", result.Stdout, result)
	return result.Stderr
}

func TestNoAlarm(t *testing.T) {
	for _, name := range []string{"harmless", "returned", "turns", "queries", "correct", "signature", "modified", "leaks"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			require.Empty(t, requireFinished(t, mpitest.Run(t, dunlin.Job(2, inC.path(t), name))))
		})
	}
	t.Run("thorough", func(t *testing.T) {
		t.Parallel()
		require.Empty(t, requireFinished(t, mpitest.Run(t, dunlin.Job(4, inC.path(t), "correct").WithEnv(thorough))))
	})
}

func TestRanksMayDifferInTheSetting(t *testing.T) {
	t.Parallel()
	job := func(name string) mpitest.Result {
		return mpitest.Run(t, dunlin.Job(2, inC.path(t), name, ":", "-n", "2", "env", thorough, inC.path(t), name))
	}
	require.Empty(t, requireFinished(t, job("correct")))
	require.Contains(t, requireFinished(t, job("leaks")), "this datatype was never freed (6000 times, on ranks 2-3)")
}

func TestWarningsComeOnceForTheJob(t *testing.T) {
	for _, w := range []struct {
		mistake
		ranks int
	}{
		{errorIn(inC, "spare-room", always, "a collective on MPI_COMM_WORLD receives less than its count says (12 times, on ranks 0-3)",
			"  rank 0: MPI_Scatterv(sends "+oneInt+", root=0) @spare-room@"), 4},
		{errorIn(inC, "harmless", thorough, "the datatypes of a send and its receive on MPI_COMM_WORLD differ, though the bytes keep their meaning",
			"  rank 1: MPI_Bcast(expects 4 MPI_BYTE...) @bytes@"), 2},
		{errorIn(inC, "two-roots", "DUNLIN_TOLERATE=1", mismatch+"the roots differ...", "  rank 1: MPI_Bcast(...root=1) @two-roots@"), 2},
		{errorIn(inFortran, "leaks", thorough, "this datatype was never freed (2 times, on ranks 0-1)\n  rank 0: MPI_Type_contiguous @leaked type@",
			"this request was never completed or freed (2 times, on ranks 0-1)\n  rank 0: MPI_Irecv @leaked request@"), 2},
		{errorIn(inC, "leaks", thorough, "this datatype was never freed (24000 times, on ranks 0-7)\n  rank 0: MPI_Type_contiguous @leaked type@",
			"this communicator was never freed (8 times, on ranks 0-7)\n  rank 0: MPI_Comm_dup @leaked comm@",
			"this request was never completed or freed (8 times, on ranks 0-7)\n  rank 0: MPI_Irecv @leaked request@",
			"a message on communicator ... was never received (8 times, on ranks 0-7)\n  rank 7: MPI_Send(2 MPI_INT = 8 bytes, tag=2) @leaked message@"), 8},
	} {
		t.Run(w.source+" "+w.name, func(t *testing.T) {
			t.Parallel()
			stderr := requireFinished(t, twoHosts.Run(t, dunlin.Job(w.ranks, "-hosts", twoHosts.List(), w.path(t), w.name).WithEnv(w.env)).Result)
			for _, line := range w.lines {
				require.Regexp(t, w.pattern(t, line+"\n"), stderr)
			}
			require.LessOrEqual(t, strings.Count(stderr, "\n"), 10, stderr)
		})
	}
}
