package apps

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"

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

func requireAgreement(t mpitest.T, want, got []quantity) {
	require.NotEmpty(t, want)
	require.Len(t, got, len(want))
	closest := 0.0
	for i, w := range want {
		require.Equal(t, w.name, got[i].name)
		require.InDelta(t, w.value, got[i].value, w.tolerance, "%s, in the reference and in this run", w.name)
		if w.tolerance > 0 {
			closest = max(closest, math.Abs(w.value-got[i].value)/w.tolerance)
		}
	}
	t.Logf("%d quantities agree; the largest difference is %.1g of its tolerance", len(want), closest)
}

func numbers(t mpitest.T, text string) (values []float64) {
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
func timeSeries(t mpitest.T, table string, rows int, columns ...string) (series []quantity) {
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
func capture(t mpitest.T, pattern, text string) string {
	match := regexp.MustCompile(pattern).FindStringSubmatch(text)
	require.NotNil(t, match, "nothing matches %s in:\n%s", pattern, text)
	return match[1]
}
