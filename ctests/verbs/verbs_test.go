// Package verbs tests jobs on a real verbs device: Soft-RoCE, in emulated guests.
package verbs

import (
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"dunlin/tools/mpitest"
)

var dunlin = mpitest.Dunlin()

// inGuest has rxe0, and rxe1 and rxe2 with 2% of the packets between them lost.
// Where nothing is lost, chunks have the size that they have on an adapter.
func inGuest(c mpitest.Command) mpitest.Command {
	guest := mpitest.TestbedPath("softroce-vm")
	c.Args = slices.Concat([]string{guest, "-w", "-l", "2", "-t", fmt.Sprint(int(c.Timeout.Seconds()))}, c.Args)
	return c.WithEnv("DUNLIN_VERBS_DEVICE=rxe0", "DUNLIN_VERBS_CHUNK_KIB=1024", "DUNLIN_SPIN_US=0") // the ranks share one processor
}

// printing adds a pattern for all that a job prints on stderr, besides what DUNLIN_DEBUG asks for.
func printing(pattern string, b mpitest.BatchJob) mpitest.BatchJob {
	check := b.Check
	b.Check = func(t *testing.T, result mpitest.Result, dir string) {
		check(t, result, dir)
		require.Regexp(t, `\A`+pattern+`\z`, result.Messages())
	}
	return b
}

// passing is a job that must pass, and in which every rank must send over verbs.
func passing(name string, ranks int, words ...string) mpitest.BatchJob {
	return mpitest.BatchJob{
		Name: name, Job: dunlin.Job(ranks, words...).WithEnv("DUNLIN_FABRICS=verbs", "DUNLIN_DEBUG=2"),
		Check: func(t *testing.T, result mpitest.Result, _ string) {
			mpitest.RequirePassed(t, result, dunlin, ranks)
			require.Equal(t, ranks, result.Senders()["verbs"], result)
		},
	}
}

func with(b mpitest.BatchJob, settings ...string) mpitest.BatchJob {
	b.Job = b.Job.WithEnv(settings...)
	return b
}

// underLimit takes away root's exemption.
func underLimit(kib int, b mpitest.BatchJob) mpitest.BatchJob {
	b.Name = fmt.Sprintf("%s under %d KiB", b.Name, kib)
	b.Job.Args = slices.Concat([]string{"prlimit", fmt.Sprint("--memlock=", kib<<10), "setpriv", "--bounding-set=-ipc_lock"}, b.Job.Args)
	return b
}

// withLoss puts the ranks on the two devices in turn. A job of few packets needs a high rate to be sure of losing one.
func withLoss(percent int, b mpitest.BatchJob) mpitest.BatchJob {
	const launcherWords = 3 // mpiexec -n N
	b.Name += " with loss"
	b.Job.Args = slices.Insert(slices.Clone(b.Job.Args), launcherWords, "sh", "-c", `DUNLIN_VERBS_DEVICE=rxe$((1 + PMI_RANK % 2)) exec "$@"`, "sh")
	check := b.Check
	b.Check = func(t *testing.T, result mpitest.Result, dir string) {
		check(t, result, dir)
		require.Regexp(t, `dropped [1-9]`, result.Stderr)
	}
	countDrops := fmt.Sprintf(`tc qdisc del dev veth1 root; tc qdisc add dev veth1 root netem limit 100000 loss %d%%; "$@"; status=$?; tc -s qdisc show dev veth1 >&2; exit $status`, percent)
	b.Job.Args = slices.Concat([]string{"sh", "-c", countDrops, "sh"}, b.Job.Args)
	return with(b, "DUNLIN_VERBS_TIMEOUT=13", "DUNLIN_VERBS_CHUNK_KIB=")
}

// fabricTests builds the tests of fabric/verbs that need a device.
func fabricTests(t *testing.T, flags ...string) mpitest.BatchJob {
	tests := filepath.Join(t.TempDir(), "verbs.test")
	build := []string{"go", "test", "-c", "-trimpath", "-tags", "softroce", "-o", tests, "dunlin/fabric/verbs"}
	mpitest.Run(t, mpitest.Command{Args: build, Timeout: 10 * time.Minute}).RequireSuccess(t)
	return mpitest.BatchJob{
		Name: "fabric", Job: mpitest.Command{Args: append([]string{tests, "-test.v", "-test.parallel=8"}, flags...), Timeout: 10 * time.Minute},
		Check: func(t *testing.T, result mpitest.Result, _ string) {
			t.Log(strings.Join(regexp.MustCompile(`(?m)^--- .*\n`).FindAllString(result.Stdout, -1), ""))
			require.Zero(t, result.Status, result.Stdout+result.Stderr)
			require.Contains(t, result.Stdout, "--- PASS: TestContract/Direct")
		},
	}
}

// highPIDs fails on an MPI that keeps a process id in 16 bits.
func highPIDs(t *testing.T) mpitest.BatchJob {
	pids := []string{"40000", "70000", "4190000", "105536"} // the last has the first's low bits
	withPID := mpitest.Program(t, "with_pid.c")
	b := passing("high pids", len(pids), slices.Concat([]string{withPID}, pids, []string{"--", mpitest.Program(t, "many_to_one.c")})...)
	check := b.Check
	b.Name = "many large messages to one rank, with high process ids"
	b.Check = func(t *testing.T, result mpitest.Result, dir string) {
		check(t, result, dir)
		for _, pid := range pids {
			require.Contains(t, result.Stderr, " pid="+pid+" ")
		}
	}
	return b
}

// onTwoHosts has hosts with their own names, networks and shared memory, which all see the one device.
func onTwoHosts(t *testing.T) mpitest.BatchJob {
	hosts := mpitest.Hosts{Count: 2}
	b := with(passing("chosen", 3, "-hosts", hosts.List(), "-ppn", "2", mpitest.Program(t, "../network/programs/exchange.c")), "DUNLIN_FABRICS=")
	check := b.Check
	b.Job, b.Check = hosts.Command(b.Job), func(t *testing.T, result mpitest.Result, dir string) {
		check(t, result, dir)
		require.Equal(t, 2, result.Senders()["shm"], result)
		require.Zero(t, result.Senders()["tcp"], result)
	}
	return b
}

// fallsBack leaves the choice to Dunlin, on two hosts that are really one.
func fallsBack(t *testing.T, name string, settings ...string) mpitest.BatchJob {
	b := passing(name, 3, "-launcher", "fork", "-hosts", "one,two", "-ppn", "2", mpitest.Program(t, "../network/programs/exchange.c"))
	b = with(with(b, "DUNLIN_FABRICS="), settings...)
	b.Check = func(t *testing.T, result mpitest.Result, _ string) {
		mpitest.RequirePassed(t, result, dunlin, 3)
		require.Zero(t, result.Senders()["verbs"], result)
	}
	return b
}

// besidePSM2 is as on Omni-Path, whose adapter is a verbs device too. The window must not be pinned.
func besidePSM2(t *testing.T, memory string) mpitest.BatchJob {
	b := with(passing("beside psm2", 2, memory, "copied"), append(mpitest.WorkingHFI(t), "DUNLIN_FABRICS=psm2,verbs")...)
	b.Check = func(t *testing.T, result mpitest.Result, _ string) {
		mpitest.RequirePassed(t, result, dunlin, 2)
		require.Equal(t, 2, strings.Count(result.Stderr, " fabrics=psm2,verbs "), result)
		require.Zero(t, result.Senders()["verbs"], result)
	}
	return b
}

// The emulator runs on one processor, so two guests share the work.

func TestFabric(t *testing.T) {
	t.Parallel()
	const oneWarning = `dunlin: rank 0: verbs is copying .* may lock only 256 KiB of memory \(ulimit -l\).*\n`
	memory := mpitest.Program(t, "memory.c")
	mpitest.RunBatch(t, []mpitest.BatchJob{
		printing("", passing("memory", 2, memory)),
		printing(oneWarning, underLimit(256, passing("memory", 2, memory, "copied"))),
		printing("", besidePSM2(t, memory)),
		printing("", highPIDs(t)),
		// The contract's longest cases run only once.
		fabricTests(t, "-test.skip", `TestContractWith/(FrameSizes|AllToAll|WakeUps|Direct)`),
	}, inGuest)
}

// The sample's other programs move too much data for an emulator. TestEveryProgram has them.
func TestPrograms(t *testing.T) {
	t.Parallel()
	const shared = `\d share memory\n`
	sample := mpitest.Sample(t, "verbs")
	pick := func(name string) mpitest.BatchJob {
		return sample[slices.IndexFunc(sample, func(b mpitest.BatchJob) bool { return b.Name == name })]
	}
	mpitest.RunBatch(t, []mpitest.BatchJob{
		printing(shared, onTwoHosts(t)),
		printing(`dunlin: rank 0: verbs is not usable on guest: rxe0:1 has no GID that matches .* Using TCP instead.*\n`+shared,
			fallsBack(t, "no address", "DUNLIN_VERBS_GID=10.0.0.0/8")),
		printing("", with(passing("lock rounds with one credit", 16, mpitest.Program(t, "lock_rounds.c")), "DUNLIN_VERBS_CREDITS=1")),
		pick("point_to_point.f90"), pick("profiled"), pick("killed"), pick("abort"), pick("deadlock"),
		withLoss(2, pick("exchange.c")), withLoss(12, pick("one_sided.f90")),
		underLimit(256, pick("collectives.f90")),
		pick("coll_ops.c"), pick("absent_target.c"),
	}, inGuest)
}
