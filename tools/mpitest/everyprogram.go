package mpitest

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// selfChecking has the programs outside the standard folders that check themselves and pass messages, each with
// its ranks, package and arguments. Those that measure time or move gigabytes are left out.
var selfChecking = []string{
	"2 host handler_stack.c", "2 host signal_state.c default", "2 host signal_wait.c", "2 host no_interruptions.c",
	"2 host main_thread_exits.c", "2 host fork_after_init.c", "3 network descriptors.c", "3 limits unsafe.c", "2 limits cancel.c",
	"2 limits pending.c", "3 onesided callbacks.c", "4 onesided mistakes.c", "4 onesided lock_order.c", "4 onesided overlap.c",
	"4 onesided every_pair.c", "3 onesided absent_target.c computes", "3 onesided writer_starvation.c", "3 onesided contention.c",
}

// EveryProgram is like Sample, but has all of ctests/standard and ftests/standard, and the programs above.
func EveryProgram(t *testing.T, fabric string, settings ...string) (all []BatchJob) {
	m := jobMaker{t, fabric, settings}
	for _, source := range Sources(t, ModuleRoot()+"/ftests/standard/*.f", ModuleRoot()+"/ftests/standard/*.f90") {
		name := filepath.Base(source)
		all = append(all, m.passing(name, 3, m.fortran(name)))
	}
	for _, source := range Sources(t, ModuleRoot()+"/ctests/standard/*.c", ModuleRoot()+"/ctests/standard/*.cpp") {
		name, ranks := filepath.Base(source), 3
		if strings.HasPrefix(name, "p2p_") || strings.HasPrefix(name, "type_") { // these move the most data
			ranks = 2
		}
		all = append(all, m.passing(name, ranks, m.c("standard/"+name)))
	}
	for _, line := range selfChecking {
		all = append(all, m.selfCheckingJob(line))
	}
	for i := range all {
		all[i].Job.Timeout = 10 * time.Minute
	}
	return all
}

func (m jobMaker) selfCheckingJob(line string) BatchJob {
	var ranks int
	var folder, source string
	_, err := fmt.Sscan(line, &ranks, &folder, &source)
	require.NoError(m.t, err)
	words := append([]string{m.c(filepath.Join(folder, "programs", source))}, strings.Fields(line)[3:]...)
	return BatchJob{line, m.job(ranks, words...), func(t *testing.T, result Result, _ string) {
		RequirePassedAmongOutput(t, result, ranks)
		require.Equal(t, map[string]int{m.fabric: ranks}, result.Senders(), result)
	}}
}
