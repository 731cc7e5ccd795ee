package launcher

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"dunlin/tools/mpitest"
)

// again runs some of this package's tests once more, with a prefix that makes mpiexec spread their ranks.
func again(t *testing.T, hosts mpitest.Hosts, prefix, tests string) {
	self, err := os.Executable()
	require.NoError(t, err)
	names := strings.Fields(tests)
	command := shell(prefix+` sh -c '[ "$("$mpiexec" -n 1 hostname)" = host2 ] && exec "$@"' sh "$@"`,
		self, "-test.v", "-test.parallel=4", "-test.run", "^Test("+strings.Join(names, "|")+")$")
	command.Timeout = 5 * time.Minute
	result := hosts.Run(t, command)
	require.Zero(t, result.Status, result.Stdout+result.Stderr)
	for _, name := range names {
		require.Regexp(t, "--- (PASS|SKIP): Test"+name+" ", result.Stdout) // one that is skipped reports that itself
	}
}

// Rank 0 is one hop from mpiexec, rank 1 is two, and rank 2 is mpiexec's own child.
func TestPromisesHoldOverSSH(t *testing.T) {
	t.Parallel()
	file := filepath.Join(t.TempDir(), "hosts")
	require.NoError(t, os.WriteFile(file, []byte("host2:1\nhost3:1\nhost1:1\n"), 0o644))
	again(t, mpitest.Hosts{Count: 3}, "HYDRA_HOST_FILE="+file+" I_MPI_HYDRA_BRANCH_COUNT=1", `
		SeveralPrograms ProgramIsFoundWhereUsersExpect JobThatCannotStart WrapperRunsProgramsInTurn
		ChildOutlivesASuccessfulJob LibraryOpenedLaterRunsOnDunlin
		StdinReachesRankZeroIntact StdinGoesWhereItIsTold LinesDoNotInterleave FlushedPromptShows StreamsStayApart
		OutputGoesWhereItIsTold ClosedReaderEndsTheJobQuietly LostOutputIsAFailure
		FailingRankIsNamed WrapperCannotHideAFailure RankThatNeverJoins FailureAfterFinalizeLetsTheOthersFinish
		AbortFlushesEveryRank AbortOutputWaitsForASlowReader FailedJobLeavesNoRank TimeLimit
		NoRankSurvivesSIGKILL SignalReachesTheHandlerThenKills SecondSignalCutsTheGraceShort ProgramMayFinishOnASignal
		SignalEndsAJobWhoseOutputIsStuck TypedInputAndEndOfFile LinesShowAtOnceOnATerminal CtrlCReachesEachHandlerOnce
		CtrlZStopsAndResumesTheRanks BackgroundJobLeavesInputToTheShell`)
}

func TestPromisesHoldUnderSlurm(t *testing.T) {
	t.Parallel()
	again(t, mpitest.Hosts{Count: 3, Slurm: true}, "salloc -Q -N 2 -w host2,host3", `
		SeveralPrograms JobThatCannotStart StdinReachesRankZeroIntact FlushedPromptShows AbortFlushesEveryRank
		FailedJobLeavesNoRank NoRankSurvivesSIGKILL CtrlCReachesEachHandlerOnce CtrlZStopsAndResumesTheRanks`)
}
