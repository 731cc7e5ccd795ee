//go:build everything

package verbs

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"dunlin/tools/mpitest"
)

// These take too long for every change: go test -tags everything -timeout 1h -run Every ./ctests/verbs

func runPatiently(t *testing.T, trials []mpitest.Trial) {
	for i := range trials {
		trials[i].Job.Timeout = 10 * time.Minute
	}
	mpitest.RunTrials(t, trials, inGuest)
}

func TestEveryStandardProgram(t *testing.T) {
	var trials []mpitest.Trial
	for _, source := range mpitest.Sources(t, "../standard/*.c", "../standard/*.cpp") {
		name, ranks := filepath.Base(source), 3
		if strings.HasPrefix(name, "p2p_") || strings.HasPrefix(name, "type_") { // these move the most data
			ranks = 2
		}
		trials = append(trials, passing(name, ranks, program(t, source)))
	}
	for _, source := range mpitest.Sources(t, "../../ftests/standard/*.f", "../../ftests/standard/*.f90") {
		inputs := []string{source, "-w"}
		cHalf := strings.TrimSuffix(source, filepath.Ext(source)) + ".c"
		if _, err := os.Stat(cHalf); err == nil {
			inputs = append(inputs, mpitest.Compile(t, dunlin, cHalf, "-c"))
		}
		trials = append(trials, passing(filepath.Base(source), 3, mpitest.Compile(t, dunlin, "../../ftests/standard/support/checks.f90", inputs...)))
	}
	runPatiently(t, trials)
}

// Those that measure time or move gigabytes are left out.
func TestEveryPromise(t *testing.T) {
	var trials []mpitest.Trial
	for _, line := range []string{
		"2 host handler_stack.c", "2 host signal_state.c default", "2 host signal_wait.c", "2 host no_interruptions.c",
		"2 host main_thread_exits.c", "2 host fork_after_init.c", "3 network descriptors.c", "3 limits unsafe.c", "2 limits cancel.c",
		"2 limits pending.c", "3 onesided callbacks.c", "4 onesided mistakes.c", "4 onesided lock_order.c", "4 onesided overlap.c",
		"4 onesided every_pair.c", "3 onesided absent_target.c computes", "3 onesided relay.c", "3 onesided contention.c",
	} {
		var ranks int
		_, _ = fmt.Sscan(line, &ranks) // each line starts with one
		words := strings.Fields(line)[2:]
		words[0] = program(t, filepath.Join("..", strings.Fields(line)[1], "programs", words[0]))
		trial := passing(line, ranks, words...)
		trial.Check = func(t *testing.T, result mpitest.Result, _ string) { // some print figures too
			require.Contains(t, result.RequireSuccess(t).Stdout, fmt.Sprintf("passed on %d ranks of Dunlin", ranks), result)
			require.Len(t, overVerbs.FindAllString(result.Stderr, -1), ranks, result)
		}
		trials = append(trials, trial)
	}
	runPatiently(t, trials)
}

func TestEveryContract(t *testing.T) {
	mpitest.RunTrials(t, []mpitest.Trial{fabricTests(t)}, inGuest)
}
