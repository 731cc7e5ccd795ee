package host

import (
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"dunlin/tools/mpitest"
)

// requireSilentEnd runs a program with no launcher, so that any output is the library's.
func requireSilentEnd(t *testing.T, status int, words ...string) {
	t.Helper()
	result := mpitest.Run(t, mpitest.Command{Args: after("ulimit -c 0", words...)})
	require.Equal(t, status, result.Status, result)
	require.Empty(t, result.Stdout+result.Stderr)
}

func TestFaultIsThePrograms(t *testing.T) {
	const statusFromHandler = 42
	for _, place := range []string{"op", "core", "program"} {
		t.Run(place, func(t *testing.T) {
			requireSilentEnd(t, 128+int(syscall.SIGSEGV), mpitest.Program(t, "fault.c"), place)
			requireSilentEnd(t, statusFromHandler, mpitest.Program(t, "fault.c"), place, "handled")
		})
	}
}

func TestSignalHandlerCanAbort(t *testing.T) {
	for _, moment := range []string{"fault", "short", "long", "asleep"} {
		for _, level := range []string{"single", "multiple"} {
			t.Run(moment+"-"+level, func(t *testing.T) {
				result := mpitest.Run(t, dunlin.Job(2, mpitest.Program(t, "handler_aborts.c"), moment, level))
				require.Equal(t, 7, result.Status, result)
				require.Equal(t, "rank 0 of 2 caught a signal\n", result.Stdout)
				require.Regexp(t, `\Ampiexec: rank 0 .* called MPI_Abort\(MPI_COMM_WORLD, 7\)\n\z`, result.Stderr)
			})
		}
	}
}

func TestBrokenPipeStillKills(t *testing.T) {
	requireSilentEnd(t, 128+int(syscall.SIGPIPE), mpitest.Program(t, "signal_state.c"), "broken-pipe")
}
