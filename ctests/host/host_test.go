// Package host tests that a program cannot tell that there is a Go runtime in its process.
package host

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"dunlin/tools/mpitest"
)

var dunlin = mpitest.Dunlin()

// after returns the words that run a program once a shell has run setup, such as a ulimit.
func after(setup string, words ...string) []string {
	return append([]string{"bash", "-c", setup + ` && exec "$@"`, "bash"}, words...)
}

// requirePasses runs a job of two ranks, which must succeed with no other output.
func requirePasses(t *testing.T, job mpitest.Command) {
	t.Helper()
	mpitest.RequireQuietPass(t, mpitest.Run(t, job), 2)
}

// Each program's first comment says what it checks.
func TestSelfCheckingPrograms(t *testing.T) {
	for _, line := range []string{
		"lazy_start.c",
		"handler_stack.c",
		"handler_anywhere.c",
		"cancelled_thread.c",
		"signal_state.c default", "signal_state.c handled", "signal_state.c ignored",
		"signal_wait.c",
		"no_interruptions.c",
		"late_setting.c 0", "late_setting.c 1",
		"float_mode.c",
		"sentinels.c",
		"unwind.cpp",
		"many_threads.c",
		"thread_turnover.c",
		"coroutines.c", "fiber_moves.c",
		"backtrace.c",
		"descriptors.c",
		"main_thread_exits.c",
	} {
		t.Run(line, func(t *testing.T) {
			words := strings.Fields(line)
			words[0] = mpitest.Program(t, words[0])
			requirePasses(t, dunlin.Job(2, words...))
		})
	}
}

func TestPreloadedShellGainsNoThread(t *testing.T) {
	shell := mpitest.Command{Args: []string{"bash", "-c", `cat /proc/$$/status /proc/$$/maps; true`}}
	result := mpitest.Run(t, shell.WithEnv("LD_PRELOAD="+mpitest.BuildPath("lib", "libmpi.so.12"))).RequireSuccess(t)
	require.Contains(t, result.Stdout, "libmpi.so.12")
	require.Contains(t, result.Stdout, "Threads:\t1\n")
	require.NotContains(t, result.Stdout, "libdunlin.so")
}

func TestForkAfterInit(t *testing.T) {
	result := mpitest.Run(t, dunlin.Job(2, mpitest.Program(t, "fork_after_init.c"))).RequireSuccess(t)
	require.Contains(t, result.Stdout, "passed on 2 ranks")
	require.Regexp(t, `\A(dunlin: .* forked .*\n){4}\z`, result.Stderr)
}

func TestLocalCallsInAForkedChild(t *testing.T) {
	for _, m := range []mpitest.MPI{dunlin, mpitest.OpenMPI4()} {
		requirePasses(t, dunlin.Job(2, mpitest.Compile(t, m, "programs/fork_queries.c", "-pthread")))
	}
}

func TestForkHandlersMayCallMPI(t *testing.T) {
	requirePasses(t, dunlin.Job(2, mpitest.Program(t, "fork_handlers.c")))
}

func TestAForkedChildsFailureEndsOnlyTheChild(t *testing.T) {
	result := mpitest.Run(t, dunlin.Job(2, mpitest.Program(t, "fork_fails.c")))
	mpitest.RequirePassed(t, result, dunlin, 2)
	require.Contains(t, result.Stderr, "dunlin: rank 1: called MPI_Abort(MPI_COMM_WORLD, 9)\n")
	require.Contains(t, result.Stderr, "dunlin: rank 1: MPI_Type_size: datatype=MPI_DATATYPE_NULL")
	require.NotContains(t, result.Stderr, "mpiexec")
}

func TestOpeningAndClosingTheLibrary(t *testing.T) {
	job := dunlin.Job(2, mpitest.Compile(t, mpitest.Plain(), "programs/plugin.c", "-I"+mpitest.BuildPath("include")), "lib/libmpi.so.12")
	job.Dir = mpitest.BuildPath()
	require.Equal(t, "2 ranks\n2 ranks\n", mpitest.Run(t, job).RequireSuccess(t).Stdout)
}

func TestHaskell(t *testing.T) {
	ghc := mpitest.RequireProgram(t, "ghc", "install the Debian package ghc")
	folder, lib := t.TempDir(), mpitest.BuildPath("lib")
	for threaded, flags := range map[string][]string{"False": nil, "True": {"-threaded"}} {
		t.Run("threaded="+threaded, func(t *testing.T) {
			sums := filepath.Join(folder, threaded)
			mpitest.Run(t, mpitest.Command{Args: slices.Concat([]string{
				ghc, "-Wall", "-Werror", "-rtsopts", "-outputdir", folder, "-o", sums, "programs/Sums.hs",
				"-I" + mpitest.BuildPath("include"), "-L" + lib, "-lmpi", "-optl-Wl,-rpath," + lib,
			}, flags)}).RequireSuccess(t)
			result := mpitest.Run(t, dunlin.Job(3, sums, "+RTS", "-V0.001")).RequireSuccess(t)
			require.Equal(t, "3 ranks, threaded: "+threaded+"\n", result.Stdout)
			require.Empty(t, result.Stderr)
		})
	}
}

func TestContainer(t *testing.T) {
	const ranks, hostName = 3, "nowhere.invalid"
	unshare := []string{mpitest.RequireProgram(t, "unshare", "install the Debian package util-linux")}
	if !mpitest.Root.Met() {
		mpitest.UserNamespaces.Check(t)
		unshare = append(unshare, "--user", "--map-root-user")
	}
	// Some systems' resolvers answer for the host's own name, whatever it is.
	resolver := filepath.Join(t.TempDir(), "nsswitch.conf")
	require.NoError(t, os.WriteFile(resolver, []byte("hosts: files\n"), 0o644))
	const setup = `mount -t tmpfs -o size=4k tmpfs /dev/shm && mount --bind "$resolver" /etc/nsswitch.conf && hostname ` + hostName

	job := dunlin.Job(ranks, "unshare", "--pid", "--kill-child", mpitest.Program(t, "container.c"), hostName)
	job.Args = slices.Concat(unshare, []string{"--mount", "--uts", "--ipc", "--net"},
		after(setup, mpitest.Compile(t, mpitest.Plain(), "programs/deny_process_vm.c")), job.Args)
	result := mpitest.Run(t, job.WithEnv("resolver="+resolver))
	mpitest.RequireQuietPass(t, result, ranks)
}
