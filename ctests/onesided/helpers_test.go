// Package onesided tests what Dunlin promises of windows, and of progress while a rank is outside MPI.
// Run it with -v for the figures.
package onesided

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"dunlin/tools/mpitest"
)

// patience only turns a hang into a failure. On a busy host, each of a job's thousands of hand-overs can take a time slice.
const patience = 10 * time.Minute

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

// job runs in a folder of its own, where its ranks raise their flags.
func job(t *testing.T, ranks int, words ...string) mpitest.Command {
	c := dunlin.Job(ranks, words...).WithEnv("DUNLIN_DEBUG=2")
	c.Dir, c.Timeout = t.TempDir(), patience
	return c
}

func program(t *testing.T, source string) string {
	if !strings.Contains(source, "/") {
		source = "programs/" + source
	}
	return mpitest.Compile(t, dunlin, source, "-pthread")
}

func inEach(t *testing.T, setups []setup, test func(t *testing.T, s setup)) {
	for _, s := range setups {
		t.Run(s.name, func(t *testing.T) { test(t, s) })
	}
}

var (
	debugLine = regexp.MustCompile(`(?m)^dunlin: rank \d+: (host=|sent over ).*\n`)
	tcpSender = regexp.MustCompile(`sent over tcp: bytes=[1-9]`)
)

// messages returns stderr without what DUNLIN_DEBUG added.
func messages(result mpitest.Result) string { return debugLine.ReplaceAllString(result.Stderr, "") }

// requirePasses also checks that TCP carried traffic, or that it carried none.
func (s setup) requirePasses(t *testing.T, ranks int, source string, args ...string) mpitest.Result {
	t.Helper()
	result := s.run(t, ranks, slices.Concat([]string{program(t, source)}, args)...).RequireSuccess(t)
	require.Contains(t, result.Stdout, fmt.Sprintf("passed on %d ranks of Dunlin", ranks), result)
	require.Empty(t, messages(result))
	require.Equal(t, s.overTCP, tcpSender.MatchString(result.Stderr), result)
	return result
}

// figures returns what the ranks reported in a unit.
func figures(t *testing.T, result mpitest.Result, unit string) (all []float64) {
	t.Helper()
	for line := range strings.Lines(result.Stdout) {
		var figure float64
		if _, err := fmt.Sscanf(line, unit+": %f", &figure); err == nil {
			all = append(all, figure)
		}
	}
	require.NotEmpty(t, all, result)
	t.Logf("%s: %.2f", unit, all)
	return all
}
