//go:build apps

package apps

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"dunlin/tools/mpitest"
)

// gmx is the build without MPI, for the steps before and after a simulation.
func gmx(t *testing.T, words ...string) mpitest.Command {
	return mpitest.Command{Args: append([]string{installed(t, "gmx_d", "gromacs"), "-quiet"}, words...)}
}

func TestGROMACS(t *testing.T) {
	inputs := copyOf(t, "inputs/gromacs")
	// Twice the edge of the box of water that GROMACS tiles, so that no molecules overlap.
	runIn(t, inputs, gmx(t, "solvate", "-cs", "spc216.gro", "-box", "3.72412", "-o", "water.gro", "-p", "water.top"))
	runIn(t, inputs, gmx(t, "grompp", "-f", "water.mdp", "-c", "water.gro", "-p", "water.top", "-o", "water.tpr"))

	t.Run("every rank does PME", func(t *testing.T) {
		gromacs(t, inputs, 2, 0).compare(t)
		gromacs(t, inputs, 4, 0).compare(t)
	})
	t.Run("separate PME ranks", gromacs(t, inputs, 4, 2).compare)
}

func gromacs(t *testing.T, inputs string, ranks, pmeRanks int) calculation {
	// -reprod turns off the tuning and load balancing that follow the clock.
	words := []string{installed(t, "gmx_mpi_d", "gromacs"), "-quiet", "mdrun", "-s", "water.tpr",
		"-npme", strconv.Itoa(pmeRanks), "-ntomp", "1", "-pin", "off", "-reprod"}
	return calculation{inputs, ranks, words, func(t *testing.T, dir, _ string) []quantity {
		log := contents(t, dir, "md.log")
		require.Contains(t, log, fmt.Sprintf("Using %d MPI processes", ranks))
		require.Contains(t, log, fmt.Sprintf("separate PME ranks %d\n", pmeRanks))
		require.Contains(t, log, fmt.Sprintf("Atom distribution over %d domains", ranks-pmeRanks))
		slabs := numbers(t, strings.ReplaceAll(capture(t, `PME domain decomposition: (.*)`, log), "x", ""))
		require.EqualValues(t, cmp.Or(pmeRanks, ranks), slabs[0]*slabs[1]*slabs[2], "parts of the PME mesh")

		terms := []string{"Coul.-recip.", "Potential", "Kinetic-En.", "Pressure"} // in the file's order
		energy := gmx(t, "energy", "-dp", "-xvg", "none")
		energy.Stdin = strings.NewReader(strings.Join(terms, "\n") + "\n")
		runIn(t, dir, energy)
		return timeSeries(t, contents(t, dir, "energy.xvg"), 5, terms...)
	}}
}
