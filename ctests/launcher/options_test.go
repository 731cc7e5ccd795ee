package launcher

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dunlin/tools/mpitest"
)

// Each line is one that the vendor's own launcher runs, with the same ranks and variables.
func TestVendorsCommandLinesMeanTheSame(t *testing.T) {
	const hydraShows = `$PMI_RANK/$PMI_SIZE $MPI_LOCALRANKID/$MPI_LOCALNRANKS $A$B`
	const openShows = `$OMPI_COMM_WORLD_RANK/$OMPI_COMM_WORLD_SIZE $OMPI_COMM_WORLD_LOCAL_RANK/$OMPI_COMM_WORLD_LOCAL_SIZE $OMPI_COMM_WORLD_NODE_RANK $A$B`
	for _, c := range []struct {
		vendor       mpitest.MPI
		flags, shows string
	}{
		{mpitest.MPICH5(), "-launcher fork -genvall -genv A a -hosts localhost -ppn 3 -bind-to core -map-by socket -prepend-rank", hydraShows},
		{mpitest.IntelMPI(), "-bootstrap fork -genvlist B -perhost 2 -s all -silent-abort -np 2 -env A a -l", hydraShows},
		{mpitest.OpenMPI4(), "--mca btl self -x A=a -x B --map-by slot:OVERSUBSCRIBE --bind-to core:overload-allowed --use-hwthread-cpus -c 3", openShows},
		{mpitest.OpenMPI5(), "--prtemca plm_ssh_no_tree_spawn 1 -x A=a --map-by ppr:2:node --rank-by slot --bind-to none --timeout 100", openShows},
	} {
		t.Run(c.vendor.ID, func(t *testing.T) {
			t.Parallel()
			c.vendor.Require(t)
			job := c.vendor.Mpiexec(append(strings.Fields(c.flags), "sh", "-c", "echo "+c.shows)...).WithEnv("B=b")
			want := mpitest.Lines(mpitest.Hosts{Count: 1}.Run(t, job).RequireSuccess(t).Stdout)
			require.Greater(t, len(want), 1)
			job.Args[0] = dunlin.Launcher[0]
			requireLines(t, want, mpitest.Run(t, job))
		})
	}
}

func TestStaleRankVariablesAreReplaced(t *testing.T) {
	job := dunlin.Job(2, "sh", "-c", `echo "$SLURM_PROCID $SLURM_LOCALID $MV2_COMM_WORLD_RANK$PMIX_RANK$PMI_PORT"`)
	requireLines(t, []string{"0 0 0", "1 1 1"}, mpitest.Run(t, job.WithEnv("SLURM_PROCID=7", "SLURM_LOCALID=7", "PMIX_RANK=7", "PMI_PORT=x")))
}

func TestWithoutVariablesAProgramIsStillSwapped(t *testing.T) {
	hello := mpitest.Compile(t, mpitest.MPICH4(), "programs/hello.c")
	requireLines(t, greetings(2), run(t, 2, "-genvnone", "-path", filepath.Dir(hello), "hello"))
}

func TestTimeLimit(t *testing.T) {
	for _, job := range []mpitest.Command{
		dunlin.Job(2, "--timeout", "0.2", "sleep", "600"), dunlin.Job(2, "sleep", "600").WithEnv("MPIEXEC_TIMEOUT=1"),
	} {
		result := mpitest.Run(t, job)
		assert.Equal(t, 110, result.Status, result)
		assert.Contains(t, result.Stderr, "time limit")
	}
}

func TestStdinGoesWhereItIsTold(t *testing.T) {
	for readers, want := range map[string]string{"2": "002", "0,2": "202", "all": "222", "none": "000"} {
		job := dunlin.Job(3, "-prepend-pattern", "%r:", "-stdin", readers, "wc", "-l")
		job.Stdin = strings.NewReader("one\ntwo\n")
		requireLines(t, []string{"0:" + want[:1], "1:" + want[1:2], "2:" + want[2:]}, mpitest.Run(t, job))
	}
}

func TestOutputGoesWhereItIsTold(t *testing.T) {
	dir, say := t.TempDir(), wrapped(`echo "out $PMI_RANK"; echo err >&2`)
	result := run(t, 2, append([]string{"-outfile-pattern", dir + "/out.%r", "-errfile-pattern", dir + "/err"}, say...)...)
	require.Empty(t, result.RequireSuccess(t).Stdout+result.Stderr)
	for name, want := range map[string]string{"out.0": "out 0\n", "out.1": "out 1\n", "err": "err\nerr\n"} {
		text, err := os.ReadFile(filepath.Join(dir, name))
		require.NoError(t, err)
		assert.Equal(t, want, string(text))
	}
	requireLines(t, []string{"out 0", "err"}, run(t, 1, append([]string{"--merge-stderr-to-stdout"}, say...)...))
	require.Contains(t, run(t, 1, "-outfile-pattern", dir+"/none/out", "true").Stderr, "cannot write to")
}

func TestReportedBindingIsTheRealOne(t *testing.T) {
	result := run(t, 1, append([]string{"--report-bindings", "--bind-to", "hwthread"}, allowedCPUs...)...).RequireSuccess(t)
	require.Regexp(t, `^mpiexec: rank 0 on \S+ is bound to CPUs `+strings.Fields(result.Stdout)[1]+"\n$", result.Stderr)
}
