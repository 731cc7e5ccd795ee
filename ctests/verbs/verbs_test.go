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

func program(t *testing.T, source string) string {
	return mpitest.Compile(t, dunlin, source, "-pthread")
}

var (
	debugLine = regexp.MustCompile(`(?m)^dunlin: rank \d+: (host=|sent over ).*\n`)
	overVerbs = regexp.MustCompile(`sent over verbs: bytes=[1-9]`)
)

// says adds a pattern for all that a trial prints on stderr, besides what DUNLIN_DEBUG asks for.
func says(pattern string, trial mpitest.Trial) mpitest.Trial {
	check := trial.Check
	trial.Check = func(t *testing.T, result mpitest.Result, dir string) {
		check(t, result, dir)
		require.Regexp(t, `\A`+pattern+`\z`, debugLine.ReplaceAllString(result.Stderr, ""))
	}
	return trial
}

// passing is a job that must pass, and in which every rank must send over verbs.
func passing(name string, ranks int, words ...string) mpitest.Trial {
	return mpitest.Trial{
		Name: name, Job: dunlin.Job(ranks, words...).WithEnv("DUNLIN_FABRICS=verbs", "DUNLIN_DEBUG=2"),
		Check: func(t *testing.T, result mpitest.Result, _ string) {
			mpitest.RequirePassed(t, result, dunlin, ranks)
			require.Len(t, overVerbs.FindAllString(result.Stderr, -1), ranks, result)
		},
	}
}

func with(trial mpitest.Trial, settings ...string) mpitest.Trial {
	trial.Job = trial.Job.WithEnv(settings...)
	return trial
}

// underLimit takes away root's exemption.
func underLimit(kib int, trial mpitest.Trial) mpitest.Trial {
	trial.Name = fmt.Sprintf("%s under %d KiB", trial.Name, kib)
	trial.Job.Args = slices.Concat([]string{"prlimit", fmt.Sprint("--memlock=", kib<<10), "setpriv", "--bounding-set=-ipc_lock"}, trial.Job.Args)
	return trial
}

// withLoss puts the ranks on the two devices in turn. A job of few packets needs a high rate to be sure of losing one.
func withLoss(percent int, trial mpitest.Trial) mpitest.Trial {
	const launcherWords = 3 // mpiexec -n N
	trial.Name += " with loss"
	trial.Job.Args = slices.Insert(slices.Clone(trial.Job.Args), launcherWords, "sh", "-c", `DUNLIN_VERBS_DEVICE=rxe$((1 + PMI_RANK % 2)) exec "$@"`, "sh")
	check := trial.Check
	trial.Check = func(t *testing.T, result mpitest.Result, dir string) {
		check(t, result, dir)
		require.Regexp(t, `dropped [1-9]`, result.Stderr)
	}
	countDrops := fmt.Sprintf(`tc qdisc del dev veth1 root; tc qdisc add dev veth1 root netem limit 100000 loss %d%%; "$@"; status=$?; tc -s qdisc show dev veth1 >&2; exit $status`, percent)
	trial.Job.Args = slices.Concat([]string{"sh", "-c", countDrops, "sh"}, trial.Job.Args)
	return with(trial, "DUNLIN_VERBS_TIMEOUT=13", "DUNLIN_VERBS_CHUNK_KIB=")
}

// fabricTests builds the tests of fabric/verbs that need a device.
func fabricTests(t *testing.T, flags ...string) mpitest.Trial {
	tests := filepath.Join(t.TempDir(), "verbs.test")
	build := []string{"go", "test", "-c", "-trimpath", "-tags", "softroce", "-o", tests, "dunlin/fabric/verbs"}
	mpitest.Run(t, mpitest.Command{Args: build, Timeout: 10 * time.Minute}).RequireSuccess(t)
	return mpitest.Trial{
		Name: "fabric", Job: mpitest.Command{Args: append([]string{tests, "-test.v", "-test.parallel=8"}, flags...), Timeout: 10 * time.Minute},
		Check: func(t *testing.T, result mpitest.Result, _ string) {
			t.Log(strings.Join(regexp.MustCompile(`(?m)^--- .*\n`).FindAllString(result.Stdout, -1), ""))
			require.Zero(t, result.Status, result.Stdout+result.Stderr)
			require.Contains(t, result.Stdout, "--- PASS: TestContract/Direct")
		},
	}
}

// highPIDs has failed at random on Intel MPI, which kept a process id in 16 bits.
func highPIDs(t *testing.T) mpitest.Trial {
	pids := []string{"40000", "70000", "4190000", "105536"} // the last has the first's low bits
	withPID := program(t, "programs/with_pid.c")
	trial := passing("high pids", len(pids), slices.Concat([]string{withPID}, pids, []string{"--", program(t, "programs/many_to_one.c")})...)
	check := trial.Check
	trial.Name = "many large messages to one rank, with high process ids"
	trial.Check = func(t *testing.T, result mpitest.Result, dir string) {
		check(t, result, dir)
		for _, pid := range pids {
			require.Contains(t, result.Stderr, " pid="+pid+" ")
		}
	}
	return trial
}

// onTwoHosts has hosts with their own names, networks and shared memory, which all see the one device.
func onTwoHosts(t *testing.T) mpitest.Trial {
	hosts := mpitest.Hosts{Count: 2}
	trial := with(passing("chosen", 3, "-hosts", hosts.List(), "-ppn", "2", program(t, "../network/programs/exchange.c")), "DUNLIN_FABRICS=")
	check := trial.Check
	trial.Job, trial.Check = hosts.Command(trial.Job), func(t *testing.T, result mpitest.Result, dir string) {
		check(t, result, dir)
		require.Len(t, regexp.MustCompile(`sent over shm: bytes=[1-9]`).FindAllString(result.Stderr, -1), 2, result)
		require.NotRegexp(t, `sent over tcp: bytes=[1-9]`, result.Stderr)
	}
	return trial
}

// fallsBack leaves the choice to Dunlin, on two hosts that are really one.
func fallsBack(t *testing.T, name string, settings ...string) mpitest.Trial {
	trial := passing(name, 3, "-launcher", "fork", "-hosts", "one,two", "-ppn", "2", program(t, "../network/programs/exchange.c"))
	trial = with(with(trial, "DUNLIN_FABRICS="), settings...)
	trial.Check = func(t *testing.T, result mpitest.Result, _ string) {
		mpitest.RequirePassed(t, result, dunlin, 3)
		require.NotRegexp(t, overVerbs, result.Stderr)
	}
	return trial
}

// besidePSM2 is as on Omni-Path, whose adapter is a verbs device too. The window must not be pinned.
func besidePSM2(t *testing.T, memory string) mpitest.Trial {
	trial := with(passing("beside psm2", 2, memory, "copied"), append(mpitest.WorkingHFI(t), "DUNLIN_FABRICS=psm2,verbs")...)
	trial.Check = func(t *testing.T, result mpitest.Result, _ string) {
		mpitest.RequirePassed(t, result, dunlin, 2)
		require.Equal(t, 2, strings.Count(result.Stderr, " fabrics=psm2,verbs "), result)
		require.NotRegexp(t, overVerbs, result.Stderr)
	}
	return trial
}

// The emulator runs on one processor, so two guests share the work.

func TestFabric(t *testing.T) {
	t.Parallel()
	const oneWarning = `dunlin: rank 0: verbs is copying .* may lock only 256 KiB of memory \(ulimit -l\).*\n`
	memory := program(t, "programs/memory.c")
	mpitest.RunTrials(t, []mpitest.Trial{
		says("", passing("memory", 2, memory)),
		says(oneWarning, underLimit(256, passing("memory", 2, memory, "copied"))),
		says("", besidePSM2(t, memory)),
		says("", highPIDs(t)),
		// The contract's longest cases run only once.
		fabricTests(t, "-test.skip", `TestContractWith/(FrameSizes|AllToAll|Fairness|WakeUps|Direct)`),
	}, inGuest)
}

// The cross-section's other programs move too much data for an emulator. TestEveryProgram has them.
func TestPrograms(t *testing.T) {
	t.Parallel()
	const shared = `\d share memory\n`
	section := mpitest.CrossSection(t, "verbs")
	pick := func(name string) mpitest.Trial {
		return section[slices.IndexFunc(section, func(trial mpitest.Trial) bool { return trial.Name == name })]
	}
	mpitest.RunTrials(t, []mpitest.Trial{
		says(shared, onTwoHosts(t)),
		says(`dunlin: rank 0: verbs is not usable on guest: rxe0:1 has no GID that matches .* Using TCP instead.*\n`+shared,
			fallsBack(t, "no address", "DUNLIN_VERBS_GID=10.0.0.0/8")),
		says("", with(passing("lock rounds with one credit", 16, program(t, "programs/lock_rounds.c")), "DUNLIN_VERBS_CREDITS=1")),
		pick("point_to_point.f90"), pick("profiled"), pick("killed"), pick("abort"), pick("deadlock"),
		withLoss(2, pick("exchange.c")), withLoss(12, pick("one_sided.f90")),
		underLimit(256, pick("collectives.f90")),
		pick("coll_ops.c"), pick("absent_target.c"),
	}, inGuest)
}
