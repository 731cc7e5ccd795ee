// Package dynamic tests spawning, ports and names, on one host and on several.
package dynamic

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"dunlin/tools/mpitest"
)

var dunlin = mpitest.Dunlin()

// inOwnHome gives a command a folder of its own, which also holds its names.
func inOwnHome(t *testing.T, c mpitest.Command) mpitest.Command {
	c.Dir = t.TempDir()
	return c.WithEnv("HOME=" + c.Dir)
}

func local(t *testing.T, c mpitest.Command) mpitest.Command {
	return inOwnHome(t, c).WithEnv("DUNLIN_TCP_INTERFACES=lo")
}

// script has mpiexec as $1, and then its own words.
func script(text string, words ...string) mpitest.Command {
	return mpitest.Command{Args: slices.Concat([]string{"bash", "-ec", text, "bash", dunlin.Launcher[0]}, words)}
}

func TestInEveryABI(t *testing.T) {
	for _, builder := range []mpitest.MPI{dunlin, mpitest.OpenMPI4(), mpitest.StandardABI()} {
		for _, source := range []string{"spawn.c", "ports.c"} {
			t.Run(builder.ID+"/"+source, func(t *testing.T) {
				t.Parallel()
				built := mpitest.Program(t, source)
				if builder.ID != dunlin.ID {
					built = mpitest.Compile(t, builder, "programs/"+source, "-w", "-Wl,-z,now")
				}
				mpitest.RequireQuietPass(t, mpitest.Run(t, local(t, dunlin.Job(3, built))), 3)
			})
		}
	}
}

// Open MPI 4's header gives every C++ program its inline classes, which import the spawning functions.
func TestOpenMPIsCXXBindsAtOnce(t *testing.T) {
	t.Parallel()
	built := mpitest.Compile(t, mpitest.OpenMPI4(), "../swap/programs/hello.cpp", "-w", "-Wl,-z,now")
	mpitest.RequireQuietPass(t, mpitest.Run(t, dunlin.Job(2, built)), 2)
}

func TestSpawnUnderEachStart(t *testing.T) {
	spawner := mpitest.Program(t, "spawn.c")
	for name, test := range map[string]struct {
		command mpitest.Command
		ranks   int
	}{
		"no launcher":      {mpitest.Command{Args: []string{spawner}}.WithEnv("DUNLIN_ALONE=1"), 1},
		"another launcher": {mpitest.MPICH5().Job(2, spawner), 2},
		"only shm":         {dunlin.Job(2, spawner).WithEnv("I_MPI_FABRICS=shm", "DUNLIN_UNEXPECTED_MIB=0"), 2},
		"only tcp":         {dunlin.Job(2, spawner).WithEnv("DUNLIN_FABRICS=tcp"), 2},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			mpitest.RequireQuietPass(t, mpitest.Run(t, local(t, test.command)), test.ranks)
		})
	}
}

func TestFortran(t *testing.T) {
	for name, test := range map[string]struct {
		builder mpitest.MPI
		flags   []string
	}{
		"module":   {dunlin, nil},
		"mpif.h":   {dunlin, []string{"-DWITH_INCLUDE"}},
		"MPICH":    {mpitest.MPICH4(), []string{"-DWITH_INCLUDE", "-w"}},
		"Open MPI": {mpitest.OpenMPI4(), []string{"-w"}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			job := dunlin.Job(1, mpitest.Compile(t, test.builder, "programs/spawn.F90", test.flags...))
			require.Equal(t, "[call][me now].\n.\n[a][b].\n[c].\n.\n", mpitest.Run(t, local(t, job)).RequireSuccess(t).Stdout)
		})
	}
}

func TestSeparateJobsFindEachOther(t *testing.T) {
	t.Parallel()
	// A server that is killed leaves neither its name nor its port. One of the clients has no launcher.
	result := mpitest.Run(t, local(t, script(`port=$("$2" leaver) || true
		"$2" "$port"
		"$1" -n 2 "$2" server 2 & server=$!
		"$1" -n 3 "$2" client & client=$!
		"$2" client
		wait $server; wait $client
		ls -A .dunlin/names; stat -c %a .dunlin/names`, mpitest.Program(t, "ports.c")))).RequireSuccess(t)
	require.Equal(t, 4, strings.Count(result.Stdout, "passed on"), result)
	require.Regexp(t, `^(passed on .*\n)+700\n$`, result.Stdout)
}

func TestRepeatedSpawnsLeaveNothing(t *testing.T) {
	t.Parallel()
	const rounds = 40
	result := mpitest.Run(t, local(t, dunlin.Job(1, mpitest.Program(t, "churn.c"), fmt.Sprint(rounds)))).RequireSuccess(t)
	var before, after struct{ own, launcher, kib int }
	_, err := fmt.Sscan(result.Stdout, &before.own, &before.launcher, &before.kib, &after.own, &after.launcher, &after.kib)
	require.NoError(t, err, result)
	t.Logf("before: %+v, after: %+v", before, after)
	// A leak would add at least one descriptor for each round.
	require.Less(t, after.own-before.own, rounds/4, result)
	require.Less(t, after.launcher-before.launcher, rounds/4, result)
	require.Less(t, after.kib-before.kib, 6<<10, result)
}
