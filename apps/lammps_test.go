//go:build apps

package apps

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func lammps(t *testing.T, input string, ranks int) calculation {
	return calculation{"inputs/lammps", ranks, []string{installed(t, "lmp", "lammps"), "-in", input, "-log", "none"},
		func(t *testing.T, _, stdout string) []quantity {
			require.Equal(t, 1, strings.Count(stdout, "Total wall time"), stdout)
			atoms := numbers(t, capture(t, fmt.Sprintf(`on %d procs for \d+ steps with (\d+) atoms`, ranks), stdout))[0]
			fewest := numbers(t, capture(t, `Nlocal: .* max +(\S+) min`, stdout))[0]
			require.Greater(t, fewest, 0.8*atoms/float64(ranks), "the atoms of the rank that has fewest")

			columns := strings.Fields(capture(t, `\nStep (.*)`, stdout))
			return timeSeries(t, capture(t, `\nStep .*\n([^L]*)Loop time`, stdout), 5, columns...)
		}}
}

func TestLAMMPS(t *testing.T) {
	for _, input := range []string{"salt.in", "drop.in"} {
		t.Run(input, func(t *testing.T) {
			lammps(t, input, 2).compare(t)
			lammps(t, input, 4).compare(t)
		})
	}
}
