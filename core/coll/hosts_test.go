package coll

import (
	"math/rand/v2"
	"slices"
	"testing"
)

// blocked puts so many consecutive ranks on each host.
func blocked(sizes ...int) (p placement) {
	for host, size := range sizes {
		p = append(p, slices.Repeat([]int{host}, size)...)
	}
	return p
}

func cyclic(ranks, hosts int) (p placement) {
	for rank := range ranks {
		p = append(p, rank%hosts)
	}
	return p
}

func scattered(ranks, hosts int, seed uint64) (p placement) {
	random := rand.New(rand.NewPCG(seed, uint64(ranks)))
	for range ranks {
		p = append(p, random.IntN(hosts))
	}
	return p
}

func TestCollectivesOnRandomLayouts(t *testing.T) {
	for name, c := range collectives {
		t.Run(name, func(t *testing.T) {
			for seed := range uint64(8) {
				hosts := scattered(3+2*int(seed), 2+int(seed%4), seed+uint64(len(name)))
				playPlaced(t, hosts, []int{0, 2, 14}, c.scenario)
				slices.Sort(hosts)
				playPlaced(t, hosts, []int{2, 130}, c.scenario)
			}
			// Enough hosts, or enough ranks on one, for the algorithms with several rounds.
			for _, hosts := range []placement{cyclic(37, 18), blocked(slices.Repeat([]int{2, 1, 3}, 6)...), blocked(1, 19, 2), cyclic(11, 11)} {
				playPlaced(t, hosts, []int{2}, c.scenario)
			}
		})
	}
}

func TestLargeCollectivesOnSeveralHosts(t *testing.T) {
	for name, words := range map[string]int{
		"Bcast": 25_000, "Reduce": 25_000, "Allreduce": 25_000, "Allgather": 1100, "Allgatherv": 2000,
		"ReduceScatter": 600, "Gather": 2100, "Scatter": 2100, "Alltoall": 300,
	} {
		t.Run(name, func(t *testing.T) {
			for _, hosts := range []placement{blocked(3, 4), blocked(2, 5, 2), blocked(3, 1), cyclic(7, 3), {0, 1, 1, 0, 1}, cyclic(3, 3)} {
				playPlaced(t, hosts, []int{words}, collectives[name].scenario)
			}
		})
	}
	playPlaced(t, cyclic(19, 9), []int{600}, reduceScattering)
	playPlaced(t, cyclic(19, 9), []int{1100}, collectives["Allgather"].scenario)
}

func TestReductionsOfSeveralSegmentsOnSeveralHosts(t *testing.T) {
	const words = hostSegment/8 + 2 // the last segment has too few items for all rails
	for _, name := range []string{"Reduce", "Allreduce"} {
		playPlaced(t, blocked(2, 2), []int{words}, collectives[name].scenario)
	}
}
