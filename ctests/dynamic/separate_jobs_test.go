package dynamic

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"dunlin/tools/mpitest"
)

func TestSeparateJobs(t *testing.T) {
	t.Parallel()
	const both = `"$1" -n 1 "$2" server "$3" & server=$!; $client "$1" -n 1 "$2" client "$3"; wait $server`
	program, subtests := mpitest.Program(t, "two_jobs.c"), mpitest.Concurrently(t)
	defer subtests.Wait()
	for name, c := range map[string]mpitest.Command{
		"disconnected jobs keep no connection": local(t, script(both, program, "again")),
		"nor one to the other host":            mpitest.Hosts{Count: 2}.Command(inOwnHome(t, script(both, program, "again")).WithEnv("client=on-host host2")),
		"suspended one after the other":        local(t, script(both, program, "suspended")).WithEnv("DUNLIN_CONNECT_S=14"),
	} {
		subtests.Run(name, func(t *testing.T) {
			result := mpitest.Run(t, c).RequireSuccess(t)
			require.Equal(t, 2, strings.Count(result.Stdout, "passed on 1 ranks"), result)
			require.Empty(t, result.Stderr)
		})
	}
}
