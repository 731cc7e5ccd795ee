package ctests

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"dunlin/tools/mpitest"
)

// The slowest of these programs takes about a minute on two busy cores.
const testerTimeout = 5 * time.Minute

// runUnchanged runs a vendor's binary under Dunlin's mpiexec. The dynamic loader's
// own log shows that every rank started Dunlin's core, and none another MPI.
func runUnchanged(t *testing.T, dir string, ranks int, words ...string) mpitest.Result {
	t.Helper()
	job, log := mpitest.LogLoader(t, mpitest.Dunlin().Job(ranks, words...))
	job.Dir, job.Timeout = dir, testerTimeout
	result := mpitest.Run(t, job)
	log.RequireDunlin(t, ranks, result)
	return result
}

func TestNetPIPE(t *testing.T) {
	program := mpitest.RequireProgram(t, "NPmpich2", "install the Debian package netpipe-mpich2")
	for name, flags := range map[string][]string{
		"plain": nil, "preposted": {"-a"}, "synchronous": {"-S"},
	} {
		t.Run(name, func(t *testing.T) {
			words := append([]string{program, "-i", "-n", "20", "-u", "8388608"}, flags...)
			result := runUnchanged(t, t.TempDir(), 2, words...).RequireSuccess(t)
			output := result.Stdout + result.Stderr
			require.Regexp(t, `6291457 bytes +20 times --> +Integrity check passed`, output)
			require.NotContains(t, output, "failed")
		})
	}
}

func TestIntelMPIBenchmarks(t *testing.T) {
	largest := "18" // as a power of two: well past the eager limit
	if mpitest.Thorough() {
		largest = "22"
	}
	for name, benchmarks := range map[string][]string{
		"IMB-MPI1": {"Sendrecv", "Exchange", "Allreduce", "Reduce", "Reduce_scatter", "Allgather", "Allgatherv",
			"Gather", "Gatherv", "Scatter", "Scatterv", "Alltoall", "Alltoallv", "Bcast", "Barrier"},
		"IMB-NBC": {"Ibcast", "Iallgather", "Iallgatherv", "Igather", "Igatherv", "Iscatter", "Iscatterv",
			"Ialltoall", "Ialltoallv", "Ireduce", "Ireduce_scatter", "Iallreduce", "Ibarrier"},
		"IMB-RMA": {"All_put_all", "All_get_all", "One_put_all", "One_get_all", "Put_all_local", "Exchange_put", "Exchange_get"},
	} {
		t.Run(name, func(t *testing.T) {
			program := mpitest.RequireProgram(t, mpitest.PeersPath("impi", "bin", name), mpitest.IntelMPI().Install)
			result := runUnchanged(t, t.TempDir(), 4, program, "-iter", "5", "-msglog", largest).RequireSuccess(t)
			for _, benchmark := range benchmarks {
				require.Regexp(t, `# Benchmarking `+benchmark+` *\n# #processes = 4 `, result.Stdout)
			}
			require.Contains(t, result.Stdout, "All processes entering MPI_Finalize")
			require.NotRegexp(t, `(?i)error|time-out|out-of-mem`, result.Stdout+result.Stderr)
		})
	}
}

const (
	scalapackRanks  = 4
	scalapackAdvice = "install the Debian package scalapack-mpi-test"
)

// One tester or more of each family, in all four precisions. DUNLIN_TEST_ALL=1 runs every one.
var scalapackSample = []string{
	"xCbtest", "xFbtest", "xdlu", "xzlu", "xddblu", "xzdtlu", "xsgblu", "xdllt", "xcpbllt", "xdptllt",
	"xzinv", "xdqr", "xcqr", "xsbrd", "xzhrd", "xdtrd", "xdsvd", "xdls", "xdsep", "xzgsep", "xcnep", "xzevc", "xdhseqr",
	"spb1tst", "zpb1tst", "dpb2tst", "cpb2tst", "dpb3tst", "zpb3tst", "dpb1tim",
}

func TestScaLAPACK(t *testing.T) {
	roots, _ := filepath.Glob("/usr/lib/*/scalapack/mpich-tests")
	require.NotEmpty(t, roots, scalapackAdvice)
	root := roots[0]

	// The testers read their input from the working directory, and some write there.
	dir := t.TempDir()
	for _, input := range mpitest.Sources(t, root+"/*.dat", root+"/*/*.dat", root+"/PBLAS/TIMING/*.dat") {
		require.NoError(t, os.Symlink(input, filepath.Join(dir, filepath.Base(input))))
	}
	for _, tester := range mpitest.Sources(t, root+"/x*", root+"/PBLAS/*tst", root+"/PBLAS/TIMING/*tim") {
		name := filepath.Base(tester)
		if mpitest.Thorough() || slices.Contains(scalapackSample, name) {
			t.Run(name, func(t *testing.T) { testScaLAPACK(t, dir, tester) })
		}
	}
}

func testScaLAPACK(t *testing.T, dir, tester string) {
	result := runUnchanged(t, dir, scalapackRanks, tester)
	if strings.HasSuffix(tester, "btest") {
		// The BLACS testers end by testing BLACS_ABORT, with the code -1.
		require.Equal(t, 255, result.Status, "%v", result)
		require.Contains(t, result.Stdout, "DONE BLACS_GRIDEXIT")
		require.Contains(t, result.Stderr, "killed other procs")
	} else {
		result.RequireSuccess(t)
	}
	// Ranks that had not joined one job would each print a report.
	require.LessOrEqual(t, len(endOfReport.FindAllString(result.Stdout, -1)), 1, "%v", result)

	got := tallyOf(result.Stdout)
	require.Positive(t, got.passed, "%v", result)
	switch {
	case strings.HasSuffix(tester, "evr"):
		// These compare their uninitialized VL and VU with copies, and so fail a case whenever what
		// was left on the stack reads as a NaN. Its residuals are under the strictest threshold.
		got.failed -= failuresWithResidualsUnder(20, result.Stdout)
	case strings.HasSuffix(tester, "sep"):
		// The rounding changes from run to run on Open MPI too, and one case has a residual on
		// either side of its threshold. Wrong data would give one that is many powers of ten larger.
		got.failed -= failuresWithResidualsUnder(1000, result.Stdout)
	}
	if got.failed != 0 {
		t.Logf("%d failures: comparing with Open MPI", got.failed)
		// A few residuals exceed their threshold on any MPI; which ones depends on the BLAS.
		onOpenMPI := mpitest.OpenMPI4().Job(scalapackRanks, strings.Replace(tester, "mpich-tests", "openmpi-tests", 1))
		onOpenMPI.Dir, onOpenMPI.Timeout = dir, testerTimeout
		require.Equal(t, tallyOf(mpitest.Run(t, onOpenMPI).Stdout), got, "against Open MPI\n%v", result)
	}
}

type tally struct{ passed, failed int }

var (
	endOfReport = regexp.MustCompile(`END OF TESTS\.|End of Tests\.|The final auxiliary test`)

	// Each family words its verdicts differently. A pattern captures a number of tests, or stands for one.
	passes = regexp.MustCompile(`(?m)(\d+) tests completed and passed|(\d+) PASSED,|^ +\| +P\w+ +\d+ +(\d+) +\d+ +\d+$` +
		`|^Passed |^ +\d+ .* PASSED$|Test number +\d+ completed`)
	failures = regexp.MustCompile(`(?m)(\d+) tests completed and failed|(\d+) FAILED\.|^ +\| +P\w+ +\d+ +\d+ +(\d+) +\d+$` +
		`|^Failed |^ +\d+ .* FAILED$`)
)

func tallyOf(output string) tally {
	count := func(pattern *regexp.Regexp) (total int) {
		for _, match := range pattern.FindAllStringSubmatch(output, -1) {
			n, err := strconv.Atoi(strings.Join(match[1:], ""))
			if err != nil {
				n = 1
			}
			total += n
		}
		return total
	}
	return tally{count(passes), count(failures)}
}

var failedResiduals = regexp.MustCompile(`(\S+) +(\S+) +FAILED`)

func failuresWithResidualsUnder(limit float64, output string) (count int) {
	small := func(text string) bool {
		residual, err := strconv.ParseFloat(text, 64)
		return err == nil && residual < limit
	}
	for _, match := range failedResiduals.FindAllStringSubmatch(output, -1) {
		if small(match[1]) && small(match[2]) {
			count++
		}
	}
	return count
}
