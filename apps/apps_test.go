//go:build apps

// Package apps runs Debian's builds of real applications, unchanged, on Dunlin and on the
// Open MPI that they were built against, and compares what they compute. `make test-apps` runs it.
package apps

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"dunlin/tools/mpitest"
)

// A quantity is one number that an application computed.
type quantity struct {
	name             string
	value, tolerance float64
}

// summationOrder is the relative tolerance for a short simulation. Two MPIs may add the ranks' terms in a
// different order, which changes a sum by about 1e-16, and the steps that follow amplify that. On Open MPI alone,
// 2 and 4 ranks differ by less than 1e-12 here. One lost atom changes an energy by 1e-4.
const summationOrder = 1e-9

// A calculation is one use of an application.
type calculation struct {
	inputs string // a folder, of which each run gets a copy
	ranks  int
	words  []string
	// read checks that the ranks joined one job and shared the work, and returns what they computed.
	read func(t *testing.T, dir, stdout string) []quantity
}

// Threads would only crowd the ranks, and add another order of summation.
var oneThread = []string{"OMP_NUM_THREADS=1", "OPENBLAS_NUM_THREADS=1"}

func (c calculation) compare(t *testing.T) {
	t.Run(fmt.Sprintf("%d ranks", c.ranks), func(t *testing.T) {
		want := c.onOpenMPI(t)
		job, log := c.prepare(t, mpitest.Dunlin().Job(c.ranks, c.words...))
		result := mpitest.Run(t, job).RequireSuccess(t)
		requireRanOnDunlin(t, log, c.ranks, result)
		t.Logf("%.1f s on Dunlin", result.Elapsed.Seconds())
		requireAgreement(t, want, c.read(t, job.Dir, result.Stdout))
	})
}

// requireRanOnDunlin also fails on a false alarm from Dunlin's checks.
func requireRanOnDunlin(t *testing.T, log mpitest.LoaderLog, processes int, result mpitest.Result) {
	t.Helper()
	log.RequireDunlin(t, processes, result)
	require.NotRegexp(t, `(?m)^(dunlin|mpiexec): `, result.Stderr)
}

func (c calculation) onOpenMPI(t *testing.T) []quantity {
	job, log := c.prepare(t, mpitest.OpenMPI4().Job(c.ranks, c.words...))
	result := mpitest.Run(t, job).RequireSuccess(t)
	processes := 0
	for library, count := range log.Started(t) {
		require.NotEqual(t, "libdunlin.so", filepath.Base(library), "the reference ran on Dunlin")
		if strings.HasPrefix(filepath.Base(library), "libmpi.so.40.") {
			processes += count
		}
	}
	require.Equal(t, c.ranks, processes, "processes that loaded Open MPI")
	t.Logf("%.1f s on Open MPI", result.Elapsed.Seconds())
	return c.read(t, job.Dir, result.Stdout)
}

func (c calculation) prepare(t *testing.T, job mpitest.Command) (mpitest.Command, mpitest.LoaderLog) {
	job.Dir = copyOf(t, c.inputs)
	return mpitest.LogLoader(t, job.WithEnv(oneThread...))
}

func requireAgreement(t *testing.T, want, got []quantity) {
	require.NotEmpty(t, want)
	require.Len(t, got, len(want))
	closest := 0.0
	for i, w := range want {
		require.Equal(t, w.name, got[i].name)
		require.InDelta(t, w.value, got[i].value, w.tolerance, "%s, on Open MPI and on Dunlin", w.name)
		if w.tolerance > 0 {
			closest = max(closest, math.Abs(w.value-got[i].value)/w.tolerance)
		}
	}
	t.Logf("%d quantities agree; the largest difference is %.1g of its tolerance", len(want), closest)
}

func installed(t *testing.T, program, debianPackage string) string {
	return mpitest.RequireProgram(t, program, "install the Debian package "+debianPackage)
}

func copyOf(t *testing.T, folder string) string {
	dir := t.TempDir()
	require.NoError(t, os.CopyFS(dir, os.DirFS(folder)))
	return dir
}

// runIn runs a step that makes an input or reads an output.
func runIn(t *testing.T, dir string, step mpitest.Command) {
	step.Dir = dir
	mpitest.Run(t, step).RequireSuccess(t)
}

func contents(t *testing.T, dir, name string) string {
	text, err := os.ReadFile(filepath.Join(dir, name))
	require.NoError(t, err)
	return string(text)
}

func numbers(t *testing.T, text string) (values []float64) {
	for word := range strings.FieldsSeq(text) {
		value, err := strconv.ParseFloat(word, 64)
		require.NoError(t, err)
		require.False(t, math.IsNaN(value) || math.IsInf(value, 0), text)
		values = append(values, value)
	}
	return values
}

// timeSeries reads rows that hold a time and then the named columns. The tolerance follows
// a column's largest value, because a pressure may pass through zero.
func timeSeries(t *testing.T, table string, rows int, columns ...string) (series []quantity) {
	values, width := numbers(t, table), 1+len(columns)
	require.Len(t, values, rows*width, table)
	for column, name := range columns {
		largest := 0.0
		for row := range rows {
			largest = max(largest, math.Abs(values[row*width+1+column]))
		}
		require.Positive(t, largest, name)
		for row := range rows {
			series = append(series, quantity{fmt.Sprint(name, " at ", values[row*width]), values[row*width+1+column], summationOrder * largest})
		}
	}
	return series
}

// capture returns the first group of a pattern that must match.
func capture(t *testing.T, pattern, text string) string {
	match := regexp.MustCompile(pattern).FindStringSubmatch(text)
	require.NotNil(t, match, "nothing matches %s in:\n%s", pattern, text)
	return match[1]
}
