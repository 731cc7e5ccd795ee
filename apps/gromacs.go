package apps

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"github.com/stretchr/testify/require"

	"dunlin/tools/mpitest"
)

// gmx is the build without MPI, for the steps before and after a simulation.
func gmx(t mpitest.T, words ...string) mpitest.Command {
	return mpitest.Command{Args: append([]string{installed(t, "gmx_d", "gromacs"), "-quiet"}, words...)}
}

func gromacs(t mpitest.T, inputs string, ranks, pmeRanks int) calculation {
	// -reprod turns off the tuning and load balancing that follow the clock.
	words := []string{installed(t, "gmx_mpi_d", "gromacs"), "-quiet", "mdrun", "-s", "water.tpr",
		"-npme", strconv.Itoa(pmeRanks), "-ntomp", "1", "-pin", "off", "-reprod"}
	return calculation{inputs, ranks, words, func(t mpitest.T, dir, _ string) []quantity {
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

// water prepares a cube of the boxes that GROMACS tiles. Their number is whole, so that no molecules overlap.
func water(t mpitest.T, boxesOnEdge, steps int) (inputs string) {
	const edge = 1.86206 // nm
	inputs = copyOf(t, "inputs/gromacs")
	amend(t, inputs, "water.mdp", "nsteps        = 40", fmt.Sprint("nsteps = ", steps), "nstenergy     = 10", fmt.Sprint("nstenergy = ", steps/4))
	runIn(t, inputs, gmx(t, "solvate", "-cs", "spc216.gro", "-box", fmt.Sprint(edge*float64(boxesOnEdge)), "-o", "water.gro", "-p", "water.top"))
	runIn(t, inputs, gmx(t, "grompp", "-f", "water.mdp", "-c", "water.gro", "-p", "water.top", "-o", "water.tpr"))
	return inputs
}

func longGROMACS(t mpitest.T, ranks int, length float64) calculation {
	return gromacs(t, water(t, 3, 4*scaled(87, length)), ranks, 0)
}
