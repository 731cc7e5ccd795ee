package launcher

import (
	"strings"
	"syscall"
	"testing"
	"time"

	"dunlin/tools/mpitest"

	"github.com/stretchr/testify/require"
)

func TestNoRankSurvivesSIGKILL(t *testing.T) {
	const everywhere, joined = "before inside outside", "inside outside"
	for name, c := range map[string]struct{ script, places string }{
		"direct":        {`exec "$@"`, everywhere},
		"wrapper":       {`bash -c '"$@"; true' inner "$@"; true`, everywhere},
		"new session":   {`setsid --wait "$@"; true`, joined},
		"PID namespace": {`unshare --user --map-current-user --pid --fork "$@"; true`, joined},
	} {
		for where := range strings.FieldsSeq(c.places) {
			t.Run(name+" "+where, func(t *testing.T) {
				if strings.Contains(c.script, "unshare --user") {
					mpitest.UserNamespaces.Check(t)
				}
				job := start(t, dunlin.Job(2, wrapped(c.script, mpitest.Program(t, "linger.c"), where)...))
				pids := job.ready(2)
				job.signal(syscall.SIGKILL)
				requireGone(t, pids)
			})
		}
	}
}

func TestSignalReachesTheHandlerThenKills(t *testing.T) {
	for sig, heard := range map[syscall.Signal]string{syscall.SIGINT: "signal 02\n", syscall.SIGTERM: "signal 15\n"} {
		t.Run(sig.String(), func(t *testing.T) {
			t.Parallel()
			job := start(t, dunlin.Job(2, mpitest.Program(t, "linger.c"), "inside"))
			pids := job.ready(2)
			job.signal(sig)
			status, output := job.wait()
			require.Equal(t, 128+int(sig), status)
			require.Regexp(t, "^"+heard+heard+"mpiexec: the job was ended by SIG[A-Z]+\n$", output)
			requireGone(t, pids)
		})
	}
}

func TestSignalDecidesTheStatusOfAJobThatThenDeadlocks(t *testing.T) {
	job := start(t, dunlin.Job(2, "-grace", "600", mpitest.Program(t, "linger.c"), "deadlock").WithEnv("DUNLIN_DEADLOCK=end"))
	job.ready(2)
	job.signal(syscall.SIGTERM)
	status, output := job.wait()
	require.Equal(t, 143, status, output)
	require.Contains(t, output, "dunlin: deadlock")
}

func TestSecondSignalCutsTheGraceShort(t *testing.T) {
	job := start(t, dunlin.Job(1, "-grace", "600", mpitest.Program(t, "linger.c"), "outside"))
	job.ready(1)
	job.signal(syscall.SIGINT)
	job.expect("signal 02")
	time.Sleep(500 * time.Millisecond) // any sooner would count as the same request
	job.signal(syscall.SIGINT)
	status, _ := job.wait()
	require.Equal(t, 130, status)
}

func TestProgramMayFinishOnASignal(t *testing.T) {
	for sig, script := range map[syscall.Signal]string{syscall.SIGTERM: `exec "$@"`, syscall.SIGUSR1: `"$@"; true`} {
		job := start(t, dunlin.Job(2, wrapped(script, mpitest.Program(t, "linger.c"), "finish")...))
		job.ready(2)
		job.signal(sig)
		status, output := job.wait()
		require.Zero(t, status, output)
		require.Regexp(t, `^(signal \d\d\n){2}$`, output)
	}
}

func TestSignalEndsAJobWhoseOutputIsStuck(t *testing.T) {
	job := start(t, dunlin.Job(2, "yes"))
	job.expect("y\n")
	job.signal(syscall.SIGTERM)
	requireGone(t, []int{job.cmd.Process.Pid})
	status, _ := job.wait()
	require.Equal(t, 143, status)
}
