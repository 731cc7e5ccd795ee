package apps

import (
	"encoding/xml"
	"fmt"
	"math"

	"github.com/stretchr/testify/require"

	"dunlin/tools/mpitest"
)

// The iteration stops at an estimated error of 1e-11 Ry, perhaps a step sooner on one MPI than on the other.
// The energy is then good to about that, and the forces to about the square root.
const (
	energyTolerance = 1e-10 // hartree
	forceTolerance  = 3e-6  // hartree per bohr
)

func espresso(t mpitest.T, inputs string, ranks int, flags []string, division string) calculation {
	words := append([]string{installed(t, "pw.x", "quantum-espresso"), "-in", "silicon.in"}, flags...)
	return calculation{inputs, ranks, words, func(t mpitest.T, dir, stdout string) []quantity {
		require.Regexp(t, fmt.Sprintf(`running on +%d processors`, ranks), stdout)
		require.Regexp(t, division, stdout)
		require.Regexp(t, `(?s)convergence has been achieved.*JOB DONE`, stdout)

		var output struct {
			Energy float64 `xml:"output>total_energy>etot"`
			Forces string  `xml:"output>forces"`
		}
		require.NoError(t, xml.Unmarshal([]byte(contents(t, dir, "silicon.xml")), &output))
		require.Negative(t, output.Energy)
		computed := []quantity{{"total energy", output.Energy, energyTolerance}}
		for i, force := range numbers(t, output.Forces) {
			computed = append(computed, quantity{fmt.Sprint("force component ", i), force, forceTolerance})
		}
		require.Len(t, computed, 1+2*3)
		return computed
	}}
}

func silicon(t mpitest.T) (inputs string) {
	inputs = copyOf(t, "inputs/espresso")
	runIn(t, inputs, mpitest.OpenMPI4().Job(1, installed(t, "ld1.x", "quantum-espresso"), "-in", "pseudopotential.in"))
	return inputs
}

// Pools would hardly communicate, so the ranks divide the plane waves.
func longEspresso(t mpitest.T, ranks int, length float64) calculation {
	inputs := silicon(t)
	amend(t, inputs, "silicon.in", "ecutwfc = 14", "ecutwfc = 52", "2 2 2 1 1 1", fmt.Sprintf("%d %[1]d %[1]d 1 1 1", scaled(7, math.Cbrt(length))))
	return espresso(t, inputs, ranks, nil, fmt.Sprintf(`R & G space division: .*= +%d\n`, ranks))
}
