//go:build apps

package apps

import (
	"fmt"
	"os"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

const (
	// hpcc prints six digits.
	lastDigit = 1e-5
	// A residual is all rounding error, and HPL cuts its updates up by when a probe succeeds. So only its
	// size can be compared; one wrong element would make it 1e10 times larger.
	sameSize = 3
)

func TestHPCC(t *testing.T) {
	hpcc(t, 2).compare(t)
	hpcc(t, 4).compare(t)
}

func hpcc(t *testing.T, ranks int) calculation {
	inputs := t.TempDir()
	input := strings.Replace(contents(t, "inputs/hpcc", "hpccinf.txt"), "COLUMNS", strconv.Itoa(ranks/2), 1)
	require.NoError(t, os.WriteFile(inputs+"/hpccinf.txt", []byte(input), 0o644))

	return calculation{inputs, ranks, []string{installed(t, "hpcc", "hpcc")}, func(t *testing.T, dir, _ string) (computed []quantity) {
		report := contents(t, dir, "hpccoutf.txt")
		summary := func(name string) float64 { return numbers(t, capture(t, `\n`+name+`=(.*)`, report))[0] }
		for name, want := range map[string]int{
			"Success": 1, "CommWorldProcs": ranks, "HPL_N": 300, "HPL_nprow": 2, "HPL_npcol": ranks / 2,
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
		require.Len(t, residuals, 6, "one for each broadcast")
		for i, residual := range residuals {
			add(fmt.Sprint("HPL residual ", i), numbers(t, residual[1])[0], sameSize)
		}
		return computed
	}}
}
