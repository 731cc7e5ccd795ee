package apps

import (
	"math"

	"dunlin/tools/mpitest"
)

// A LongRun is a calculation for the benchmark. At a length of 1 it takes just over 10 s on 2 cores.
type LongRun struct {
	Name    string
	Ranks   []int
	prepare func(t mpitest.T, ranks int, length float64) calculation
	ownTime func(t mpitest.T, dir string) float64 // if set, this counts and not the whole job
}

// LongRuns lists one for each application.
var LongRuns = []LongRun{
	{"LAMMPS", []int{2, 4}, longLAMMPS, nil},
	{"GROMACS", []int{2, 4}, longGROMACS, nil},
	{"Quantum ESPRESSO", []int{2, 4}, longEspresso, nil},
	{"HPL", []int{2, 4}, longHPL, hplSeconds},
	{"ScaLAPACK's xdlu", []int{4}, longLU, nil},
}

func scaled(count int, length float64) int { return max(1, int(math.Round(float64(count)*length))) }

// A Trial is a long run whose inputs are ready.
type Trial struct {
	LongRun
	calculation calculation
	first       []quantity
}

// Prepare makes the inputs. The work is about proportional to length.
func (r LongRun) Prepare(t mpitest.T, ranks int, length float64) *Trial {
	return &Trial{LongRun: r, calculation: r.prepare(t, ranks, length)}
}

// Time runs the calculation on Dunlin or on Debian's Open MPI. Every run must agree with the first.
func (r *Trial) Time(t mpitest.T, m mpitest.MPI) (seconds float64) {
	dir, result := r.calculation.run(t, m)
	computed := r.calculation.read(t, dir, result.Stdout)
	if r.first == nil {
		r.first = computed
	}
	requireAgreement(t, r.first, computed)
	if r.ownTime != nil {
		return r.ownTime(t, dir)
	}
	return result.Elapsed.Seconds()
}
