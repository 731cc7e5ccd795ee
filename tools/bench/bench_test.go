package main

import (
	"debug/elf"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"dunlin/tools/mpitest"
)

func withTimes(name string, c benchCase, seconds ...float64) *contender {
	return &contender{MPI: mpitest.MPI{Name: name}, seconds: map[benchCase][]float64{c: seconds}}
}

func TestReportComparesMediansWithTheFastestWorkingPeer(t *testing.T) {
	c := oneHostCases[0]
	broken := withTimes("C", c, 1e-9)
	broken.failed = map[benchCase]bool{c: true}
	require.Equal(t,
		"| Scene | Case | Dunlin | A | B | C | Dunlin / fastest peer | Target |\n"+
			"|---|---|--:|--:|--:|--:|--:|--:|\n"+
			"| 2 ranks | ping-pong 8 B | 0.200 us | 24.0 ms | 0.500 us | failed | 0.40 | 0.60 |\n",
		report([]benchCase{c}, []*contender{
			withTimes("Dunlin", c, 9e-6, 1e-7, 2e-7), withTimes("A", c, 0.024), withTimes("B", c, 4e-7, 6e-7), broken,
		}))
}

func TestOnlyCompleteRunsOnTheRightLibraryCount(t *testing.T) {
	job := oneHostCases[:2]
	const lines = "pingpong:8 2e-07 10 0\npingpong:1024 4e-07 20 0\n"
	times, err := parseTimes(mpitest.Result{Stdout: "2 ranks of Dunlin 1\n" + lines}, mpitest.Dunlin(), job)
	require.NoError(t, err)
	require.Equal(t, []float64{2e-7, 4e-7}, times)

	for name, result := range map[string]mpitest.Result{
		"another library": {Stdout: "2 ranks of MPICH Version: 4.0\n" + lines},
		"too few ranks":   {Stdout: "1 ranks of Dunlin 1\n" + lines},
		"cut short":       {Stdout: "2 ranks of Dunlin 1\npingpong:8 2e-07 10 0\n"},
		"failed":          {Stdout: "2 ranks of Dunlin 1\n" + lines, Status: 1},
	} {
		_, err := parseTimes(result, mpitest.Dunlin(), job)
		require.Error(t, err, name)
	}
}

func TestABIsAreComparedRoundByRound(t *testing.T) {
	c := abiCases[0]
	broken := withTimes("C", c, 1e-7)
	broken.failed = map[benchCase]bool{c: true}
	// The machine slowed down between the two turns of the second round.
	require.Equal(t,
		"| Scene | Case | A | B | C | B / default | C / default |\n"+
			"|---|---|--:|--:|--:|--:|--:|\n"+
			"| ABIs | ping-pong 8 B | 0.100 us | 0.330 us | failed | 1.10 | - |\n",
		reportABIs([]benchCase{c}, []*contender{withTimes("A", c, 1e-7, 1e-7, 3e-7), withTimes("B", c, 1.1e-7, 3.3e-7, 3.3e-7), broken}))
}

func TestEachFrontEndIsAnotherLibrary(t *testing.T) {
	for i, soname := range []string{"libmpi.so.12", "libmpi.so.40", "libmpi_abi.so.1"} {
		c, err := buildKernels(t.Context(), frontEnds()[i], t.TempDir())
		require.NoError(t, err)
		program, err := elf.Open(c.program)
		require.NoError(t, err)
		defer program.Close()
		needed, err := program.ImportedLibraries()
		require.NoError(t, err)
		require.Equal(t, []string{soname}, slices.DeleteFunc(needed, func(name string) bool { return !strings.HasPrefix(name, "libmpi") }))
	}
}

func TestTrafficThatMissesTheLinkDoesNotCount(t *testing.T) {
	c := benchCase{twoHosts, "", "pingpong", miB, 1}
	require.NoError(t, checkTraffic(c, 100, 101*miB))
	require.ErrorContains(t, checkTraffic(c, 100, 2*miB), "link")
}

// The kernels check their data, so this tests them and not their speed.
func TestEveryCaseRunsOnDunlin(t *testing.T) {
	program := filepath.Join(t.TempDir(), "bench")
	mpitest.Run(t, mpitest.Command{Args: []string{"go", "build", "-o", program}}).RequireSuccess(t)
	run := func(flags ...string) string {
		args := append([]string{program, "-peers=", "-rounds=1", "-time=100us"}, flags...)
		return mpitest.Run(t, mpitest.Command{Args: args}).RequireSuccess(t).Stdout
	}
	const largest = 16*kiB + 1
	printed := run("-parts=cases,abis,hosts") + run("-parts=sweep", fmt.Sprint("-to=", largest))
	sweep := slices.DeleteFunc(sweepCases(), func(c benchCase) bool { return c.bytes > largest })
	for _, c := range slices.Concat(oneHostCases, abiCases, twoHostCases, sweep) {
		require.Regexp(t, regexp.QuoteMeta("| "+c.scene.name+" | "+c.name+" | ")+`[\d.]+ [um]?s`, printed)
	}
}
