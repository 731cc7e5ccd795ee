// Package files tests what Dunlin promises when a file cannot be written, or takes long.
package files

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"dunlin/tools/mpitest"
)

var dunlin = mpitest.Dunlin()

func scenario(t *testing.T, ranks int, name, dir string) mpitest.Command {
	return dunlin.Job(ranks, mpitest.Compile(t, dunlin, "programs/faults.c", "-pthread"), name, dir)
}

// afterMounting runs a job in an empty folder, after a script whose mounts and daemons end with it.
func afterMounting(t *testing.T, script string, job mpitest.Command) mpitest.Result {
	mpitest.Root.Check(t)
	unshare := mpitest.RequireProgram(t, "unshare", "install the Debian package util-linux")
	job.Dir = t.TempDir()
	job.Args = slices.Concat([]string{unshare, "--mount", "--pid", "--fork", "--kill-child", "--mount-proc",
		"sh", "-ec", "PATH=$PATH:/usr/sbin:/sbin\n" + script + "\n" + `"$@"; exit`, "sh"}, job.Args)
	return mpitest.Run(t, job)
}

// onTmpfs runs a scenario on a file system that only it sees.
func onTmpfs(t *testing.T, ranks int, name, options string) mpitest.Result {
	return afterMounting(t, "mkdir small; mount -t tmpfs -o "+options+" small small", scenario(t, ranks, name, "small"))
}

func TestClosingReportsWhatTheDiskCouldNotKeep(t *testing.T) {
	t.Parallel()
	mpitest.Writable("/dev/loop-control").Check(t)
	const thinDisk = `mkdir store disk; mount -t tmpfs -o size=4m store store
truncate -s 32m store/image; mkfs.ext4 -q -O ^has_journal store/image; mount -o loop store/image disk`
	result := afterMounting(t, thinDisk, scenario(t, 3, "late", "disk"))
	mpitest.RequirePassed(t, result, dunlin, 3)
	require.Contains(t, result.Stderr, `dunlin: rank 2: cannot finish writing "results"`)
}

// Closing waits for a disk, which would take long here.
func TestReopeningLeaksNothing(t *testing.T) {
	t.Parallel()
	result := onTmpfs(t, 1, "reopened", "size=1m")
	mpitest.RequireQuietPass(t, result, 1)
}

func TestAFullDiskIsReportedOnEveryRankAndPrintedOnce(t *testing.T) {
	result := onTmpfs(t, 3, "full", "size=256k")
	mpitest.RequirePassed(t, result, dunlin, 3)
	require.Regexp(t, `^(dunlin: rank \d: cannot write "results" at byte \d+: no space left on device \(MPI_ERR_NO_SPACE\); .*\n){3}$`, result.Stderr)
}

func TestAFatalHandlerNamesTheFile(t *testing.T) {
	result := onTmpfs(t, 3, "fatal", "size=256k")
	require.NotZero(t, result.Status)
	require.Regexp(t, `MPI_File_write_all: .*cannot write "results" at byte \d+: no space left on device \(MPI_ERR_NO_SPACE\)`, result.Stderr)
}

func TestAReadOnlyFileSystem(t *testing.T) {
	mpitest.RequirePassed(t, onTmpfs(t, 2, "read-only", "ro"), dunlin, 2)
}

func TestUsingAFileThatDidNotOpenIsPrintedOnce(t *testing.T) {
	result := mpitest.Run(t, scenario(t, 2, "heedless", t.TempDir()))
	mpitest.RequirePassed(t, result, dunlin, 2)
	require.Equal(t, 2, strings.Count(result.Stderr, `cannot open "absent/results": no such file or directory`), result)
}

func TestACrashLeavesNoOtherFile(t *testing.T) {
	dir := t.TempDir()
	require.NotZero(t, mpitest.Run(t, scenario(t, 2, "crash", dir)).Status)
	left, err := os.ReadDir(dir)
	require.NoError(t, err)
	require.Len(t, left, 1)
	require.Equal(t, "results", left[0].Name())
}

func TestACollectiveThatOneRankSkipsIsADeadlock(t *testing.T) {
	t.Parallel()
	result := mpitest.Run(t, scenario(t, 2, "deserted", t.TempDir()))
	require.NotZero(t, result.Status)
	require.Regexp(t, `(?s)deadlock.*MPI_File_write_all.*MPI_Barrier`, result.Stderr)
}

func TestSharedPointerAndAtomicModeAcrossHosts(t *testing.T) {
	t.Parallel()
	job := scenario(t, 4, "contended", t.TempDir())
	job.Args = slices.Insert(job.Args, 1, "-hosts", "host1:2,host2:2")
	result := mpitest.Hosts{Count: 2}.Run(t, job)
	mpitest.RequirePassed(t, result.Result, dunlin, 4)
	require.Greater(t, result.Received["host2"], 800*50, "each claim's answer crosses the link")
}

func TestQuietScenarios(t *testing.T) {
	t.Parallel()
	for name, ranks := range map[string]int{"slow-disk": 2, "limited": 2, "absent": 2, "stalled": 2, "no-descriptors": 2} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			result := mpitest.Run(t, scenario(t, ranks, name, t.TempDir()))
			mpitest.RequireQuietPass(t, result, ranks)
		})
	}
}
