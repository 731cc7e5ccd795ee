package starters

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"dunlin/tools/mpitest"
)

func TestRankWithoutEnvironmentJoinsMpiexec(t *testing.T) {
	closed := []string{"bash", "-c", `exec {PMI_FD}>&- && exec "$@"`, "bash"}
	swapped := mpitest.Compile(t, mpitest.OpenMPI4(), "programs/hello.c")
	for _, words := range [][]string{
		{"env", "-i", mpitest.Program(t, "hello.c")},
		{"timeout", "60", "env", "-i", mpitest.Program(t, "hello.c")},
		{"unshare", "--pid", "--fork", "--mount-proc", "env", "-i", mpitest.Program(t, "hello.c")},
		append(slices.Clone(closed), "env", "-i", mpitest.Program(t, "hello.c")),
		append(slices.Clone(closed), mpitest.Program(t, "hello.c")),
		{"bash", "-c", `exec {PMI_FD}>&- && env -u PMI_SIZE "$0"; exit $?`, mpitest.Program(t, "hello.c")},
		{"env", "-i", mpitest.BuildPath("bin", "dunlin"), "exec", swapped},
		{"sh", "-c", `env -i PMI_FD=$PMI_FD PMI_RANK=$PMI_RANK PMI_SIZE=$PMI_SIZE "$0"; exit $?`, mpitest.Program(t, "hello.c")},
	} {
		result := run(t, own.start(own.cyclic, words...)...)
		requireLines(t, greetings(4), result)
		assert.Empty(t, result.Stderr)
	}
}

func TestRankWithoutEnvironmentJoinsThroughItsWrapper(t *testing.T) {
	underEach(t, []launcher{srunPMI2, srunPMIx, mpich4, openMPI4}, func(t *testing.T, l launcher) {
		requireLines(t, greetings(4), run(t, l.start(l.cyclic, "timeout", "60", "env", "-i", mpitest.Program(t, "hello.c"))...))
	})
}

func TestHelperWithoutEnvironmentSaysThatItIsAlone(t *testing.T) {
	underEach(t, []launcher{own, srunPMI2, mpich4}, func(t *testing.T, l launcher) {
		result := run(t, l.start(l.local, "sh", "-c", `env -i "$0" && env -i DUNLIN_ALONE=1 "$0" && "$0"`, mpitest.Program(t, "hello.c"))...)
		requireLines(t, append(greetings(2), slices.Repeat(greetings(1), 4)...), result)
		assert.Equal(t, 2, strings.Count(result.Stderr, "has cleared the launcher's variables"), result)
	})
}

func TestHelperBehindACommandLeavesTheRankAlone(t *testing.T) {
	const script = `[ "$PMI_RANK" = 1 ] || env -u DUNLIN_LAUNCHER timeout 60 "$0"; "$0"`
	requireLines(t, append(greetings(2), greetings(1)...), run(t, own.start(own.local, "sh", "-c", script, mpitest.Program(t, "hello.c"))...))
}

func TestTaskWithoutEnvironmentSaysSo(t *testing.T) {
	underEach(t, []launcher{srunPMIx, mpich4, openMPI5}, func(t *testing.T, l launcher) {
		// One that finds no other task waits in its command, so that the other finds it.
		result := run(t, l.start(l.local, "env", "-i", mpitest.Program(t, "hello.c"), "sleep 5")...)
		assert.NotZero(t, result.Status, "%v", result)
		assert.Contains(t, result.Stderr, "the launcher's variables have been cleared")
	})
}

func TestBatchScriptMayClearTheEnvironment(t *testing.T) {
	output := t.TempDir() + "/output"
	cleared := "env -i " + mpitest.Program(t, "hello.c")
	run(t, "sbatch", "--wait", "-N", "1", "-n", "2", "-o", output, "--wrap", cleared+" && exec "+cleared).RequireSuccess(t)
	requireLines(t, slices.Repeat(greetings(1), 2), run(t, "cat", output))
}
