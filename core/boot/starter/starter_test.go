package starter

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dunlin/fabric/sys/procfs"
)

type mapEnv map[string]string

func (e mapEnv) Get(name string) string { return e[name] }
func (e mapEnv) Set(name, value string) { e[name] = value }
func (e mapEnv) Unset(name string)      { delete(e, name) }

func parseEnv(settings string) mapEnv {
	env := mapEnv{}
	for setting := range strings.FieldsSeq(settings) {
		name, value, _ := strings.Cut(setting, "=")
		env[name] = value
	}
	return env
}

// lineage makes a /proc with process 100 and its ancestors, each a name and its variables. One with
// no variables is another user's, and an empty one is hidden altogether.
func lineage(t *testing.T, ancestors ...string) procfs.Process {
	proc := t.TempDir()
	for i, ancestor := range append([]string{"self"}, ancestors...) {
		if ancestor == "" {
			break
		}
		name, variables, _ := strings.Cut(ancestor, " ")
		folder := filepath.Join(proc, fmt.Sprint(100-i))
		status := fmt.Sprintf("Name:\t%s\nTgid:\t%d\nPPid:\t%d\n", name, 100-i, 99-i)
		require.NoError(t, os.Mkdir(folder, 0o700))
		require.NoError(t, os.WriteFile(folder+"/status", []byte(status), 0o600))
		require.NoError(t, os.WriteFile(folder+"/environ", []byte(strings.ReplaceAll(variables, " ", "\x00")), 0o600))
	}
	return procfs.Read(proc, "100")
}

// The real launchers' tests run as root, from whom nothing is hidden.
func TestNearestLauncherWhereProcessesAreHidden(t *testing.T) {
	const both = "DUNLIN_LAUNCHER=@a:0 SLURM_TASK_PID=100"
	for _, c := range []struct {
		why, env  string
		ancestors []string
		want      *launcher
	}{
		{"srun within mpiexec", both, []string{"slurmstepd"}, slurm},
		{"the same, with hidepid", both, []string{""}, slurm},
		{"an agent's rank has the batch script's pid by chance", both, []string{"mpiexec SLURM_TASK_PID=99", "slurmstepd"}, mpiexec},
		{"a setuid wrapper", "DUNLIN_LAUNCHER=@a:0 PMIX_NAMESPACE=n", []string{"sudo", "prte DUNLIN_LAUNCHER=@a:0"}, pmixServer},
		{"no ancestor in sight", "PMIX_NAMESPACE=n SLURM_TASK_PID=7", nil, pmixServer},
	} {
		got, _ := findNearest(known, parseEnv(c.env), lineage(t, c.ancestors...))
		assert.Same(t, c.want, got, c.why)
	}
}

func TestUnsupportedLaunchersAreRefusedUnlessTheJobIsOfOne(t *testing.T) {
	const batch = "SLURM_TASK_PID=99 "
	for settings, want := range map[string]string{
		"ALPS_APP_PE=0":                                        "aprun",
		"PALS_RANKID=0 PMI_RANK=0":                             "--pmi=pmix",
		"JSM_NAMESPACE_RANK=0 JSM_NAMESPACE_SIZE=2":            "jsrun",
		"FLUX_TASK_RANK=1 FLUX_JOB_SIZE=2":                     "pmi=simple",
		"PMI_RANK=0 PMI_SIZE=2":                                "PMI_FD",
		batch + "MV2_COMM_WORLD_RANK=0 MV2_COMM_WORLD_SIZE=2":  "mpirun_rsh",
		"FLUX_TASK_RANK=0 FLUX_JOB_SIZE=1":                     "",
		"ALPS_APP_PE=3 DUNLIN_ALONE=1":                         "",
		batch + "SLURM_PROCID=0 SLURM_NTASKS=8 SLURM_JOB_ID=1": "",
	} {
		job, err := join(parseEnv(settings), lineage(t, "shell HOME=/ "+batch))
		assert.Nil(t, job)
		if want == "" {
			assert.NoError(t, err, settings)
		} else {
			assert.ErrorContains(t, err, want)
		}
	}
}

func TestOrphanOfARankIsAloneUntilAnotherLauncherStartsIt(t *testing.T) {
	env := parseEnv("SLURM_TASK_PID=5 SLURM_STEP_ID=0 SLURM_STEP_NUM_TASKS=2 PMI_FD=9 PMI_RANK=1 PMI_SIZE=2")
	markAsRank(env)
	job, err := join(env, lineage(t))
	require.NoError(t, err)
	require.Nil(t, job)

	env["SLURM_STEP_ID"] = "1"
	_, err = join(env, lineage(t))
	require.ErrorContains(t, err, "srun started 2 tasks")
}
