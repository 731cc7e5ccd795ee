package host

import (
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"dunlin/tools/mpitest"
)

func copyingJob(t *testing.T, wrapper []string, args ...string) mpitest.Command {
	words := slices.Concat(wrapper, []string{mpitest.Program(t, "single_copy.c")}, args)
	return dunlin.Job(2, words...).WithEnv("DUNLIN_SINGLE_COPY=2")
}

func TestLargeMessagesArriveWhateverTheSystemAllows(t *testing.T) {
	deny := mpitest.Compile(t, mpitest.Plain(), "programs/deny_process_vm.c")
	for name, wrapper := range map[string][]string{
		"allowed":           nil,
		"turned off":        {"env", "DUNLIN_SINGLE_COPY=0"},
		"turned off on one": after("DUNLIN_SINGLE_COPY=$((2 * PMI_RANK))"),
		"denied":            {deny},
		"denied to one":     after(`{ [ $PMI_RANK = 0 ] || set -- ` + deny + ` "$@"; }`),
		"both have pid 1":   {"unshare", "--user", "--map-current-user", "--pid", "--fork"},
	} {
		t.Run(name, func(t *testing.T) {
			if slices.Contains(wrapper, "--user") {
				mpitest.UserNamespaces.Check(t)
			}
			requirePasses(t, copyingJob(t, wrapper, "sizes"))
			requirePasses(t, copyingJob(t, wrapper, "medium").WithEnv("DUNLIN_UNEXPECTED_MIB=1"))
		})
	}
}

func TestReceiverCopiesWhileTheSenderIsStopped(t *testing.T) {
	requirePasses(t, copyingJob(t, nil, "stopped"))
}

func TestBadBufferFaultsInItsOwner(t *testing.T) {
	for culprit := range 2 {
		for _, page := range []string{"100", "900"} { // in each half
			result := mpitest.Run(t, copyingJob(t, nil, "bad", fmt.Sprint(culprit), page))
			require.Regexp(t, fmt.Sprintf(`mpiexec: rank %d .* killed by signal 11`, culprit), result.Stderr, result)
		}
	}
}
