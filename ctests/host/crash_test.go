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
			requireSilentEnd(t, 128+int(syscall.SIGSEGV), program(t, "fault.c"), place)
			requireSilentEnd(t, statusFromHandler, program(t, "fault.c"), place, "handled")
		})
	}
}

func TestBrokenPipeStillKills(t *testing.T) {
	requireSilentEnd(t, 128+int(syscall.SIGPIPE), program(t, "signal_state.c"), "broken-pipe")
}
