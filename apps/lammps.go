package apps

import (
	"fmt"
	"strings"

	"github.com/stretchr/testify/require"

	"dunlin/tools/mpitest"
)

func lammps(t mpitest.T, input string, ranks int) calculation {
	return calculation{"inputs/lammps", ranks, []string{installed(t, "lmp", "lammps"), "-in", input, "-log", "none"},
		func(t mpitest.T, _, stdout string) []quantity {
			require.Equal(t, 1, strings.Count(stdout, "Total wall time"), stdout)
			atoms := numbers(t, capture(t, fmt.Sprintf(`on %d procs for \d+ steps with (\d+) atoms`, ranks), stdout))[0]
			fewest := numbers(t, capture(t, `Nlocal: .* max +(\S+) min`, stdout))[0]
			require.Greater(t, fewest, 0.8*atoms/float64(ranks), "the atoms of the rank that has fewest")

			columns := strings.Fields(capture(t, `\nStep (.*)`, stdout))
			return timeSeries(t, capture(t, `\nStep .*\n([^L]*)Loop time`, stdout), 5, columns...)
		}}
}

func longLAMMPS(t mpitest.T, ranks int, length float64) calculation {
	c, quarter := lammps(t, "salt.in", ranks), scaled(70, length)
	c.inputs = copyOf(t, c.inputs)
	amend(t, c.inputs, "salt.in", "0 6 0 6 0 6", "0 10 0 10 0 10", "thermo 25\nrun 100", fmt.Sprintf("thermo %d\nrun %d", quarter, 4*quarter))
	return c
}
