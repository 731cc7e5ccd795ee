package starters

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"dunlin/tools/mpitest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestProgramsStart(t *testing.T) {
	underEach(t, launchers, func(t *testing.T, l launcher) {
		requireLines(t, greetings(2), run(t, l.start(l.local, "sh", "-c", `"$0"; exit $?`, mpitest.Program(t, "hello.c"))...))
		requireLines(t, greetings(6), run(t, l.start(l.uneven, mpitest.Program(t, "hello.c"))...))
	})
}

func TestLaunchersLibraryLeavesTheProgramAlone(t *testing.T) {
	underEach(t, launchers, func(t *testing.T, l launcher) {
		loaded := linesOf(run(t, l.start(l.local, mpitest.Program(t, "undisturbed.c"))...).RequireSuccess(t).Stdout)
		if l.library == "" {
			require.Empty(t, loaded)
			return
		}
		require.Len(t, loaded, 2)
		assert.Regexp(t, l.library, loaded[0])
	})
}

func TestSettingNamesLibpmix(t *testing.T) {
	link := filepath.Join(t.TempDir(), "libpmix-chosen.so")
	require.NoError(t, os.Symlink("/usr/lib/x86_64-linux-gnu/libpmix.so.2", link))
	requireLines(t, []string{link, link}, run(t, srunPMIx.start(srunPMIx.local, "env", "DUNLIN_PMIX_LIBRARY="+link, mpitest.Program(t, "undisturbed.c"))...))
}

func TestIntelsSettingYieldsToAPlugin(t *testing.T) {
	underEach(t, []launcher{srunPMI2, srunPMIx, mpich4, own}, func(t *testing.T, l launcher) {
		requireLines(t, greetings(2), run(t, l.start(l.local, "env", "I_MPI_PMI_LIBRARY=/nowhere/libpmi2.so", mpitest.Program(t, "hello.c"))...))
	})
}

func TestJobsOfOne(t *testing.T) {
	twice := []string{"sh", "-c", `"$0" && "$0"`, mpitest.Program(t, "hello.c")}
	for _, command := range []string{
		"salloc -n 2", "srun -n 1", "srun -n 1 --mpi=pmi2", "srun -n 1 --mpi=pmix", "env I_MPI_PMI_LIBRARY=" + libpmi + " srun -n 1",
	} {
		requireLines(t, slices.Repeat(greetings(1), 2), run(t, append(strings.Fields(command), twice...)...))
	}
	requireLines(t, slices.Repeat(greetings(1), 2), run(t, "srun", "-n", "2", "env", "DUNLIN_ALONE=1", mpitest.Program(t, "hello.c")))
}

func TestAScriptCanRunAHelperBeforeItsRank(t *testing.T) {
	const script = `env -u PMI_FD -u DUNLIN_LAUNCHER "$0" 2>/dev/null && "$0"`
	underEach(t, []launcher{own, mpich4, srunPMI2}, func(t *testing.T, l launcher) {
		requireLines(t, append(greetings(2), slices.Repeat(greetings(1), 2)...), run(t, l.start(l.local, "sh", "-c", script, mpitest.Program(t, "hello.c"))...))
	})
}

func TestBatchScriptIsAJobOfOne(t *testing.T) {
	output := filepath.Join(t.TempDir(), "output")
	script := mpitest.Program(t, "hello.c") + " && " + strings.Join(srunPMI2.start("", mpitest.Program(t, "hello.c")), " ")
	run(t, "sbatch", "--wait", "-N", "1", "-n", "2", "-o", output, "--wrap", script).RequireSuccess(t)
	requireLines(t, append(greetings(1), greetings(2)...), run(t, "cat", output))
}

func TestChildrenOfRanksAreJobsOfOne(t *testing.T) {
	underEach(t, launchers, func(t *testing.T, l launcher) {
		requireLines(t, append(greetings(2), slices.Repeat(greetings(1), 4)...),
			run(t, l.start(l.local, mpitest.Program(t, "hello.c"), mpitest.Program(t, "hello.c"))...))
	})
}

// Hydra fails if its input ends just as its job does, and an outer launcher may end it at any time.
const noInput = " </dev/null"

func TestNearerLauncherWins(t *testing.T) {
	srunNone := srun("none", "", "srun", "--mpi=none")
	for _, pair := range [][2]launcher{
		{srunNone, own}, {srunPMI2, own}, {srunPMIx, own}, {srunLibpmi, mpich4}, {srunPMI2, mpich4}, {srunPMIx, mpich4},
		{own, srunPMI2}, {own, srunPMIx}, {own, srunLibpmi}, {mpich4, srunPMIx}, {mpich4, srunLibpmi},
		{own, mpich4}, {own, openMPI5}, {mpich4, own}, {mpich4, openMPI5}, {openMPI5, own}, {openMPI4, mpich4},
	} {
		outer, inner := pair[0], pair[1]
		t.Run(inner.name+" within "+outer.name, func(t *testing.T) {
			t.Parallel()
			// Within Slurm, Hydra would need a step of its own.
			words := append([]string{"env", "HYDRA_LAUNCHER=fork"}, inner.start(inner.local, mpitest.Program(t, "hello.c"))...)
			if inner.name == mpich4.name {
				words = append([]string{"sh", "-c", `exec "$@"` + noInput, "sh"}, words...)
			}
			requireLines(t, slices.Repeat(greetings(2), 2), run(t, outer.start(outer.local, words...)...))
		})
	}
}

func TestRankStartsAJobOfItsOwn(t *testing.T) {
	underEach(t, []launcher{mpich4, srunPMIx, own}, func(t *testing.T, inner launcher) {
		command := strings.Join(inner.start(inner.local, mpitest.Program(t, "hello.c")), " ") + noInput
		requireLines(t, slices.Repeat(greetings(2), 5), run(t, mpich4.start(mpich4.local, mpitest.Program(t, "hello.c"), command)...))
	})
}

func TestVendorsLaunchersWorkInAnAllocation(t *testing.T) {
	underEach(t, vendors, func(t *testing.T, l launcher) {
		// Open MPI 5 would fill the first host, since it may oversubscribe.
		allocate := strings.Fields("salloc -w host1,host2 --ntasks-per-node=2 env PRTE_MCA_rmaps_default_mapping_policy=slot")
		words := append(allocate, l.start("-n 4", os.Args[0], rankArgument)...)
		requireLines(t, placed(0, 0, 1, 1), run(t, words...))
	})
}

func TestUnreachableLauncherIsAnError(t *testing.T) {
	lonely := filepath.Join(t.TempDir(), "libpmi2.so")
	require.NoError(t, os.Symlink(libpmi2, lonely))
	for advice, command := range map[string][]string{
		"Use srun --mpi=pmi2 or":          {"srun", "-n", "2"},
		"srun started 3 tasks":            own.start("-n 1 srun --mpi=none -n 3"),
		"srun started 2 tasks":            srunPMIx.start("-n 1 srun --overlap -O --mpi=none -n 2"),
		"plain srun needs Slurm's libpmi": {"env", "I_MPI_PMI_LIBRARY=" + lonely, "srun", "-n", "2"},
		"but srun started 2 tasks":        srunLibpmi.start("-n 2 env SLURM_NPROCS=1"),
		"Set DUNLIN_PMIX_LIBRARY":         openMPI5.start("-n 2 env DUNLIN_PMIX_LIBRARY=/nowhere/libpmix.so"),
		"not the right kind of library":   srunPMIx.start("-n 2 env DUNLIN_PMIX_LIBRARY=" + libpmi2),
		"unless srun has -K":              srunPMIx.start("-n 2 env DUNLIN_PMIX_LIBRARY=/nowhere/libpmix.so"),
		"let the PMIX_ variables":         openMPI4.start("-n 2 env -u PMIX_NAMESPACE"),
		"without -pmi-port":               mpich4.start("-pmi-port -n 2"),
		"Cray's aprun":                    {"env", "ALPS_APP_PE=0"},
	} {
		result := run(t, append(command, mpitest.Program(t, "hello.c"))...)
		assert.NotZero(t, result.Status, "%v", result)
		assert.Contains(t, result.Stderr, advice)
		assert.NotContains(t, result.Stdout, "Dunlin rank")
	}
}

func TestSecondProgramInATaskIsExplained(t *testing.T) {
	underEach(t, []launcher{srunPMI2, srunPMIx}, func(t *testing.T, l launcher) {
		// A step that srun kills can lose what its tasks last wrote.
		messages := filepath.Join(t.TempDir(), "messages")
		result := run(t, l.start("-K -N 2 -n 2", "sh", "-c", `"$0"; "$0" 2>>"$1"`, mpitest.Program(t, "hello.c"), messages)...)
		assert.NotZero(t, result.Status, "%v", result)
		text := mpitest.ReadFile(t, messages)
		assert.Contains(t, text, "serves one MPI_Init")
	})
}
