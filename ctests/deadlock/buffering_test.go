package deadlock

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"dunlin/tools/mpitest"
)

func TestProgramsThatRelyOnBufferingFinish(t *testing.T) {
	dunlin, program, subtests := mpitest.Dunlin(), mpitest.Program(t, "programs/buffered.c"), mpitest.Concurrently(t)
	defer subtests.Wait()
	for _, test := range []struct {
		scenario        string
		ranks, warnings int
	}{{"large", 2, 1}, {"self", 1, 1}, {"many", 2, 1}, {"polling", 2, 0}} {
		onOneAndTwoHosts(subtests, test.scenario, test.ranks, []string{program, test.scenario}, func(t *testing.T, result mpitest.Result) {
			mpitest.RequirePassed(t, result, dunlin, test.ranks)
			require.Equal(t, test.warnings, strings.Count(result.Stderr, "dunlin: warning: this program relies on buffering"), result)
			require.Equal(t, test.warnings, strings.Count(result.Stderr, "dunlin: "), result)
		})
	}
	subtests.Run("none allowed", func(t *testing.T) {
		job := dunlin.Job(2, program, "large").WithEnv("DUNLIN_UNEXPECTED_MIB=0")
		requireReport(t, mpitest.Run(t, job), inC, "none is buffered with DUNLIN_UNEXPECTED_MIB=0: unset that")
	})
	for _, setting := range []string{"DUNLIN_DEADLOCK=end", "DUNLIN_DEADLOCK=off"} {
		subtests.Run("any size, "+setting, func(t *testing.T) {
			mpitest.RequirePassed(t, mpitest.Run(t, dunlin.Job(2, program, "huge").WithEnv("DUNLIN_TOLERATE=1", setting)), dunlin, 2)
		})
	}
}
