//go:build everything

package psm2

import (
	"strings"
	"testing"

	"dunlin/tools/mpitest"
)

// This takes too long for every change: go test -tags everything -run Every ./ctests/psm2
func TestEveryProgram(t *testing.T) {
	trials := mpitest.EveryProgram(t, "psm2", mpitest.WorkingHFI(t)...)
	for i, trial := range trials {
		// libpsm2 reads a peer's memory by its process id, which Linux refuses once the main thread has exited.
		if strings.Contains(trial.Name, "main_thread_exits") {
			trials[i].Job = trial.Job.WithEnv("PSM2_KASSIST_MODE=none")
		}
	}
	mpitest.RunTrials(t, trials, oneHost.Command)
}
