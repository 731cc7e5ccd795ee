package limits

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"dunlin/tools/mpitest"
)

// unprivileged runs a command as a user who has no other process, and can read the build wherever it is.
var unprivileged = []string{"setpriv", "--reuid=54321", "--regid=54321", "--clear-groups", "--inh-caps=+dac_override", "--ambient-caps=+dac_override"}

func starved(t *testing.T, resource string, left int, moment string) []string {
	return []string{mpitest.Compile(t, dunlin, "programs/starved.c"), resource, strconv.Itoa(left), moment}
}

// runShort reports whether a command has succeeded. If not, it must have named the limit, with no dump.
func runShort(t *testing.T, c mpitest.Command, limit string) (mpitest.Result, bool) {
	t.Helper()
	c.Timeout = time.Minute
	result := mpitest.Run(t, c.WithEnv("DUNLIN_TCP_INTERFACES=127.0.0.1"))
	require.NotRegexp(t, `goroutine|runtime[:/.]|fatal error|internal error`, result.Stderr)
	if result.Status != 0 {
		require.Equal(t, 1, result.Status, result)
		require.Contains(t, result.Stderr, limit, result)
	}
	return result, result.Status == 0
}

// failsInOneLine is for a single process.
func failsInOneLine(t *testing.T, limit string, words ...[]string) (failed bool) {
	t.Helper()
	result, passed := runShort(t, mpitest.Command{Args: slices.Concat(words...)}, limit)
	require.True(t, passed || strings.Count(result.Stderr, "\n") == 1+strings.Count(result.Stderr, "Using TCP instead"), result)
	return !passed
}

func TestFewDescriptors(t *testing.T) {
	for moment, fabrics := range map[string]string{"init": "", "exchange": "tcp", "window": "", "port": "", "spawn": ""} {
		t.Run(moment, func(t *testing.T) {
			t.Parallel()
			run := func(resource string, left int) bool {
				job := dunlin.Job(3, starved(t, resource, left, moment)...).WithEnv("DUNLIN_FABRICS=" + fabrics)
				_, passed := runShort(t, job, "raise ulimit -n, which is 256")
				return passed
			}
			for left := 0; !run("descriptors", left) || left < 2; left++ {
				require.Less(t, left, 20)
			}
			require.True(t, run("soft", 0), "the soft limit is not raised")
		})
	}
}

func TestLittleMemory(t *testing.T) {
	mpitest.Root.Check(t)
	for _, test := range []struct {
		resource, limit string
		amounts         []int // before MPI_Init
	}{
		{"data", "ulimit -d, which is ", []int{0, 2, 4, 8, 16, 24}},
		{"mappings", "vm.max_map_count, which is ", []int{2, 12, 24, 36, 40, 44, 48}},
		{"locked", "ulimit -l, which is ", []int{1}},
	} {
		t.Run(test.resource, func(t *testing.T) {
			for i, left := range test.amounts {
				require.True(t, failsInOneLine(t, test.limit, unprivileged, starved(t, test.resource, left, "init")) || i > 0)
			}
			require.True(t, failsInOneLine(t, test.limit, unprivileged, starved(t, test.resource, 1, "objects")))
		})
	}
}

func TestFewThreads(t *testing.T) {
	mpitest.Root.Check(t)
	for _, most := range []string{"1", "2", "3"} {
		for _, command := range [][]string{starved(t, "nothing", 0, "init"), dunlin.Job(1, "true").Args} {
			require.True(t, failsInOneLine(t, "ulimit -u, which is "+most, unprivileged, []string{"prlimit", "--nproc=" + most}, command))
		}
	}
}

func TestFewThreadsInACgroup(t *testing.T) {
	root := "/sys/fs/cgroup/pids"
	if _, err := os.Stat(root); err != nil {
		root = filepath.Dir(root)
	}
	mpitest.Writable(root).Check(t)
	outer := filepath.Join(root, fmt.Sprint("dunlin-test-", os.Getpid()))
	for _, group := range []string{outer, outer + "/inner"} {
		require.NoError(t, os.Mkdir(group, 0o755))
		defer os.Remove(group)
	}
	require.NoError(t, os.WriteFile(outer+"/pids.max", []byte("2"), 0))
	inside := []string{"sh", "-c", `echo $$ >"$0/inner/cgroup.procs" && exec "$@"`, outer}
	for _, command := range [][]string{starved(t, "nothing", 0, "init"), dunlin.Job(1, "true").Args} {
		require.True(t, failsInOneLine(t, "the cgroup's pids.max, which is 2", inside, command))
	}
}

func TestCommandsUnderLowLimits(t *testing.T) {
	under := func(limit string) []string { return []string{"sh", "-c", "ulimit " + limit + ` && exec "$@"`, "sh"} }
	for _, command := range []string{"mpiexec", "dunlin", "mpicc"} {
		words := []string{mpitest.BuildPath("bin", command), "--version"}
		require.True(t, failsInOneLine(t, "ulimit -d, which is 4000 KiB", under("-d 4000"), words))
		require.True(t, failsInOneLine(t, "ulimit -v, which is 30000 KiB", under("-v 30000"), words))
	}
	require.True(t, failsInOneLine(t, "ulimit -n, which is 4", under("-n 4"), dunlin.Job(1, "true").Args))
}

func TestTheRuntimeNeverPrintsADump(t *testing.T) {
	built := filepath.Join(t.TempDir(), "fatal")
	build := []string{mpitest.BuildPath("obj", "toolchain", "go"), "build", "-trimpath", "-overlay", mpitest.BuildPath("obj", "tools", "overlay.json"), "-o", built, "./testdata/fatal"}
	mpitest.Run(t, mpitest.Command{Args: build}.WithEnv("CGO_ENABLED=0")).RequireSuccess(t)
	for how, want := range map[string]string{"panic": "assignment to entry in nil map, in main.main.func1", "throw": "sync: unlock of unlocked mutex, in main.main"} {
		result := mpitest.Run(t, mpitest.Command{Args: []string{built, how}})
		require.Regexp(t, `\Adunlin: internal error, which is worth reporting: `+want+`.*\n\z`, result.Stderr)
		require.Equal(t, 1, result.Status)
	}
	result := mpitest.Run(t, mpitest.Command{Args: []string{"sh", "-c", `ulimit -c 0 && exec "$0" signal`, built}})
	require.Equal(t, 128+6, result.Status, result)
	require.Empty(t, result.Stderr)
}
