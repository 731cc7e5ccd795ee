// Package psm2 tests jobs on the real libpsm2, which believes that it has an adapter, and the choice of fabric.
package psm2

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"dunlin/tools/mpitest"
)

var dunlin = mpitest.Dunlin()

// oneHost has a /dev/shm of its own, for the files that the library leaves when a rank is killed.
var oneHost, twoHosts = mpitest.Hosts{Count: 1}, mpitest.Hosts{Count: 2}

const exchange = "../network/programs/exchange.c"

func job(t *testing.T, adapter []string, ranks int, words ...string) mpitest.Command {
	return mpitest.DebugJob(t, ranks, words...).WithEnv(adapter...)
}

func forced(t *testing.T, ranks int, words ...string) mpitest.Command {
	return job(t, mpitest.WorkingHFI(t), ranks, words...).WithEnv("DUNLIN_FABRICS=psm2")
}

var (
	exchangesLine = regexp.MustCompile(`(?m)^\d+ share memory\n`)
	sentLine      = regexp.MustCompile(`rank (\d+): sent over (\w+): bytes=\d{7,} peers=(\d+)`)
)

// messages also leaves out the line that exchange.c prints.
func messages(result mpitest.Result) string {
	return exchangesLine.ReplaceAllString(result.Messages(), "")
}

// carriers returns, for each of 4 ranks, the fabrics that took megabytes and to how many peers.
func carriers(result mpitest.Result) string {
	ranks := make([]string, 4)
	for _, match := range sentLine.FindAllStringSubmatch(result.Stderr, -1) {
		ranks[match[1][0]-'0'] += fmt.Sprintf(" %s:%s", match[2], match[3])
	}
	return strings.TrimSpace(strings.Join(ranks, ","))
}

func TestSample(t *testing.T) {
	t.Parallel()
	mpitest.RunBatch(t, mpitest.Sample(t, "psm2", mpitest.WorkingHFI(t)...), oneHost.Command)
}

func TestProfiledProgramFindsTheAdapterBusy(t *testing.T) {
	control := mpitest.Command{Args: []string{mpitest.Program(t, "signals_unblocked.c", "-pg", "-lpsm2")}, Env: mpitest.BusyHFI(t), Dir: t.TempDir()}
	result := mpitest.Run(t, control)
	require.Contains(t, result.Stdout+result.Stderr, "assign_context command failed: Interrupted system call", result)

	profiled := job(t, mpitest.BusyHFI(t), 2, mpitest.Program(t, "../host/programs/busy.c", "-pg"))
	result = mpitest.Run(t, profiled.WithEnv("DUNLIN_FABRICS=psm2", "PSM2_TRACEMASK=1"))
	require.Equal(t, 1, result.Status, result)
	require.Contains(t, result.Stdout+result.Stderr, "assign_context command failed: Device or resource busy", result)
	require.NotRegexp(t, "(?i)interrupted", result.Stdout+result.Stderr)
	require.Regexp(t, `psm2 is not usable: the adapter has no free context \(device or resource busy\). This job has 2 ranks on this host.*PSM2_RANKS_PER_CONTEXT`, result.Stderr)
}

// Ranks 0 and 1 are on one host, and 2 and 3 on another. Each rank runs a line of shell first.
func TestChoice(t *testing.T) {
	const (
		joined  = `mount --bind "$common" /dev/shm` // the library's shared memory then reaches both hosts
		overTCP = "shm:1 tcp:2, shm:1 tcp:2, shm:1 tcp:2, shm:1 tcp:2"
	)
	broken := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(broken, "libpsm2.so.2"), nil, 0o644))
	for _, test := range []struct{ name, first, want, warning string }{
		{"everywhere", joined, "shm:1 psm2:2, shm:1 psm2:2, shm:1 psm2:2, shm:1 psm2:2", ""},
		{"tmi", joined + "; export I_MPI_FABRICS=tmi", "psm2:3, psm2:3, psm2:3, psm2:3", ""},
		{"ofa", joined + "; export I_MPI_FABRICS=shm:ofa", overTCP, ""},
		{
			"one rank finds it busy", joined + "; ((PMI_RANK != 2)) || unset PSM2_DEVICES", "shm:1 psm2:1 tcp:1, shm:1 psm2:1 tcp:1, shm:1 tcp:2, shm:1 psm2:2",
			`2: psm2 is not usable on host2: the adapter has no free context .* Using TCP instead`,
		},
		{"one host has none", "((PMI_RANK < 2)) || unset HFI_SYSFS_PATH", overTCP, `1: this rank has psm2 on host1, but rank 2 has no such device`},
		{"separate networks", ":", overTCP, `1: this rank has psm2 on host1, but rank 2 has no such device on the same network`},
		{"no library", "export LD_LIBRARY_PATH=" + broken, overTCP, `0: psm2 is not usable on host1: cannot load its library`},
	} {
		t.Run(test.name, func(t *testing.T) {
			t.Parallel()
			wrapped := []string{"-hosts", twoHosts.List(), "-ppn", "2", "unshare", "-m", "bash", "-ec", test.first + `; exec "$0"`, mpitest.Program(t, exchange)}
			result := twoHosts.Run(t, job(t, mpitest.WorkingHFI(t), 4, wrapped...).WithEnv("common="+t.TempDir())).Result
			mpitest.RequirePassed(t, result, dunlin, 4)
			require.Equal(t, test.want, carriers(result), result)
			if test.warning == "" {
				require.Empty(t, messages(result))
			} else {
				require.Regexp(t, `\Adunlin: rank `+test.warning+`.*\n\z`, messages(result))
			}
		})
	}
}

func TestLibraryLeavesTheProgramAlone(t *testing.T) {
	undisturbed := mpitest.Program(t, "undisturbed.c")
	for want, c := range map[string]mpitest.Command{
		"loaded": forced(t, 2, undisturbed).WithEnv("HFI_BACKTRACE=1"),
		"absent": job(t, mpitest.WorkingHFI(t), 2, undisturbed), // one host has no use for it
	} {
		result := mpitest.Run(t, c)
		mpitest.RequirePassed(t, result, dunlin, 2)
		require.Equal(t, strings.Repeat("libpsm2 is "+want+"\n", 2), messages(result))
	}
	for _, line := range []string{"signal_state.c default", "signal_wait.c", "no_interruptions.c"} {
		words := strings.Fields(line)
		words[0] = mpitest.Program(t, "../host/programs/"+words[0])
		mpitest.RequirePassed(t, mpitest.Run(t, forced(t, 2, words...)), dunlin, 2)
	}
}

func TestMemoryCheckersFindNothing(t *testing.T) {
	t.Parallel()
	const source = "../host/programs/memory_checked.c"
	valgrind := append(mpitest.Memcheck(t), mpitest.Program(t, source))
	for _, words := range [][]string{valgrind, {mpitest.Program(t, source, "-fsanitize=address,undefined")}} {
		result := oneHost.Run(t, forced(t, 2, words...).WithEnv("ASAN_OPTIONS=verify_asan_link_order=0")).Result // the adapter is preloaded
		mpitest.RequirePassed(t, result, dunlin, 2)
		require.Equal(t, 2, strings.Count(result.Stderr, "sent over psm2: "), result)
	}
}

func TestOnlyOneRankMayReadOthersMemory(t *testing.T) {
	deny := mpitest.Compile(t, mpitest.Plain(), "../host/programs/deny_process_vm.c")
	sizes := mpitest.Program(t, "../host/programs/single_copy.c")
	result := oneHost.Run(t, forced(t, 1, sizes, "medium", ":", "-n", "1", deny, sizes, "medium")).Result
	mpitest.RequirePassed(t, result, dunlin, 2)
	require.Equal(t, 2, strings.Count(result.Stderr, "sent over psm2: "), result)
}

func TestUnansweredCallNamesThePeer(t *testing.T) {
	t.Parallel()
	for how, want := range map[string]string{"stops": "it does not answer", "forks": "its file .* is gone: .* exit and not _exit"} {
		t.Run(how, func(t *testing.T) {
			t.Parallel()
			result := oneHost.Run(t, forced(t, 2, mpitest.Program(t, "unanswered.c"), how).WithEnv("PSM2_CONNECT_TIMEOUT=2"))
			require.Equal(t, 1, result.Status, result)
			require.Regexp(t, "rank 0: cannot talk to rank 1: PSM2 cannot connect: "+want, result.Stderr)
		})
	}
}

func TestAbortLeavesNoFile(t *testing.T) {
	t.Parallel()
	c := forced(t, 2, mpitest.Program(t, "../network/programs/ending.c"), "abort")
	c.Args = slices.Concat([]string{"bash", "-c", `"$@" >&2; echo $?; ls /dev/shm`, "bash"}, c.Args)
	result := oneHost.Run(t, c)
	require.Equal(t, "7\n", result.Stdout, result)
}

func TestSurvey(t *testing.T) {
	info := mpitest.Command{Args: []string{mpitest.BuildPath("bin", "dunlin"), "info"}}
	require.Regexp(t, `psm2 +usable +hfi1_0 \(16 of 16 contexts free\)`, mpitest.Run(t, info.WithEnv(mpitest.BusyHFI(t)...)).Stdout)
	absent := "HFI_SYSFS_PATH=" + filepath.Join(t.TempDir(), "hfi1_0")
	require.Regexp(t, `psm2 +not usable +this host has no such device`, mpitest.Run(t, info.WithEnv(absent)).Stdout)

	result := mpitest.Run(t, forced(t, 1, mpitest.Program(t, exchange)).WithEnv(absent))
	require.Equal(t, 1, result.Status, result)
	require.Contains(t, result.Stderr, `DUNLIN_FABRICS="psm2": psm2 is not usable: this host has no such device`)
}
