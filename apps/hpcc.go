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

const (
	// hpcc prints six digits.
	lastDigit = 1e-5
	// A residual is all rounding error, and HPL cuts its updates up by when a probe succeeds. So only its
	// size can be compared; one wrong element would make it 1e10 times larger.
	sameSize = 3
)

// hpcc solves a system of some order with each broadcast, and repeats that.
func hpcc(t mpitest.T, ranks, order, repeats int) calculation {
	inputs := copyOf(t, "inputs/hpcc")
	amend(t, inputs, "hpccinf.txt", "COLUMNS", strconv.Itoa(ranks/2),
		"\n300\n", fmt.Sprintf("\n%d\n", order),
		"1       look-ahead depths:\n1", fmt.Sprintf("%d look-ahead depths:\n%s", repeats, strings.Repeat("1 ", repeats)))

	return calculation{inputs, ranks, []string{installed(t, "hpcc", "hpcc")}, func(t mpitest.T, dir, _ string) (computed []quantity) {
		report := contents(t, dir, "hpccoutf.txt")
		summary := func(name string) float64 { return numbers(t, capture(t, `\n`+name+`=(.*)`, report))[0] }
		for name, want := range map[string]int{
			"Success": 1, "CommWorldProcs": ranks, "HPL_N": order, "HPL_nprow": 2, "HPL_npcol": ranks / 2,
			"PTRANS_nprow": 2, "PTRANS_npcol": ranks / 2, "MPIFFT_Procs": ranks,
			"PTRANS_residual": 0, "MPIRandomAccess_Errors": 0, "MPIRandomAccess_LCG_Errors": 0,
		} {
			require.Equal(t, float64(want), summary(name), name)
		}
		require.NotContains(t, report, "FAILED")

		add := func(name string, value, relative float64) {
			computed = append(computed, quantity{name, value, relative * value})
		}
		for _, norm := range []string{"HPL_Anorm1", "HPL_AnormI", "HPL_BnormI", "HPL_Xnorm1", "HPL_XnormI"} {
			add(norm, summary(norm), lastDigit)
		}
		add("MPIFFT_maxErr", summary("MPIFFT_maxErr"), sameSize)
		residuals := regexp.MustCompile(`\*N\)= +(\S+) \.+ PASSED`).FindAllStringSubmatch(report, -1)
		require.Len(t, residuals, 6*repeats, "one for each broadcast")
		for i, residual := range residuals {
			add(fmt.Sprint("HPL residual ", i), numbers(t, residual[1])[0], sameSize)
		}
		return computed
	}}
}

// The rest of hpcc grows with the order too, and is not wanted. So HPL gets its time from repeats.
func longHPL(t mpitest.T, ranks int, length float64) calculation {
	return hpcc(t, ranks, scaled(1250, math.Cbrt(length)), 6)
}

// hplSeconds adds up the times of HPL's solves. They come from its rates, which it prints with more digits.
func hplSeconds(t mpitest.T, dir string) (seconds float64) {
	for _, solve := range regexp.MustCompile(`(?m)^WR\w+ (.*)`).FindAllStringSubmatch(contents(t, dir, "hpccoutf.txt"), -1) {
		columns := numbers(t, solve[1])
		order, gigaflops := columns[0], columns[len(columns)-1]
		seconds += order * order * (order*2/3 + 1.5) / (gigaflops * 1e9)
	}
	require.Positive(t, seconds, "HPL's time")
	return seconds
}
