package files

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"dunlin/tools/mpitest"
)

// onClients runs a job whose ranks take turns at the folders top/0 and top/1, and work in a subfolder.
func onClients(ranks int, top, subfolder string, words ...string) mpitest.Command {
	return dunlin.Job(ranks, slices.Concat([]string{"sh", "-c", `cd "$0/$((PMI_RANK % 2))/$1" && shift && exec "$@"`, top, subfolder}, words)...)
}

// countPackets makes a folder on the server, runs a job, and then prints how many packets each client has sent it.
const countPackets = `mkdir -p "/run/nfs/export/$0"
count() { read -r "$1" <"/sys/class/net/nfs$2/statistics/rx_packets"; }
count before0 0; count before1 1
"$@"
status=$?
count after0 0; count after1 1
echo "packets to the server: $((after0 - before0)) $((after1 - before1))" >&2
exit $status`

// asOwnHost gives each client a name and a boot id of its own, or the two would count as one host's two mounts.
const asOwnHost = `client=$((PMI_RANK % 2))
echo client$client >/proc/sys/kernel/hostname &&
mount -n --bind /sys/class/net/nfs$client/ifindex /proc/sys/kernel/random/boot_id && exec "$@"`

var packets = regexp.MustCompile(`packets to the server: (\d+) (\d+)\n`)

// onNFS is a job that must pass on a kind of mount, while each client sends the server more than the least packets.
func onNFS(kind, folder string, ranks, least int, words ...string) mpitest.BatchJob {
	name := fmt.Sprintf("%s-%s", folder, kind)
	if !strings.HasPrefix(kind, "twice") {
		words = slices.Concat([]string{"unshare", "--mount", "--uts", "sh", "-c", asOwnHost, "sh"}, words)
	}
	job := onClients(ranks, "/run/nfs/"+kind, name, words...)
	job.Args, job.Timeout = slices.Concat([]string{"sh", "-c", countPackets, name}, job.Args), 5*time.Minute
	return mpitest.BatchJob{Name: name, Job: job, Check: func(t *testing.T, result mpitest.Result, _ string) {
		mpitest.RequirePassed(t, result, dunlin, ranks)
		counts := packets.FindStringSubmatch(result.Stderr)
		require.NotNil(t, counts, result)
		if strings.HasPrefix(kind, "twice") {
			counts = counts[:2] // both mounts are client 0's
		}
		for _, count := range counts[1:] {
			n, _ := strconv.Atoi(count)
			require.Greater(t, n, least, result)
		}
	}}
}

func TestOnNFS(t *testing.T) {
	t.Parallel()
	clients := mpitest.Compile(t, dunlin, "programs/clients.c")
	// Each small write is a round trip through the emulator.
	standard := mpitest.Compile(t, dunlin, "../standard/files.c", "-DITEMS=150")
	faults := mpitest.Compile(t, dunlin, "programs/faults.c", "-pthread", "-DRECORDS=10")
	var jobs []mpitest.BatchJob
	for _, kind := range []string{"4.1", "4.2", "nolock"} {
		jobs = append(jobs, onNFS(kind, "clients", 3, 300, clients), onNFS(kind, "standard", 2, 300, standard, "."),
			onNFS(kind, "small/full", 2, 30, faults, "full-server", "."))
		for _, name := range []string{"contended", "absent", "stalled", "limited"} {
			jobs = append(jobs, onNFS(kind, name, 2, 3, faults, name, "."))
		}
	}
	jobs = append(jobs, onNFS("twice-4.1", "clients", 2, 300, clients), onNFS("twice-4.1", "standard", 2, 300, standard, "."))
	for _, name := range []string{"sizes", "resized-elsewhere", "read-plainly", "names"} {
		jobs = append(jobs, onNFS("twice-4.0", name, 2, 3, clients, name))
	}
	mpitest.RunBatch(t, jobs, func(c mpitest.Command) mpitest.Command {
		c.Args = slices.Concat([]string{mpitest.TestbedPath("softroce-vm"), "-n", "-w", "-t", "1200", mpitest.TestbedPath("nfs-clients")}, c.Args)
		return c.WithEnv("DUNLIN_SPIN_US=0") // the ranks share one processor
	})
}

// onFUSE gives the ranks two mounts of one folder.
func onFUSE(t *testing.T, options string, job mpitest.Command) mpitest.Result {
	mpitest.Root.Check(t)
	mpitest.Writable("/dev/fuse").Check(t)
	mpitest.RequireProgram(t, "bindfs", "install the Debian package bindfs")
	return afterMounting(t, "mkdir store 0 1; for client in 0 1; do bindfs "+options+" store $client; done", job)
}

func TestOnFUSE(t *testing.T) {
	t.Parallel()
	clients := mpitest.Compile(t, dunlin, "programs/clients.c")
	t.Run("one mount", func(t *testing.T) {
		job := dunlin.Job(3, "-wdir", "0", clients)
		mpitest.RequirePassed(t, onFUSE(t, "", job), dunlin, 3)
	})
	t.Run("two that share locks", func(t *testing.T) {
		for _, name := range []string{"preallocated", "one-page", "many-pages", "sizes", "resized-elsewhere", "atomic"} {
			job := onClients(2, ".", ".", clients, name)
			mpitest.RequirePassed(t, onFUSE(t, "--enable-lock-forwarding --multithreaded", job), dunlin, 2)
		}
	})
	t.Run("two that do not", func(t *testing.T) {
		job := onClients(2, ".", ".", clients, "preallocated")
		result := onFUSE(t, "", job)
		require.NotZero(t, result.Status, result)
		require.Regexp(t, `MPI_File_open: .*locks do not reach between them.* DUNLIN_TRUST_FILE_SYSTEM=1 `, result.Stderr)
		mpitest.RequirePassed(t, onFUSE(t, "", job.WithEnv("DUNLIN_TRUST_FILE_SYSTEM=1")), dunlin, 2)
	})
}

func TestOneNameForTwoFilesIsRefused(t *testing.T) {
	t.Parallel()
	job := onClients(2, ".", ".", mpitest.Compile(t, dunlin, "programs/clients.c"), "unshared")
	const mounts = "mkdir 0 1; for own in 0 1; do mount -t tmpfs own $own; touch $own/unshared; done"
	result := afterMounting(t, mounts, job)
	require.NotZero(t, result.Status, result)
	require.Regexp(t, `MPI_File_open: .*it is not the file that rank 0 has opened by that name.* DUNLIN_TRUST_FILE_SYSTEM=1 .*MPI_ERR_BAD_FILE`, result.Stderr)
	mpitest.RequirePassed(t, afterMounting(t, mounts, job.WithEnv("DUNLIN_TRUST_FILE_SYSTEM=1")), dunlin, 2)
}
