package main

import (
	"context"
	"fmt"

	"dunlin/tools/mpitest"
)

// frontEnds returns Dunlin three times, each building the kernels for another ABI. The first is the default.
func frontEnds() []mpitest.MPI {
	builtBy := func(name, id, wrapper string) mpitest.MPI {
		m := mpitest.Dunlin()
		m.Name, m.ID, m.Wrappers.C = name, id, wrapper
		return m
	}
	return []mpitest.MPI{
		builtBy("MPICH ABI", mpitest.Dunlin().ID, mpitest.Dunlin().Wrappers.C),
		builtBy("Open MPI ABI", "openmpi-abi", mpitest.OpenMPI4().Wrappers.C),
		builtBy("Standard ABI", "standard-abi", mpitest.BuildPath("bin", "mpicc_abi")),
	}
}

func withFrontEnds(ctx context.Context, dir string, _ []mpitest.MPI) ([]*contender, error) {
	return withKernels(ctx, dir, frontEnds())
}

// reportABIs compares each front end with the first.
func reportABIs(cases []benchCase, contenders []*contender) string {
	var names []string
	for _, c := range contenders[1:] {
		names = append(names, c.Name+" / default")
	}
	return timesAndRatios(cases, contenders, names, func(benchCase benchCase) (ratios []string) {
		for _, c := range contenders[1:] {
			ratios = append(ratios, pairedRatio(benchCase, c, contenders[0]))
		}
		return ratios
	})
}

// pairedRatio is the median of each round's ratio. The differences sought are far smaller than the
// machine's drift, and two separate medians could come from a fast and a slow period.
func pairedRatio(benchCase benchCase, c, base *contender) string {
	if c.failed[benchCase] || base.failed[benchCase] {
		return "-"
	}
	var ratios []float64
	for round, seconds := range c.seconds[benchCase] {
		ratios = append(ratios, seconds/base.seconds[benchCase][round])
	}
	return fmt.Sprintf("%.2f", medianOf(ratios))
}
