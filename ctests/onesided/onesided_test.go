package onesided

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"dunlin/tools/mpitest"
)

var everywhere = []setup{oneHost, loopback, twoHosts}

func TestEveryPairOfSixteenRanks(t *testing.T) {
	inEach(t, []setup{oneHost, twoHosts}, func(t *testing.T, s setup) { s.requirePasses(t, 16, "every_pair.c") })
}

func TestAFenceKeepsTheNextEpochOffATargetsOwnBuffers(t *testing.T) {
	inEach(t, []setup{oneHost, loopback}, func(t *testing.T, s setup) { s.requirePasses(t, 4, "fence_ring.c") })
}

func TestEpochsNeedNothingOfTheTarget(t *testing.T) {
	for _, activity := range []string{"sleeps", "computes", "chats", "reduces"} {
		t.Run(activity, func(t *testing.T) {
			inEach(t, everywhere, func(t *testing.T, s setup) { s.requirePasses(t, 3, "absent_target.c", activity) })
		})
	}
}

func TestContendedTotalsAreExact(t *testing.T) {
	inEach(t, everywhere, func(t *testing.T, s setup) { s.requirePasses(t, 8, "contention.c") })
}

func TestExclusiveLocksDoNotStarve(t *testing.T) {
	inEach(t, everywhere, func(t *testing.T, s setup) { s.requirePasses(t, 6, "writer_starvation.c") })
}

func TestSeveralLocksDoNotDeadlock(t *testing.T) {
	inEach(t, everywhere, func(t *testing.T, s setup) { s.requirePasses(t, 4, "lock_order.c") })
}

func TestNonblockingCallsNeedNoMoreCalls(t *testing.T) {
	inEach(t, everywhere, func(t *testing.T, s setup) { s.requirePasses(t, 4, "overlap.c") })
}

func TestCallbacksStayOnTheProgramsThread(t *testing.T) {
	inEach(t, []setup{oneHost, loopback}, func(t *testing.T, s setup) { s.requirePasses(t, 3, "callbacks.c") })
}

func TestOwnMemoryNeedsNoProcessVM(t *testing.T) {
	noProcessVM.requirePasses(t, 3, "../standard/rma_transfer.c")
	noProcessVM.requirePasses(t, 3, "absent_target.c", "sleeps")
	noProcessVM.requirePasses(t, 4, "contention.c")
}

func TestIdleWindowsCostNothing(t *testing.T) {
	inEach(t, []setup{oneHost, twoHosts}, func(t *testing.T, s setup) {
		t.Parallel()
		result := s.requirePasses(t, 2, "idle.c")
		require.Less(t, slices.Max(result.Figures(t, "percent")), 2.0)
		// If either the runtime's monitor or the progress thread never settles, it makes about 100.
		require.Less(t, slices.Max(result.Figures(t, "wake-ups in the quietest second")), 30.0)
	})
}

func TestThousandsOfWindowsLeakNothing(t *testing.T) {
	inEach(t, []setup{oneHost, loopback}, func(t *testing.T, s setup) {
		windows := "2000"
		if s.overTCP {
			windows = "1000"
		}
		result := s.requirePasses(t, 2, "many_windows.c", windows)
		require.Less(t, slices.Max(result.Figures(t, "MB")), 8.0)        // Go collects no garbage until it has 4 MB
		require.Less(t, slices.Max(result.Figures(t, "mappings")), 30.0) // the Go runtime may add a few threads
		require.Zero(t, slices.Max(result.Figures(t, "descriptors")))
	})
}

func TestLargeAccessesNeedNoCopyOfTheData(t *testing.T) {
	inEach(t, []setup{oneHost, loopback}, func(t *testing.T, s setup) {
		require.Less(t, slices.Max(s.requirePasses(t, 2, "large_accesses.c").Figures(t, "MB")), 30.0)
	})
}

func TestSharedWindowLargerThanDevShm(t *testing.T) {
	mpitest.UserNamespaces.Check(t)
	c := dunlin.Job(2, mpitest.Program(t, "large_shared.c"))
	c.Args = append([]string{mpitest.RequireProgram(t, "unshare", "install the Debian package util-linux"),
		"--user", "--map-root-user", "--mount",
		"sh", "-c", `mount -t tmpfs -o size=64k tmpfs /dev/shm && exec "$@"`, "sh"}, c.Args...)
	mpitest.RequirePassed(t, mpitest.Run(t, c), dunlin, 2)
}

func TestShortEpochIsOneRoundTrip(t *testing.T) {
	inEach(t, []setup{loopback, twoHosts}, func(t *testing.T, s setup) {
		for _, segments := range s.requirePasses(t, 2, "round_trips.c").Figures(t, "segments") {
			require.InDelta(t, 1, segments, 0.05)
		}
	})
}

func TestMistakesReturnTheirClassAndTouchNothing(t *testing.T) {
	inEach(t, everywhere, func(t *testing.T, s setup) { s.requirePasses(t, 4, "mistakes.c") })
}

// The program prints the first offset of its access, or for a dynamic window the address.
func TestAccessOutsideTheWindowNamesTheOffsets(t *testing.T) {
	for _, flavor := range []string{"own", "allocated", "dynamic"} {
		t.Run(flavor, func(t *testing.T) {
			inEach(t, []setup{oneHost, loopback}, func(t *testing.T, s setup) {
				result := s.run(t, 2, mpitest.Program(t, "mistakes.c"), flavor)
				require.NotZero(t, result.Status, result)
				first := regexp.QuoteMeta(strings.TrimSpace(result.Stdout))
				require.NotEmpty(t, first, result)
				require.Regexp(t, `\Adunlin: rank 1: MPI_(Put|Win_unlock): .*\b`+first+`\b.*\(MPI_ERR_RMA_RANGE\)\nmpiexec: rank 1 .*\n\z`,
					result.Messages())
				if flavor != "dynamic" {
					require.Regexp(t, `\b101[56]\b.*\b1000\b`, result.Messages())
				}
			})
		})
	}
}

// Ten ranks need more than one round of signals.
func TestAFenceThatIsLeftOutIsReported(t *testing.T) {
	const leftOut = `(?s)one rank has left a call out.*MPI_Win_fence.*is in MPI_Finalize`
	for _, c := range []struct {
		ranks                  int
		flavor, instead, cause string
	}{
		{3, "own", "free", `(?s)the calls differ.*MPI_Win_fence.*MPI_Win_free`},
		{2, "allocated", "free", `(?s)the calls differ.*MPI_Win_fence.*MPI_Win_free`},
		{10, "allocated", "free", `(?s)the calls differ.*MPI_Win_fence.*MPI_Win_free`},
		{3, "own", "finalize", leftOut},
		{3, "allocated", "finalize", leftOut},
		{10, "allocated", "finalize", leftOut},
		{3, "own", "wait", `(?s)deadlock.*waits for rank 2 to call MPI_Win_fence .*on window grid`},
		{3, "allocated", "wait", `(?s)deadlock.*waits for rank 2 to call MPI_Win_fence .*on window grid`},
	} {
		t.Run(fmt.Sprint(c.ranks, " ", c.flavor, " ", c.instead), func(t *testing.T) {
			t.Parallel()
			result := oneHost.run(t, c.ranks, mpitest.Program(t, "left_out.c"), c.flavor, c.instead)
			require.NotZero(t, result.Status, result)
			require.Regexp(t, c.cause, result.Stderr+result.Details)
		})
	}
}

func TestAWindowThatNoRankFreesIsNoMismatch(t *testing.T) {
	inEach(t, []setup{oneHost, loopback}, func(t *testing.T, s setup) {
		for _, flavor := range []string{"own", "allocated"} {
			require.Empty(t, s.run(t, 3, mpitest.Program(t, "left_out.c"), flavor, "leak").RequireSuccess(t).Messages())
		}
	})
}
