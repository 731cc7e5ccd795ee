package host

import (
	"fmt"
	"slices"
	"sort"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"dunlin/tools/mpitest"
)

// GOMEMLIMIT=4G is malformed, and aborts a Go runtime that reads it.
var goSettings = []string{
	"GOGC=off", "GOMAXPROCS=1", "GOMEMLIMIT=4G", "GOTRACEBACK=crash",
	"GODEBUG=gctrace=1,inittrace=1,schedtrace=1,asyncpreemptoff=0",
}

func TestGoSettingsAreHarmlessAndKept(t *testing.T) {
	words := append([]string{mpitest.Program(t, "environment.c")}, goSettings...)
	t.Run("for the ranks", func(t *testing.T) {
		requirePasses(t, dunlin.Job(2, slices.Concat([]string{"env"}, goSettings, words)...))
	})
	t.Run("for mpiexec too", func(t *testing.T) {
		requirePasses(t, dunlin.Job(2, words...).WithEnv(goSettings...))
	})
}

// limited returns a job that is started, launcher and all, under a ulimit.
func limited(limit string, words ...string) mpitest.Command {
	return mpitest.Command{Args: after("ulimit "+limit, dunlin.Job(2, words...).Args...)}
}

func TestLimitOnOpenFilesIsKept(t *testing.T) {
	requirePasses(t, limited("-S -n 200", mpitest.Program(t, "file_limit.c"), "200"))
}

func TestHugeStackLimit(t *testing.T) {
	const terabyte = "1073741824"
	for _, kib := range []string{terabyte, "unlimited"} {
		requirePasses(t, limited("-s "+kib, mpitest.Program(t, "busy.c")))
	}
}

func TestLargeThreadLocalData(t *testing.T) {
	for _, bytes := range []int{490 << 10, 16 << 20} {
		requirePasses(t, dunlin.Job(2, mpitest.Program(t, "busy.c", fmt.Sprint("-DTHREAD_LOCAL_BYTES=", bytes))))
	}
}

// The kernel's own library is linked at this address on some systems.
func TestPrelinkedLibrary(t *testing.T) {
	library := mpitest.Compile(t, mpitest.Plain(), "programs/prelinked.c", "-shared", "-fPIC", "-Wl,-soname,libprelinked.so,-Ttext-segment=0xffffffffff700000")
	requirePasses(t, dunlin.Job(2, "env", "LD_PRELOAD="+library, mpitest.Program(t, "busy.c")))
}

// Every limit either gets the explanation or works. The search ends on the tightest that is let through.
func TestLimitOnAddressSpace(t *testing.T) {
	const least, most = 64, 4096 // MiB
	job := func(mib int) mpitest.Command {
		return dunlin.Job(2, after(fmt.Sprint("ulimit -v ", mib<<10), mpitest.Program(t, "busy.c"))...)
	}
	tightest := least + sort.Search(most-least, func(extra int) bool {
		result := mpitest.Run(t, job(least+extra))
		if !strings.Contains(result.Stderr, "ulimit -v") {
			mpitest.RequirePassed(t, result, dunlin, 2)
			return true
		}
		require.NotZero(t, result.Status)
		require.Regexp(t, fmt.Sprintf(`\A(dunlin: .*\(ulimit -v\) is %d MiB.*\n)+mpiexec: .*\n\z`, least+extra), result.Stderr)
		return false
	})
	t.Logf("the program needs a limit of %d MiB", tightest)
	require.Greater(t, tightest, least)
	require.Less(t, tightest, 2000)
	// What a thread's first malloc reserves depends on the room that is left.
	for extra := 1; extra < 400; extra += 24 {
		requirePasses(t, job(tightest+extra))
	}
}

// A malloc arena reserves 64 MiB. With one for each of the runtime's threads, a busy rank could outgrow the limit
// that was let through.
func TestRuntimeThreadsTakeFewArenas(t *testing.T) {
	result := mpitest.Run(t, dunlin.Job(1, mpitest.Program(t, "arenas.c", "-rdynamic"))).RequireSuccess(t)
	var threads, arenas int
	_, err := fmt.Sscan(result.Stdout, &threads, &arenas)
	require.NoError(t, err, result)
	t.Logf("%d of %d threads", arenas, threads)
	require.Greater(t, threads, 3)
	require.LessOrEqual(t, arenas, 2, "one is the usual number")
}

// The room for signal handlers follows the limit on the stack, and is only reserved.
func TestLockedMemoryIgnoresTheStackLimit(t *testing.T) {
	mpitest.Root.Check(t) // only root is sure to be able to lock so much
	residentMiB := func(kib string) int {
		result := mpitest.Run(t, mpitest.Command{Args: after("ulimit -s "+kib, mpitest.Program(t, "locked.c"))})
		mib, err := strconv.Atoi(strings.TrimSpace(result.RequireSuccess(t).Stdout))
		require.NoError(t, err)
		return mib
	}
	require.Less(t, residentMiB("65536"), residentMiB("1024")+32)
}
