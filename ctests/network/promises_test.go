package network

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"dunlin/tools/mpitest"
)

// These are the promises of ctests/host and ctests/limits that sockets and the progress thread could break.

func TestProgramsCannotTell(t *testing.T) {
	for _, line := range []string{
		"../host/programs/handler_stack.c",
		"../host/programs/signal_state.c default",
		"../host/programs/signal_wait.c",
		"../host/programs/no_interruptions.c",
		"../host/programs/many_threads.c",
		"../host/programs/main_thread_exits.c",
		"../host/programs/fork_after_init.c",
		"../limits/programs/unsafe.c",
		"../limits/programs/cancel.c",
		"../limits/programs/pending.c",
	} {
		t.Run(filepath.Base(line), func(t *testing.T) {
			words := strings.Fields(line)
			words[0] = mpitest.Program(t, words[0])
			said := requirePassedOverTCP(t, mpitest.Run(t, onLoopback(t, 2, words...)), 2)
			require.Regexp(t, `\A(dunlin: .* forked .*\n)*\z`, said)
		})
	}
}

func TestDescriptors(t *testing.T) {
	require.Empty(t, requirePassedOverTCP(t, mpitest.Run(t, onLoopback(t, 8, mpitest.Program(t, "descriptors.c"))), 8))
}

func TestProfiledProgram(t *testing.T) {
	c := onLoopback(t, 2, mpitest.Program(t, "../host/programs/busy.c", "-pg"))
	require.Empty(t, requirePassedOverTCP(t, mpitest.Run(t, c), 2))
	require.FileExists(t, filepath.Join(c.Dir, "gmon.out"))
}

func TestSignalHandlerCanAbort(t *testing.T) {
	for _, moment := range []string{"fault", "core", "asleep"} {
		result := mpitest.Run(t, onLoopback(t, 2, mpitest.Program(t, "../host/programs/handler_aborts.c"), moment, "single"))
		require.Equal(t, 7, result.Status, result)
		require.Regexp(t, `\Ampiexec: rank 0 .* called MPI_Abort\(MPI_COMM_WORLD, 7\)\n\z`, result.Messages())
	}
}

func TestCosts(t *testing.T) {
	for _, test := range []struct {
		line  string
		ranks int
		unit  string
		limit float64
	}{
		{"footprint.c", 32, "MB", 25},
		{"huge_message.c", 2, "MB beyond the buffer", 100},
		{"flood.c", 4, "MB", 200},
		{"idle.c Recv", 2, "percent", 5},
	} {
		t.Run(test.line, func(t *testing.T) {
			words := strings.Fields(test.line)
			words[0] = mpitest.Program(t, "../limits/programs/"+words[0])
			result := mpitest.Run(t, onLoopback(t, test.ranks, words...))
			require.Empty(t, requirePassedOverTCP(t, result, test.ranks))
			require.Less(t, slices.Max(result.Figures(t, test.unit)), test.limit)
		})
	}
}
