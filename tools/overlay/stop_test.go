package main

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"dunlin/tools/mpitest"
)

// These make the race certain. One system call is marked only after a stop has looked for it, and does not
// wake the monitor, as when that goes to sleep just afterwards.
var lateEntryEdits = []edit{
	after("runtime/proc.go", "const forcePreemptNS = 10 * 1000 * 1000", "var LateEntry atomic.Int32\nconst LateEntryArmed, LateEntryWaiting = 1, 2"),
	before("runtime/proc.go", "// As soon as we switch to _Gsyscall, we are in danger", `if LateEntry.CompareAndSwap(LateEntryArmed, LateEntryWaiting) {
		for !sched.gcwaiting.Load() {
			usleep(100)
		}
		usleep(100 * 1000)
		gp.atomicstatus.Store(_Gsyscall)
		gp.m.locks--
		return
	}`),
}

func TestAStopDoesNotWaitForASystemCall(t *testing.T) {
	goCommand, folder := mpitest.BuildPath("obj", "toolchain", "go"), t.TempDir()
	goroot := mpitest.Run(t, mpitest.Command{Args: []string{goCommand, "env", "GOROOT"}}).RequireSuccess(t).Stdout
	t.Chdir("../..")
	require.NoError(t, write(slices.Concat(editsFor["tools"], lateEntryEdits), filesFor["tools"], strings.TrimSpace(goroot), folder))
	program := filepath.Join(folder, "stop")
	build := []string{goCommand, "build", "-overlay", filepath.Join(folder, "overlay.json"), "-o", program, "./tools/overlay/testdata/stop"}
	mpitest.Run(t, mpitest.Command{Args: build}).RequireSuccess(t)
	// It takes a tenth of a second, and a minute if the stop waits for the monitor.
	mpitest.Run(t, mpitest.Command{Args: []string{program}, Timeout: 10 * time.Second}).RequireSuccess(t)
}
