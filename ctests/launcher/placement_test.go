package launcher

import (
	"fmt"
	"regexp"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dunlin/fabric/sys/procfs"
	"dunlin/tools/mpitest"
)

// twoCPUs sets $a and $b to CPUs, and keeps the rest of a script on them.
func twoCPUs(t *testing.T) string {
	cpus := procfs.AllowedCPUs()
	require.Greater(t, len(cpus), 1, "this test needs two CPUs")
	return fmt.Sprintf("a=%d b=%d; taskset -pc $a,$b $$ >/dev/null; ", cpus[0], cpus[1])
}

// only keeps the first or the second of the three parts that placed.c prints for each rank.
func only(part int, text string) []string {
	return mpitest.Lines(regexp.MustCompile(`(\S+):(\d+):\d+`).ReplaceAllString(text, fmt.Sprintf("${%d}", part)))
}

func TestThreadsAreNotHeldOnOneCore(t *testing.T) {
	for job, want := range map[string]string{
		`$p`:                                  "1 1",
		`env OMP_NUM_THREADS=2 $p`:            "2 2",
		`sh -c 'MKL_NUM_THREADS=$((1+1)) $p'`: "2 2",
		`-genv MIC_OMP_NUM_THREADS 240 $p`:    "1 1",
		`$p threads`:                          "2 2",
		`-bind-to hwthread sh -c 'OMP_NUM_THREADS=$((1+1)) $p'`: "1 1",
	} {
		output := alone(t, twoCPUs(t)+"export p="+mpitest.Program(t, "placed.c")+`; "$mpiexec" -n 2 `+job)
		assert.Equal(t, []string{want}, only(2, output[0]), job)
	}
}

func TestChosenCPUsAreUsed(t *testing.T) {
	cpus := procfs.AllowedCPUs()
	for job, want := range map[string][]int{
		`I_MPI_PIN_PROCESSOR_EXCLUDE_LIST=$a "$mpiexec" -l -n 2 "$@"`:                                 {1, 1},
		`"$mpiexec" -l -env I_MPI_PIN_PROCESSOR_LIST $b "$@" : -env I_MPI_PIN_PROCESSOR_LIST $a "$@"`: {1, 0},
		`"$mpiexec" -l -use-hwthread-cpus -rf <(echo rank 0=+n0 slot=1; echo rank 1=+n0 slot=0) "$@"`: {1, 0},
	} {
		var shown []string
		for rank, cpu := range want {
			shown = append(shown, fmt.Sprintf("[%d] Cpus_allowed_list:\t%d", rank, cpus[cpu]))
		}
		assert.ElementsMatch(t, shown, alone(t, twoCPUs(t)+job), job)
	}
}

func TestSiteVariablesThatDoNotFitStopNoJob(t *testing.T) {
	for setting, warning := range map[string]string{
		`I_MPI_PIN_PROCESSOR_LIST=$a,1000`:                `^mpiexec: on \S+: ignoring I_MPI_PIN_PROCESSOR_LIST: cannot bind to CPU 1000`,
		`I_MPI_PIN_DOMAIN=[ffff,ffff0000]`:                `^mpiexec: on \S+: ignoring I_MPI_PIN_DOMAIN: cannot bind to CPU`,
		`I_MPI_PIN_PROCESSOR_EXCLUDE_LIST=$a,$b`:          `leaves no CPU, so it is ignored`,
		`OMPI_MCA_orte_default_hostfile=<(echo '# none')`: `^$`,
	} {
		result := mpitest.Run(t, shell(twoCPUs(t)+"env "+setting+` "$mpiexec" -n 2 echo ran`)).RequireSuccess(t)
		assert.Equal(t, "ran\nran\n", result.Stdout, setting)
		assert.Regexp(t, warning, result.Stderr, setting)
	}
}

func TestOverlappingRanksGetAWarning(t *testing.T) {
	result := mpitest.Run(t, shell(twoCPUs(t)+`"$mpiexec" -n 2 --map-by slot:PE=2:HWTCPUS true`)).RequireSuccess(t)
	require.Regexp(t, `^mpiexec: on \S+: binding 2 ranks to hwthread:2 takes 4 of those, and they have 2, .*\n$`, result.Stderr)
}

// mpiexec has one CPU, so it must ask the hosts what they have.
func TestHostsOwnCPUsDecideTheLayout(t *testing.T) {
	t.Parallel()
	cpus := runtime.NumCPU()
	result := mpitest.Hosts{Count: 3}.Run(t, shell(twoCPUs(t)+`run() { taskset -c $a "$mpiexec" "$@"; }
		run -hosts host2:2,host3:2 -n 2 --map-by slot:PE=$2:HWTCPUS "$1"
		run -hosts host2:2,host3:2 -n 2 --map-by slot:PE=1:HWTCPUS "$1"
		run -hosts host2,host1 --map-by ppr:1:hwthread hostname | wc -l`, mpitest.Program(t, "placed.c"), fmt.Sprint(cpus)))
	require.Empty(t, result.RequireSuccess(t).Stderr)
	require.Equal(t, []string{"host2 host3", "host2 host2", fmt.Sprint(cpus + 1)}, only(1, result.Stdout))
}

func TestHostsWithOneShortName(t *testing.T) {
	t.Parallel()
	mpitest.MPICH4().Require(t)
	result := mpitest.Hosts{Count: 2, Slurm: true}.Run(t, shell(`set -e
		printf '192.0.2.1 node.east.test\n192.0.2.2 node.west.test\n' >>/etc/hosts
		hostname node; on-host host2 hostname node
		"$mpiexec" -hosts node,node.west.test,node.east.test "$1"
		"$2" -localhost 192.0.2.1 -hosts node.east.test:2,node.west.test -n 3 "$1"
		srun --mpi=pmi2 -N 2 -n 3 "$1"
		"$mpiexec" -hosts node.west.test sh -c 'ip -br -4 address show eth0 | grep -o "192[0-9.]*"'`,
		mpitest.Program(t, "placed.c"), mpitest.MPICH4().Launcher[0]))
	require.Empty(t, result.RequireSuccess(t).Stderr)
	sharing := regexp.MustCompile(`node:\d+:`).ReplaceAllString(result.Stdout, "")
	require.Equal(t, []string{"2 1 2", "2 2 1", "2 2 1", "192.0.2.2"}, mpitest.Lines(sharing))
}

// The children stay connected, and so keep their slots.
func TestSpawnKeysPlaceTheChildren(t *testing.T) {
	t.Parallel()
	command := shell(`echo host3:9 >more; "$mpiexec" -hosts host1:1 -n 1 "$@"`, append([]string{mpitest.Program(t, "placed.c")},
		strings.Fields("add-host=nowhere.invalid:9 add-host=host2:4 none=1 add-hostfile=more npernode=1 hosts=host2,host1 arch=any map_by=desk")...)...)
	command.Dir = t.TempDir()
	result := mpitest.Hosts{Count: 3}.Run(t, command).RequireSuccess(t)
	require.ElementsMatch(t, []string{
		"add-host failed", "host2 host2", "host2 host2", "host3 host3", "host1 host2", "host2 host1", "host3 host3", "map_by failed",
	}, only(1, result.Stdout), result)
	require.Equal(t, "mpiexec: spawned job 7: ignoring the info key arch: Dunlin has nothing that matches it\n", result.Stderr)
}
