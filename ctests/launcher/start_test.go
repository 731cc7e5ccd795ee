package launcher

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dunlin/tools/mpitest"
)

func TestRanksJoin(t *testing.T) {
	for _, size := range []int{1, 2, min(2*runtime.NumCPU()+3, 64)} {
		requireLines(t, greetings(size), run(t, size, mpitest.Program(t, "hello.c")))
	}
	mpirun := mpitest.Command{Args: []string{mpitest.BuildPath("bin", "mpirun"), "-np", "3", mpitest.Program(t, "hello.f90")}}
	requireLines(t, greetings(3), mpitest.Run(t, mpirun))
}

func TestOtherWaysToStart(t *testing.T) {
	hello := mpitest.Program(t, "hello.c")
	requireLines(t, greetings(1), mpitest.Run(t, mpitest.Command{Args: []string{hello}}))
	requireLines(t, greetings(3), mpitest.Run(t, mpitest.MPICH4().Job(3, hello)))
	requireLines(t, greetings(3), mpitest.Run(t, mpitest.MPICH4().Job(1, dunlin.Job(3, hello).Args...)))
	requireLines(t, slices.Repeat(greetings(3), 2), run(t, 2, dunlin.Job(3, hello).Args...))
}

func TestSeveralPrograms(t *testing.T) {
	hello := mpitest.Program(t, "hello.c")
	requireLines(t, []string{
		"Dunlin rank 0 of 3 sum 3 app 0", "Dunlin rank 1 of 3 sum 3 app 1", "Dunlin rank 2 of 3 sum 3 app 1",
	}, run(t, 1, hello, ":", "-n", "2", hello))
}

func TestEnvironmentDirectoryAndArguments(t *testing.T) {
	dir, err := filepath.EvalSymlinks(t.TempDir())
	require.NoError(t, err)
	here, err := filepath.EvalSymlinks(mpitest.ModuleRoot())
	require.NoError(t, err)
	show := wrapped(`echo "$PMI_RANK/$PMI_SIZE $MPI_LOCALRANKID/$MPI_LOCALNRANKS $A|$B|$C|$D|$1|$(pwd -P)"`, "it's  one")
	job := dunlin.Job(1, slices.Concat([]string{"-l", "-genv", "A", "a a", "-x", "B=b", "-x", "C"}, show,
		[]string{":", "-env", "A", "own", "-env", "D=d", "-wdir", dir}, show)...).WithEnv("C=c", "D=")
	job.Dir = here
	requireLines(t, []string{"[0] 0/2 0/2 a a|b|c||it's  one|" + here, "[1] 1/2 1/2 own|b|c|d|it's  one|" + dir}, mpitest.Run(t, job))
}

func TestProgramIsFoundWhereUsersExpect(t *testing.T) {
	dir := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(dir, "no-shebang"), []byte("echo found\n"), 0o755))
	for _, words := range [][]string{{"no-shebang"}, {"-wdir", "/", "./no-shebang"}, {"-wdir", "/", "-env", "PATH", dir, "no-shebang"}} {
		job := dunlin.Job(1, words...)
		job.Dir = dir
		requireLines(t, []string{"found"}, mpitest.Run(t, job))
	}
}

func TestJobThatCannotStart(t *testing.T) {
	dir := t.TempDir()
	require.NoError(t, os.WriteFile(dir+"/data", nil, 0o644))
	require.NoError(t, os.WriteFile(dir+"/dos", []byte("#!/bin/sh\r\n"), 0o755))
	for _, c := range []struct {
		words  []string
		status int
		report string
	}{
		{[]string{"no-such-program"}, 127, "rank [01] on .*: cannot run no-such-program: no such file"},
		{[]string{dir + "/data"}, 126, "cannot run .*/data: permission denied"},
		{[]string{mpitest.Program(t, "hello.c"), ":", dir + "/dos"}, 127, "rank 2 on .*interpreter is missing"},
		{[]string{"-wdir", dir + "/none", "true"}, 1, "cannot start in .*/none"},
		{[]string{"--frobnicate", "true"}, 2, "unknown option --frobnicate"},
	} {
		result := run(t, 2, c.words...)
		assert.Equal(t, c.status, result.Status, result)
		assert.Regexp(t, "^mpiexec: .*"+c.report+".*\n$", result.Stderr)
	}
}

func TestHelpAndVersion(t *testing.T) {
	require.Contains(t, mpitest.Run(t, dunlin.Mpiexec("--help")).RequireSuccess(t).Stdout, "-bind-to")
	require.Contains(t, mpitest.Run(t, dunlin.Mpiexec("--version")).RequireSuccess(t).Stdout, "Dunlin")
}

func TestRanksBehindWrappersJoin(t *testing.T) {
	for name, script := range map[string]string{
		"waits":              `"$@"; true`,
		"closes descriptors": `for fd in {3..255}; do eval "exec $fd>&-"; done; "$@" <&-; true`,
		"new process group":  `timeout 100 "$@"; true`,
		"leaves at once":     `exec setsid "$@"`,
		"own PID namespace":  `exec unshare --user --map-current-user --pid --fork "$@"`,
	} {
		t.Run(name, func(t *testing.T) {
			if strings.Contains(script, "unshare --user") {
				mpitest.UserNamespaces.Check(t)
			}
			requireLines(t, greetings(3), run(t, 3, wrapped(script, mpitest.Program(t, "hello.c"))...))
		})
	}
}

func TestWrapperRunsProgramsInTurn(t *testing.T) {
	result := run(t, 3, wrapped(`for i in 1 2 3 4 5; do "$@"; done`, mpitest.Program(t, "hello.c"))...)
	requireLines(t, slices.Repeat(greetings(3), 5), result)
}

func TestHostNameNeedNotResolve(t *testing.T) {
	mpitest.UserNamespaces.Check(t)
	script := `unshare --user --map-root-user --uts --net sh -c 'hostname nowhere.invalid && exec "$@"' sh "$mpiexec" -n 2 "$1"`
	requireLines(t, greetings(2), mpitest.Run(t, shell(script, mpitest.Program(t, "hello.c"))))
}

func TestChildrenOfRanksAreSingletons(t *testing.T) {
	requireLines(t, slices.Repeat(greetings(1), 6), run(t, 2, mpitest.Program(t, "parent.c"), mpitest.Program(t, "hello.c")))
}

func TestChildOutlivesASuccessfulJob(t *testing.T) {
	pid, err := strconv.Atoi(strings.TrimSpace(run(t, 1, "sh", "-c", "sleep 600 & echo $!").RequireSuccess(t).Stdout))
	require.NoError(t, err)
	child, err := os.FindProcess(pid)
	require.NoError(t, err)
	assert.Equal(t, "S", state(pid))
	require.NoError(t, child.Kill())
}

func TestRanksInheritTheCallersState(t *testing.T) {
	const script = `ulimit -Sn 300; ulimit -Ss 4000; umask 027; trap '' HUP INT; exec 9</dev/null
		env --block-signal=USR2 $1 grep -hE '^(Umask|Sig(Blk|Ign)|Max (open|stack)|flags)' /proc/self/{status,limits,fdinfo/9}`
	direct := mpitest.Run(t, shell(script, "")).RequireSuccess(t)
	require.Len(t, mpitest.Lines(direct.Stdout), 6)
	requireLines(t, mpitest.Lines(direct.Stdout), mpitest.Run(t, shell(script, dunlin.Launcher[0])))
}

// allowedCPUs shows where each rank may run.
var allowedCPUs = []string{"grep", "Cpus_allowed_list", "/proc/self/status"}

// alone runs a script where it sees no other job's cores, which are claimed by network namespace.
func alone(t *testing.T, script string) []string {
	mpitest.UserNamespaces.Check(t)
	command := shell(script, allowedCPUs...).WithEnv("OMP_NUM_THREADS=1")
	command.Args = append([]string{"unshare", "--user", "--map-current-user", "--net"}, command.Args...)
	return mpitest.Lines(mpitest.Run(t, command).RequireSuccess(t).Stdout)
}

func TestBinding(t *testing.T) {
	require.Greater(t, runtime.NumCPU(), 1, "this test needs two CPUs")
	everywhere := alone(t, `"$@"`)[0]
	for _, flags := range []string{"", "-bind-to hwthread -genv OMP_NUM_THREADS 999"} {
		bound := alone(t, `"$mpiexec" -n 2 `+flags+` "$@"`)
		assert.NotEqual(t, bound[0], bound[1], flags)
		assert.NotContains(t, bound, everywhere, flags)
	}
	for name, script := range map[string]string{
		"asked not to":   `"$mpiexec" -n 2 -bind-to none "$@"`,
		"threaded":       `OMP_NUM_THREADS=999 "$mpiexec" -n 2 "$@"`,
		"oversubscribed": fmt.Sprintf(`"$mpiexec" -n %d "$@"`, runtime.NumCPU()+1),
		"second job": `coproc "$mpiexec" -n 2 sh -c 'echo; cat'; read -r <&"${COPROC[0]}"
			"$mpiexec" -n 2 "$@"; kill "$COPROC_PID"; wait`,
	} {
		assert.Equal(t, []string{everywhere}, slices.Compact(alone(t, script)), name)
	}
}
