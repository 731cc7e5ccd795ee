package host

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dunlin/tools/mpitest"
)

var (
	floatArithmetic = regexp.MustCompile(`:\t(?:v?(?:(?:add|sub|mul|div|sqrt|min|max|round|u?comi|cmp[a-z_]*|hadd|fn?m(?:add|sub)\d+)[sp][sdh]|cvt\w+))\s`)
	modeSwitch      = regexp.MustCompile(`<dunlin/fabric/sys/fpmode\.Switch>|<runtime\.(?:switch|default)FloatingPoint`)
	generated       = regexp.MustCompile(`(\.func\d+|\.abi0)+$`)
)

// reviewedInRuntime has the runtime's functions that use floats without switching the mode first. Add one only
// after reading its callers; tools/overlay/resident.go puts the switches in.
var reviewedInRuntime = []string{
	// Only below gcStart, gcAssistAlloc or stopTheWorld, or on the runtime's own threads.
	"(*gcCPULimiterState).updateLocked", "(*gcControllerState).assignWaitingGCWorker", "(*gcControllerState).commit",
	"(*gcControllerState).endCycle", "(*gcControllerState).startCycle", "gcAssistAlloc1", "gcFlushBgCredit",
	"gcMarkTermination", "gcPaceScavenger", "gcPaceSweeper",
	// Only on the runtime's own threads.
	"(*piController).next", "(*scavengerState).run", "(*scavengerState).sleep", "check", "gdestroy", "pollFractionalWorkerExit",
	// Only for floats of the caller's.
	"c128equal", "c64equal", "f32equal", "f32hash", "f64equal", "f64hash", "printcomplex64", "printfloat32",
	// Only for profiles, metrics and cgroups, which are not used.
	"adjustCgroupGOMAXPROCS", "fastexprand", "floor", "initMetrics", "modf", "saveBlockEventStack", "timeHistogramMetricsBuckets",
}

// A call leaves the program's floating-point mode as it is, so arithmetic that does not switch it may trap.
func TestFloatsFollowASwitchOfMode(t *testing.T) {
	objdump := mpitest.RequireProgram(t, "objdump", "install the Debian package binutils")
	listing := mpitest.Run(t, mpitest.Command{Args: []string{objdump, "-d", "--no-show-raw-insn", mpitest.BuildPath("lib", "libdunlin.so")}})
	require.Zero(t, listing.Status, listing.Stderr)
	var switching int
	var faulty []string
	for function := range strings.SplitSeq(listing.Stdout, "\n\n") {
		head, body, _ := strings.Cut(function, ">:\n")
		_, name, _ := strings.Cut(head, " <")
		inRuntime, isRuntime := strings.CutPrefix(generated.ReplaceAllString(name, ""), "runtime.")
		// The callers of core/op's kernels switch for them.
		isOurs := strings.HasPrefix(name, "main.") ||
			strings.HasPrefix(name, "dunlin/") && !strings.HasPrefix(name, "dunlin/core/op.") && !strings.HasPrefix(name, "dunlin/core/op/")
		if !isOurs && (!isRuntime || slices.Contains(reviewedInRuntime, inRuntime)) {
			continue
		}
		if first := floatArithmetic.FindStringIndex(body); first == nil {
			continue
		} else if modeSwitch.MatchString(body[:first[0]]) {
			switching++
		} else {
			faulty = append(faulty, name)
		}
	}
	assert.Empty(t, faulty, "these compute with floats before any call of fpmode.Default")
	assert.Positive(t, switching, "the listing is not understood")
}
