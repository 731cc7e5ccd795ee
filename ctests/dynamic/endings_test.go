package dynamic

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"dunlin/tools/mpitest"
)

// programs/endings.c explains the letters.
func TestEndings(t *testing.T) {
	const lostChild = `dunlin: rank \d: lost rank \d of spawned job 1 \(endings, pid \d+ on \S+\), which this job is connected to: `
	for name, test := range map[string]struct {
		parent, child string
		status        int
		printed       int // lines
		words         []string
	}{
		"finalize waits for a connected job":       {"E", "sg", 0, 0, nil},
		"a disconnected child does not wait":       {"dw", "dG", 0, 0, nil},
		"a disconnected parent does not wait":      {"dG", "dwp", 0, 2, nil},
		"freeing on both sides lets go too":        {"fw", "fG", 0, 0, nil},
		"a connected child dies":                   {"r", "k", 137, 0, []string{`mpiexec: spawned job 1: rank 1 .*SIGKILL`, lostChild}},
		"a connected child aborts":                 {"r", "a", 7, 0, []string{`spawned job 1: rank \d .*MPI_Abort`, lostChild}},
		"a parent aborts while its child computes": {"a", "z", 7, 0, []string{`rank \d of spawned job 1: lost rank \d of another job`}},
		"a child outlives its disconnected parent": {"dga", "dwsp", 7, 2, []string{`mpiexec: rank \d .*MPI_Abort`}},
		"a parent outlives its disconnected child": {"dwsp", "dga", 7, 2, []string{`spawned job 1: rank \d .*MPI_Abort`}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			result := mpitest.Run(t, local(t, dunlin.Job(2, mpitest.Program(t, "endings.c"), test.parent, test.child)))
			require.Equal(t, test.status, result.Status, result)
			require.Equal(t, test.printed, strings.Count(result.Stdout, "\n"), result)
			for _, pattern := range test.words {
				require.Regexp(t, pattern, result.Stderr)
			}
			if test.status == 0 || test.printed > 0 {
				require.NotContains(t, result.Stderr, "lost")
			}
		})
	}
}

func TestTheParentIsNoLeak(t *testing.T) {
	t.Parallel()
	job := local(t, dunlin.Job(1, mpitest.Program(t, "endings.c"), "f", "")).WithEnv("DUNLIN_CHECK=1")
	require.Empty(t, mpitest.Run(t, job).RequireSuccess(t).Stderr)
}

func TestOutputIsLabelledByJob(t *testing.T) {
	t.Parallel()
	job := local(t, dunlin.Job(1, "-prepend-pattern", "%g/%r ", mpitest.Program(t, "endings.c"), "p", "pn"))
	printed := mpitest.Run(t, job).RequireSuccess(t).Stdout
	for _, line := range []string{"0/0 parent 0", "1/0 child 0", "1/1 child 1", "1.1/0 child 0"} {
		require.Regexp(t, "(?m)^"+line, printed)
	}

	job = local(t, dunlin.Job(1, "-outfile-pattern", "out", mpitest.Program(t, "endings.c"), "p", "p"))
	require.Empty(t, mpitest.Run(t, job).RequireSuccess(t).Stdout)
	for file, want := range map[string]string{"out": `^parent 0.*\n$`, "out.1": `^(child .*\n){2}$`} {
		text := mpitest.ReadFile(t, job.Dir, file)
		require.Regexp(t, want, text)
	}
}

func TestTimeLimitCoversSpawnedJobs(t *testing.T) {
	t.Parallel()
	result := mpitest.Run(t, local(t, dunlin.Job(1, "-timeout", "2", mpitest.Program(t, "endings.c"), "d", "dz")))
	require.Equal(t, 110, result.Status, result)
	require.Contains(t, result.Stderr, "time limit of 2 s")
}

// The children hold a lock, so flock returns only when they are gone.
func TestMpiexecTakesSpawnedJobsAlong(t *testing.T) {
	const stop = `"$1" -n 1 "$2" $parent dlgz & launcher=$!
		until [[ -e go ]]; do sleep 0.02; done
		! flock -n lock true || echo "no child has the lock"
		kill -$signal $launcher
		wait $launcher || echo $?
		flock lock true`
	for name, test := range map[string]struct{ settings, status string }{
		"SIGTERM":                  {"parent=dz signal=TERM", "143"},
		"SIGTERM after the parent": {"parent=d signal=TERM", "143"},
		"SIGKILL":                  {"parent=dz signal=KILL", "137"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			result := mpitest.Run(t, local(t, script(stop, mpitest.Program(t, "endings.c"))).WithEnv(strings.Fields(test.settings)...))
			require.Equal(t, test.status+"\n", result.RequireSuccess(t).Stdout, result)
		})
	}
}
