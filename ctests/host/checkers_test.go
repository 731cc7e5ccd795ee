package host

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"dunlin/tools/mpitest"
)

// A memory checker must find nothing in a correct program, and still find a mistake. Valgrind
// also sees one that happens inside MPI.
func TestMemoryCheckers(t *testing.T) {
	valgrind := append(mpitest.Memcheck(t), mpitest.Program(t, "memory_checked.c"))
	for finding, command := range map[string][]string{
		"Invalid write":        valgrind,
		"heap-buffer-overflow": {mpitest.Program(t, "memory_checked.c", "-fsanitize=address,undefined")},
	} {
		t.Run(finding, func(t *testing.T) {
			t.Parallel()
			for _, fabric := range []string{"shm", "tcp"} {
				job := dunlin.Job(2, command...).WithEnv("DUNLIN_FABRICS=" + fabric)
				job.Dir = t.TempDir()
				requirePasses(t, job)
			}
			job := dunlin.Job(2, slices.Concat(command, []string{"overrun"})...)
			job.Dir = t.TempDir()
			result := mpitest.Run(t, job)
			require.NotZero(t, result.Status)
			require.Contains(t, result.Stderr, finding)
			if command[0] == valgrind[0] {
				require.Greater(t, strings.Count(result.Stderr, finding), 2, result)
			}
		})
	}
}
