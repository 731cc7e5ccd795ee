package mpitest

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// jobMaker makes jobs for one network, which alone carries the traffic.
type jobMaker struct {
	t        *testing.T
	fabric   string
	settings []string
}

func (m jobMaker) c(path string, flags ...string) string {
	return Program(m.t, filepath.Join(ModuleRoot(), "ctests", path), flags...)
}

func (m jobMaker) fortran(name string) string { return CompileStandardFortran(m.t, Dunlin(), name) }

func (m jobMaker) job(ranks int, words ...string) Command {
	return Dunlin().Job(ranks, words...).WithEnv("DUNLIN_FABRICS="+m.fabric, "DUNLIN_DEBUG=2").WithEnv(m.settings...)
}

func (m jobMaker) passing(name string, ranks int, words ...string) BatchJob {
	return BatchJob{name, m.job(ranks, words...), func(t *testing.T, result Result, _ string) {
		RequirePassed(t, result, Dunlin(), ranks)
		require.Equal(t, map[string]int{m.fabric: ranks}, result.Senders(), result)
	}}
}

// Sample returns a sample of ctests and ftests that each network must pass, with that network alone
// carrying the traffic. The settings, NAME=value, go to every job.
func Sample(t *testing.T, fabric string, settings ...string) []BatchJob {
	m := jobMaker{t, fabric, settings}
	c, fortran, job, passing := m.c, m.fortran, m.job, m.passing
	busy := passing("profiled", 2, c("host/programs/busy.c", "-pg"))
	ending := func(how string, status int, message string) BatchJob {
		return BatchJob{how, job(3, c("network/programs/ending.c"), how), func(t *testing.T, result Result, _ string) {
			require.Equal(t, status, result.Status, result)
			require.Regexp(t, message, result.Stderr)
			require.Equal(t, 3, strings.Count(result.Stderr, " fabrics="+fabric+" "), result)
		}}
	}
	return []BatchJob{
		passing("exchange.c", 3, c("network/programs/exchange.c")),
		passing("p2p_modes.c", 2, c("standard/p2p_modes.c")),
		passing("p2p_order.c", 3, c("standard/p2p_order.c")),
		passing("type_transfer.c", 2, c("standard/type_transfer.c")),
		passing("coll_ops.c", 3, c("standard/coll_ops.c")),
		passing("absent_target.c", 3, c("onesided/programs/absent_target.c"), "sleeps"),
		passing("point_to_point.f90", 2, fortran("point_to_point.f90")),
		passing("collectives.f90", 3, fortran("collectives.f90")),
		passing("one_sided.f90", 2, fortran("one_sided.f90")),
		{busy.Name, busy.Job, func(t *testing.T, result Result, dir string) {
			busy.Check(t, result, dir)
			require.FileExists(t, filepath.Join(dir, "gmon.out"))
		}},
		ending("killed", 128+9, `mpiexec: rank 2 .*SIGKILL`),
		ending("abort", 7, `mpiexec: rank 2 .* called MPI_Abort\(MPI_COMM_WORLD, 7\)`),
		{"deadlock", job(2, c("deadlock/programs/stuck.c"), "head_to_head"), func(t *testing.T, result Result, _ string) {
			require.NotZero(t, result.Status, result)
			require.Regexp(t, `dunlin: deadlock: .*ranks 0 and 1 wait for each other`, result.Stderr)
			require.Equal(t, 2, strings.Count(result.Stderr, " fabrics="+fabric+" "), result)
		}},
	}
}
