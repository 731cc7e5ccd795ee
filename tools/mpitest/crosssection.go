package mpitest

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// A Trial is a job whose programs are compiled, and the check of its result. The two are apart so that
// the job can run where no test can, such as in a guest.
type Trial struct {
	Name  string
	Job   Command // it needs an empty working directory
	Check func(t *testing.T, result Result, dir string)
}

// trials makes those for one network, which alone carries the traffic.
type trials struct {
	t        *testing.T
	fabric   string
	settings []string
}

func (m trials) c(path string, flags ...string) string {
	return Compile(m.t, Dunlin(), filepath.Join(ModuleRoot(), "ctests", path), append(flags, "-pthread")...)
}

func (m trials) fortran(name string) string {
	folder := filepath.Join(ModuleRoot(), "ftests", "standard")
	inputs := []string{filepath.Join(folder, name)}
	if name == "legacy.f" { // its arguments are mismatched on purpose
		inputs = append(inputs, "-Wno-error")
	}
	cHalf := strings.TrimSuffix(inputs[0], filepath.Ext(name)) + ".c"
	if _, err := os.Stat(cHalf); err == nil {
		inputs = append(inputs, Compile(m.t, Dunlin(), cHalf, "-c"))
	}
	return Compile(m.t, Dunlin(), filepath.Join(folder, "support", "checks.f90"), inputs...)
}

func (m trials) job(ranks int, words ...string) Command {
	return Dunlin().Job(ranks, words...).WithEnv("DUNLIN_FABRICS="+m.fabric, "DUNLIN_DEBUG=2").WithEnv(m.settings...)
}

func (m trials) passing(name string, ranks int, words ...string) Trial {
	return Trial{name, m.job(ranks, words...), func(t *testing.T, result Result, _ string) {
		RequirePassed(t, result, Dunlin(), ranks)
		require.Equal(t, map[string]int{m.fabric: ranks}, senders(result), result)
	}}
}

// CrossSection returns a sample of ctests and ftests that each network must pass, with that network alone
// carrying the traffic. The settings, NAME=value, go to every job.
func CrossSection(t *testing.T, fabric string, settings ...string) []Trial {
	m := trials{t, fabric, settings}
	c, fortran, job, passing := m.c, m.fortran, m.job, m.passing
	busy := passing("profiled", 2, c("host/programs/busy.c", "-pg"))
	ending := func(how string, status int, message string) Trial {
		return Trial{how, job(3, c("network/programs/ending.c"), how), func(t *testing.T, result Result, _ string) {
			require.Equal(t, status, result.Status, result)
			require.Regexp(t, message, result.Stderr)
			require.Equal(t, 3, strings.Count(result.Stderr, " fabrics="+fabric+" "), result)
		}}
	}
	return []Trial{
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

// RunTrials runs the trials one after the other from one shell script, and then checks each as a subtest.
// through turns the script's command into the one to run, and may be nil. The script writes only in that
// command's Dir. A trial's Timeout holds for it alone.
func RunTrials(t *testing.T, trials []Trial, through func(Command) Command) {
	script := Command{Args: []string{"bash", "trials"}, Dir: t.TempDir(), Timeout: DefaultTimeout}
	var lines strings.Builder
	for i, trial := range trials {
		limit := cmp.Or(trial.Job.Timeout, DefaultTimeout)
		script.Timeout += limit
		words := slices.Concat([]string{"timeout", "-k", "5", fmt.Sprint(limit.Seconds()), "env"}, trial.Job.Env, trial.Job.Args)
		for i, word := range words {
			words[i] = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
		}
		fmt.Fprintf(&lines, "SECONDS=0; mkdir %d; (cd %[1]d && %s) >%[1]d.out 2>%[1]d.err </dev/null; echo $? $SECONDS >%[1]d.status\n", i, strings.Join(words, " "))
	}
	dir := script.Dir
	require.NoError(t, os.WriteFile(filepath.Join(dir, "trials"), []byte(lines.String()), 0o644))
	if through != nil {
		script = through(script)
	}
	Run(t, script).RequireSuccess(t)

	for i, trial := range trials {
		t.Run(trial.Name, func(t *testing.T) {
			stem := filepath.Join(dir, strconv.Itoa(i))
			read := func(suffix string) string {
				text, err := os.ReadFile(stem + suffix)
				require.NoError(t, err)
				return string(text)
			}
			result := Result{Args: trial.Job.Args, Stdout: read(".out"), Stderr: read(".err")}
			_, err := fmt.Sscan(read(".status"), &result.Status, &result.Elapsed)
			require.NoError(t, err)
			result.Elapsed *= time.Second
			t.Log("it took", result.Elapsed)
			trial.Check(t, result, stem)
		})
	}
}
