// Package onesided tests what Dunlin promises of windows, and of progress while a rank is outside MPI.
// Run it with -v for the figures.
package onesided

import (
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"dunlin/tools/mpitest"
)

// timeout only turns a hang into a failure. On a busy host, each of a job's thousands of exchanges can take a time slice.
const timeout = 10 * time.Minute

var dunlin = mpitest.Dunlin()

// A setup runs a job in one of the ways that its ranks can reach each other.
type setup struct {
	name    string
	overTCP bool
	run     func(t *testing.T, ranks int, words ...string) mpitest.Result
}

var (
	oneHost = setup{"shm", false, func(t *testing.T, ranks int, words ...string) mpitest.Result {
		return mpitest.Run(t, job(t, ranks, words...))
	}}
	noProcessVM = setup{"shm without process_vm", false, func(t *testing.T, ranks int, words ...string) mpitest.Result {
		deny := mpitest.Compile(t, dunlin, "../host/programs/deny_process_vm.c")
		return mpitest.Run(t, job(t, ranks, append([]string{deny}, words...)...))
	}}
	loopback = setup{"tcp", true, func(t *testing.T, ranks int, words ...string) mpitest.Result {
		return mpitest.Run(t, job(t, ranks, words...).WithEnv("DUNLIN_FABRICS=tcp"))
	}}
	twoHosts = setup{"two hosts", true, func(t *testing.T, ranks int, words ...string) mpitest.Result {
		hosts := mpitest.Hosts{Count: 2}
		placement := []string{"-hosts", hosts.List(), "-ppn", strconv.Itoa((ranks + 1) / 2)}
		return hosts.Run(t, job(t, ranks, append(placement, words...)...)).Result
	}}
)

func job(t *testing.T, ranks int, words ...string) mpitest.Command {
	c := mpitest.DebugJob(t, ranks, words...)
	c.Timeout = timeout
	return c
}

func inEach(t *testing.T, setups []setup, test func(t *testing.T, s setup)) {
	for _, s := range setups {
		t.Run(s.name, func(t *testing.T) { test(t, s) })
	}
}

// requirePasses also checks that TCP carried traffic, or that it carried none.
func (s setup) requirePasses(t *testing.T, ranks int, source string, args ...string) mpitest.Result {
	t.Helper()
	result := s.run(t, ranks, slices.Concat([]string{mpitest.Program(t, source)}, args)...)
	mpitest.RequirePassedAmongOutput(t, result, ranks)
	require.Empty(t, result.Messages())
	require.Equal(t, s.overTCP, result.Senders()["tcp"] > 0, result)
	return result
}
