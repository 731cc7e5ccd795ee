package main

import (
	"debug/elf"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"dunlin/tools/mpitest"
)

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

func TestTrafficThatMissesTheLinkDoesNotCount(t *testing.T) {
	c := benchCase{twoHosts, "", "pingpong", miB, 1}
	require.NoError(t, checkTraffic(c, 100, 101*miB))
	require.ErrorContains(t, checkTraffic(c, 100, 2*miB), "link")
}

func TestIMBIsReadByItsHeadings(t *testing.T) {
	const output = `# Benchmarking PingPong
  #bytes #repetitions  t[usec]  Mbytes/sec
       4         1000     0.25       16.00
# Benchmarking Bcast
# #processes = 2
  #bytes #repetitions  t_min[usec]  t_max[usec]  t_avg[usec]
       4         1000         0.10         0.50         0.30
       8 time-out.; Time limit (secs_per_sample * msg_sizes_list_len) is over
`
	job := []benchCase{{kernel: "PingPong", bytes: 4}, {kernel: "Bcast", bytes: 4}, {kernel: "Bcast", bytes: 8}}
	times, err := parseIMB(output, job)
	require.Error(t, err)
	require.Equal(t, []float64{0.25e-6, 0.5e-6}, times)
}

// The kernels check their data, so this tests them and not their speed.
func TestEveryKernelRunsOnDunlin(t *testing.T) {
	dir := t.TempDir()
	for _, p := range allParts(1) {
		switch p.name {
		case "sweep", "imb":
			p.cases = slices.DeleteFunc(p.cases, func(c benchCase) bool { return c.bytes != 4 && c.bytes != 64*kiB+1 })
		case hostsPart, "apps":
			continue
		}
		p.rounds, p.budget = 1, time.Microsecond
		t.Run(p.name, func(t *testing.T) {
			if p.name == "imb" {
				mpitest.IntelMPI().Require(t)
			}
			require.NoError(t, p.compare(t.Context(), options{printOnly: true}, dir, []mpitest.MPI{mpitest.Dunlin()}))
		})
	}
	for i, soname := range []string{"libmpi.so.12", "libmpi.so.40", "libmpi_abi.so.1"} {
		k, err := buildKernels(t.Context(), frontEnds()[i], dir)
		require.NoError(t, err)
		program, err := elf.Open(k.program)
		require.NoError(t, err)
		defer program.Close()
		needed, err := program.ImportedLibraries()
		require.NoError(t, err)
		require.Equal(t, []string{soname}, slices.DeleteFunc(needed, func(name string) bool { return !strings.HasPrefix(name, "libmpi") }))
	}
}

func TestANarrowedRunAcrossHostsPrintsAndLeavesThePage(t *testing.T) {
	mpitest.Root.Check(t)
	program := filepath.Join(t.TempDir(), "bench")
	mpitest.Run(t, mpitest.Command{Args: []string{"go", "build", "-o", program}}).RequireSuccess(t)
	page := func() string {
		text, err := os.ReadFile(inRepository(pageOf(hostsPart)))
		require.NoError(t, err)
		return string(text)
	}
	before := page()
	result := mpitest.Run(t, mpitest.Command{Args: []string{program, "-parts=hosts", "-peers=", "-rounds=1", "-time=1us"}}).RequireSuccess(t)
	for _, c := range twoHostCases {
		require.Regexp(t, regexp.QuoteMeta("| "+c.scene.name+" | "+c.name+" | ")+`[\d.]+ [um]?s`, result.Stdout, result.Stderr)
	}
	require.Equal(t, before, page())
}
