package starters

import (
	"testing"

	"github.com/stretchr/testify/require"

	"dunlin/tools/mpitest"
)

func TestSessionsStartAndFollowFinalize(t *testing.T) {
	underEach(t, launchers, func(t *testing.T, l launcher) {
		requireLines(t, greetings(4), run(t, l.start(l.cyclic, mpitest.Program(t, "sessions.c"), "none")...))
		requireLines(t, greetings(2), run(t, l.start(l.local, mpitest.Program(t, "sessions.c"), "world")...))
	})
}

func TestOpeningASessionWaitsForNoOtherRank(t *testing.T) {
	underEach(t, []launcher{own, mpich4}, func(t *testing.T, l launcher) {
		requireLines(t, greetings(2), run(t, l.start(l.local, mpitest.Program(t, "sessions.c"), "relay", t.TempDir())...))
	})
}

func TestExitWithASessionOpenEndsTheJob(t *testing.T) {
	result := run(t, own.start(own.local, mpitest.Program(t, "sessions.c"), "fails")...)
	require.Equal(t, 3, result.Status, result)
	require.Contains(t, result.Stderr, "rank 1")
}

func TestALibrarysLateSessionNeedsTheSetting(t *testing.T) {
	hidden := mpitest.Compile(t, mpitest.Dunlin(), "programs/sessions.c", "-DHIDDEN")
	result := run(t, own.start(own.local, hidden, "world")...)
	require.Equal(t, 1, result.Status, result)
	require.Contains(t, result.Stderr, "set DUNLIN_LATE_SESSIONS=1")
	// One rank's wish keeps them all.
	requireLines(t, greetings(2), run(t, own.start("-n 1", "env", "DUNLIN_LATE_SESSIONS=1", hidden, "world", ":", "-n", "1", hidden, "world")...))
}

func TestEndedSessionsKeepOnlyTheirLatestObjects(t *testing.T) {
	requireLines(t, greetings(2), run(t, own.start(own.local, mpitest.Program(t, "sessions.c"), "litters")...))
}

func TestConstructorsAndDestructorsUseMPI(t *testing.T) {
	opener := mpitest.Compile(t, mpitest.Plain(), "programs/opener.c")
	session := mpitest.Compile(t, mpitest.Dunlin(), "programs/plugin.c", "-shared", "-fPIC", "-DSESSION")
	world := mpitest.Compile(t, mpitest.Dunlin(), "programs/plugin.c", "-shared", "-fPIC")
	underEach(t, []launcher{own, srunPMI2, srunPMIx, srunLibpmi, openMPI4, openMPI5}, func(t *testing.T, l launcher) {
		requireLines(t, greetings(4), run(t, l.start(l.cyclic, opener, session)...))
		requireLines(t, greetings(2), run(t, l.start(l.local, opener, session, "close")...))
		requireLines(t, greetings(2), run(t, l.start(l.local, opener, world)...))
	})
}

func TestConstructorOpensADevice(t *testing.T) {
	opener := mpitest.Compile(t, mpitest.Plain(), "programs/opener.c")
	session := mpitest.Compile(t, mpitest.Dunlin(), "programs/plugin.c", "-shared", "-fPIC", "-DSESSION")
	job := mpitest.Dunlin().Job(2, opener, session).WithEnv(mpitest.WorkingHFI(t)...).WithEnv("DUNLIN_FABRICS=psm2")
	requireLines(t, greetings(2), mpitest.Run(t, job))
}
