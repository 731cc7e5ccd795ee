// Package limits tests how far Dunlin scales, and what it costs a rank. Run it with -v for the figures.
package limits

import (
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"dunlin/tools/mpitest"
)

var dunlin = mpitest.Dunlin()

func job(t *testing.T, ranks int, source string, args ...string) mpitest.Command {
	program := mpitest.Compile(t, dunlin, "programs/"+source)
	return dunlin.Job(ranks, append([]string{program}, args...)...)
}

func requirePasses(t *testing.T, job mpitest.Command) mpitest.Result {
	t.Helper()
	result := mpitest.Run(t, job).RequireSuccess(t)
	require.Regexp(t, `(?m)^passed on \d+ ranks of Dunlin`, result.Stdout)
	require.Empty(t, result.Stderr)
	return result
}

// measure runs a job, and returns the highest figure that a rank reports in that unit.
func measure(t *testing.T, job mpitest.Command, unit string) float64 {
	t.Helper()
	return slices.Max(requirePasses(t, job).Figures(t, unit))
}

func TestMemoryAfterInit(t *testing.T) {
	for _, ranks := range []int{1, 2, 32} {
		t.Run(fmt.Sprint(ranks, " ranks"), func(t *testing.T) {
			require.Less(t, measure(t, job(t, ranks, "footprint.c"), "MB"), 25.0)
		})
	}
}

func TestManyCommunicators(t *testing.T) {
	require.Less(t, measure(t, job(t, 2, "communicators.c"), "MB"), 1000.0)
}

func TestMessagesOver2GiB(t *testing.T) {
	require.Less(t, measure(t, job(t, 2, "huge_message.c"), "MB beyond the buffer"), 100.0)
}

func TestFloodOfUnexpectedMessages(t *testing.T) {
	for _, senders := range []int{1, 4} {
		t.Run(fmt.Sprint(senders, " senders"), func(t *testing.T) {
			require.Less(t, measure(t, job(t, senders+2, "flood.c"), "MB"), 200.0)
		})
	}
}

func TestWaitingRankSleeps(t *testing.T) {
	for _, call := range []string{"Recv", "Barrier", "Wait", "Probe"} {
		t.Run(call, func(t *testing.T) {
			t.Parallel()
			require.Less(t, measure(t, job(t, 2, "idle.c", call), "percent"), 5.0)
		})
	}
}

func TestSendingBeforeReceiving(t *testing.T) {
	for _, ranks := range []int{1, 2, 4} {
		requirePasses(t, job(t, ranks, "unsafe.c"))
	}
}

func TestCancellingSends(t *testing.T) {
	for _, ranks := range []int{1, 2, 3} {
		requirePasses(t, job(t, ranks, "cancel.c"))
	}
}

func TestSmallCollectivesAgreeInEveryForm(t *testing.T) {
	program := mpitest.Compile(t, dunlin, "programs/either_way.c", "-lm")
	for _, ranks := range []int{2, 3, 8, 9} {
		mpitest.RequirePassed(t, mpitest.Run(t, dunlin.Job(ranks, program)), dunlin, ranks)
	}
}

func TestWhatMayHappenWhileOperationsArePending(t *testing.T) {
	mpitest.RequirePassed(t, mpitest.Run(t, dunlin.Job(2, mpitest.Compile(t, dunlin, "programs/pending.c", "-pthread"))), dunlin, 2)
}

// A leak of 32 bytes for any one kind exceeds the limit more often than not.
func TestMakingAndFreeingLeavesNothing(t *testing.T) {
	require.Less(t, measure(t, job(t, 1, "churn.c", "programs/churn.c"), "MB more"), 1.5)
}

func TestRingEdges(t *testing.T) { requirePasses(t, job(t, 3, "ring_edges.c")) }

func TestRingPositionsWrap(t *testing.T) { requirePasses(t, job(t, 2, "long_stream.c")) }
