package main

import (
	"context"
	"errors"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"dunlin/tools/mpitest"
)

func TestAFailureCostsOnlyItsOwnCase(t *testing.T) {
	job := oneHostCases[:3]
	c := newContender(mpitest.MPI{}, func(_ context.Context, cases []benchCase, _ time.Duration) ([]float64, error) {
		if i := slices.Index(cases, job[1]); i >= 0 {
			return slices.Repeat([]float64{1}, i), errors.New("wrong data")
		}
		return slices.Repeat([]float64{1}, len(cases)), nil
	})
	require.ErrorContains(t, c.measure(t.Context(), job, 0), job[1].name)
	require.NoError(t, c.measure(t.Context(), job, 0))
	require.Equal(t, map[benchCase]bool{job[1]: true}, c.failed)
	require.Equal(t, map[benchCase][]float64{job[0]: {1, 1}, job[2]: {1, 1}}, c.seconds)
}

func TestRoundsRotateAndDropAFarSlowerPeer(t *testing.T) {
	var order string
	taking := func(name string, seconds float64) *contender {
		return newContender(mpitest.MPI{Name: name}, func(context.Context, []benchCase, time.Duration) ([]float64, error) {
			order += name
			return []float64{seconds}, nil
		})
	}
	contenders := []*contender{taking("D", 1000), taking("a", 1), taking("b", 50), taking("c", 1000)}
	require.NoError(t, runRounds(t.Context(), part{cases: oneHostCases[:1], rounds: 3}, contenders))
	require.Equal(t, "abcD"+"bDa"+"Dab", order)
}
