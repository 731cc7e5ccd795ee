package host

import (
	"fmt"
	"path/filepath"
	"regexp"
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"

	"dunlin/tools/mpitest"
)

const ranks = 16

// modes are the program's second argument.
var modes = []string{"throughout", "moncontrol"}

func profiled(t *testing.T) string {
	return mpitest.Compile(t, dunlin, "programs/profiled.f90", "-pg", "-fno-inline")
}

// profile runs a job, which must print nothing else, and returns each rank's profile.
func profile(t *testing.T, size int, steps, mode string) (profiles []string, hotSeconds float64) {
	t.Helper()
	job := dunlin.Job(size, profiled(t), steps, mode).WithEnv("GMON_OUT_PREFIX=gmon.out")
	job.Dir = t.TempDir()
	result := mpitest.Run(t, job).RequireSuccess(t)
	require.Empty(t, result.Stderr)
	profiles, err := filepath.Glob(filepath.Join(job.Dir, "gmon.out.*"))
	require.NoError(t, err)
	require.Len(t, profiles, size)
	return profiles, number(t, `\Ahot seconds: (\S+)\n\z`, result.Stdout)
}

func number(t *testing.T, pattern, text string) float64 {
	t.Helper()
	match := regexp.MustCompile(pattern).FindStringSubmatch(text)
	require.NotNil(t, match, "no %s in:\n%s", pattern, text)
	value, err := strconv.ParseFloat(match[1], 64)
	require.NoError(t, err)
	return value
}

// A late tick that finds the profiler's handler gone kills a rank with "Profiling timer expired".
func TestProfiledJobAlwaysEndsQuietly(t *testing.T) {
	for run := range 100 {
		profile(t, ranks, "10000", modes[run%len(modes)])
	}
}

func TestProfileShowsTheHotRoutine(t *testing.T) {
	gprof := mpitest.RequireProgram(t, "gprof", "install the Debian package binutils")
	for _, c := range []struct {
		ranks       int
		steps, mode string
	}{
		{1, "100000000", "throughout"},
		{1, "100000000", "moncontrol"},
		{ranks, "10000000", "throughout"},
		{ranks, "10000000", "moncontrol"},
	} {
		t.Run(fmt.Sprint(c.ranks, " ranks ", c.mode), func(t *testing.T) {
			profiles, measured := profile(t, c.ranks, c.steps, c.mode)
			command := mpitest.Command{Args: append([]string{gprof, "--brief", "--flat-profile", profiled(t)}, profiles...)}
			flat := mpitest.Run(t, command).RequireSuccess(t).Stdout
			// The columns are percent, cumulative seconds, own seconds and calls.
			sampled := number(t, `name *\n *\S+ +\S+ +(\S+) .*hot_routine\n`, flat)
			t.Logf("the ranks spent %.2f s in the hot routine by gprof, and %.2f s by the profiling clock", sampled, measured)
			require.InEpsilon(t, measured, sampled, 0.25, flat)
			require.EqualValues(t, 10*c.ranks, number(t, `(\d+) +\S+ +\S+ +\S*hot_routine\n`, flat))
			if c.mode == "moncontrol" {
				require.NotContains(t, flat, "warm_up")
			} else {
				require.Contains(t, flat, "warm_up")
			}
		})
	}
}
