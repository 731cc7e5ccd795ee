// Package apps runs Debian's builds of real applications, unchanged, on Dunlin and on the Open MPI that they
// were built against, and compares what they compute. `make test-apps` runs short calculations, and `make bench` long ones.
package apps

import (
	"time"

	"github.com/stretchr/testify/require"

	"dunlin/tools/mpitest"
)

// A calculation is one use of an application.
type calculation struct {
	inputs string // a folder, of which each run gets a copy
	ranks  int
	words  []string
	// read checks that the ranks joined one job and shared the work, and returns what they computed.
	read func(t mpitest.T, dir, stdout string) []quantity
}

// Threads would only crowd the ranks, and add another order of summation.
var oneThread = []string{"OMP_NUM_THREADS=1", "OPENBLAS_NUM_THREADS=1"}

func (c calculation) prepare(t mpitest.T, job mpitest.Command) (mpitest.Command, mpitest.LoaderLog) {
	job.Dir = copyOf(t, c.inputs)
	return mpitest.LogLoader(t, job.WithEnv(oneThread...))
}

// requireRanOnDunlin also fails on a false alarm from Dunlin's checks.
func requireRanOnDunlin(t mpitest.T, m mpitest.MPI, log mpitest.LoaderLog, processes int, result mpitest.Result) {
	t.Helper()
	log.RequirePeer(t, m.Core(), processes, result)
	require.NotRegexp(t, `(?m)^(dunlin|mpiexec): `, result.Stderr)
}

// run runs c on Dunlin or on Debian's Open MPI, and checks which it was.
func (c calculation) run(t mpitest.T, m mpitest.MPI) (dir string, result mpitest.Result) {
	job, log := c.prepare(t, m.Job(c.ranks, c.words...))
	job.Timeout = 10 * time.Minute
	result = mpitest.Run(t, job).RequireSuccess(t)
	if m.ID == mpitest.Dunlin().ID {
		requireRanOnDunlin(t, m, log, c.ranks, result)
	} else {
		log.RequirePeer(t, mpitest.Sources(t, "/usr/lib/*/"+m.Library)[0], c.ranks, result)
	}
	t.Logf("%.1f s on %s", result.Elapsed.Seconds(), m.Name)
	return job.Dir, result
}
