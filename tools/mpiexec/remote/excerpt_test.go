package remote

import (
	"io"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestNodesOutputComesBeforeSrunsOwn(t *testing.T) {
	output := excerpt{fromStart: true}
	_, err := io.WriteString(&output, strings.Repeat("srun: error: host1: task 0: Terminated\nsrun: Terminating StepId=1.0\n", 3)+
		"slurmstepd: error: execve(): No such file or directory\n")
	require.NoError(t, err)
	require.Regexp(t, "^slurmstepd: .*No such file or directory; srun: ", output.String())
}
