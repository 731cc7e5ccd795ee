package starters

import (
	"fmt"
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dunlin/tools/mpitest"
)

// Each rank stops mpiexec for longer than a limit of mpiexec's, and needs only a moment after that.
func TestMpiexecsLimitsLeaveOutSuspension(t *testing.T) {
	t.Parallel()
	subtests := mpitest.Concurrently(t)
	defer subtests.Wait()
	const suspend = "kill -STOP $PPID; sleep 6; kill -CONT $PPID; sleep 0.3; echo done"
	subtests.Run("timeout", func(t *testing.T) {
		requireLines(t, []string{"done"}, run(t, own.start("-n 1 -timeout 5", "sh", "-c", suspend)...))
	})
	subtests.Run("grace", func(t *testing.T) {
		const script = `trap 'trap "" TERM; eval "$0"; exit 0' TERM; kill -TERM $PPID; while :; do sleep 0.1; done`
		require.Equal(t, "done\n", run(t, own.start("-n 1 -grace 5", "sh", "-c", script, suspend)...).Stdout)
	})
}

func TestCommandsNameTheLimitThatStopsThem(t *testing.T) {
	// Root has no limit on processes. This user has no other, and can reach the tree wherever it is.
	asUser := fmt.Sprintf("setpriv --reuid %d --inh-caps +dac_override --ambient-caps +dac_override prlimit", 1<<30+os.Getpid())
	dunlin := mpitest.BuildPath("bin", "dunlin")
	for _, c := range []struct {
		limit, setting string
		command        []string
	}{
		{"ulimit -n", "prlimit --nofile=6", own.start(own.local, "true")},
		{"ulimit -n", "prlimit --nofile=40", own.start("-n 20", "sleep", "60")},
		{"ulimit -n", "prlimit --nofile=6", []string{dunlin, "status"}},
		{"ulimit -n", "prlimit --nofile=6", []string{dunlin, "info", mpitest.Program(t, "hello.c")}},
		{"ulimit -n", "salloc -w host1,host2,host3 prlimit --nofile=20", own.start("-n 3", "true")},
		{"ulimit -u", asUser + " --nproc=2", own.start(own.local, "true")},
		{"ulimit -u", asUser + " --nproc=30", own.start("-n 40", "sleep", "60")},
		{"ulimit -d", "prlimit --data=2000000", own.start(own.local, "true")},
	} {
		result := run(t, launcher{}.start(c.setting, c.command...)...)
		assert.NotZero(t, result.Status, "%v", result)
		assert.Contains(t, result.Stderr, c.limit, "%v", result)
		assert.NotContains(t, result.Stderr, "goroutine")
	}
}
