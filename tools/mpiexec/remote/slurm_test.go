package remote

import (
	"io"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestExitCodeStandsInForLostOutput(t *testing.T) {
	const cancelled = "slurmstepd-n1: error: *** STEP 1.0 ON n1 CANCELLED AT 2026-01-01T10:00:00 ***"
	for output, guess := range map[string]string{
		"srun: error: n3: task 2: Exited with exit code 2":                         "n3 probably cannot run /bin/mpiexec: no such file or directory; ",
		"srun: a warning; srun: error: n[1-2]: tasks 0-1: Exited with exit code 8": "n[1-2] probably cannot run /bin/mpiexec: exec format error; ",
		"srun: error: n3: task 2: Exited with exit code 13; srun: Terminating":     "n3 probably cannot run /bin/mpiexec: permission denied; ",
		"srun: error: n3: task 2: Exited with exit code 1":                         "",
		"srun: error: n3: task 2: Exited with exit code 137":                       "",
		"out of memory; srun: error: n3: task 2: Exited with exit code 2":          "",
		cancelled + "; srun: error: n3: task 2: Exited with exit code 2":           "n3 probably cannot run /bin/mpiexec: no such file or directory; ",
		"": "",
	} {
		s := step{launcher: &launcher{stderr: excerpt{fromStart: true}, ended: make(chan struct{})}, self: "/bin/mpiexec", listener: &listener{}}
		close(s.ended)
		_, err := io.WriteString(&s.stderr, strings.ReplaceAll(output, "; ", "\n"))
		require.NoError(t, err)
		require.Equal(t, output, s.ErrorOutput(), "every agent has run")
		s.listener.awaited = map[string]bool{"n3": true}
		require.Equal(t, guess+output, s.ErrorOutput())
	}
}
