package coll

import (
	"flag"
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

var layoutSeeds = flag.Int("layouts", 5, "how many random layouts to try")

// largeOnHosts has the collectives that know the hosts, each with a size in words that is large there.
var largeOnHosts = map[string]int{
	"Bcast": 16_400, "Reduce": 16_400, "Allreduce": 16_400, "Allgather": 1100, "Allgatherv": 2000,
	"ReduceScatter": 600, "Gather": 2100, "Scatter": 2100, "Alltoall": 300,
}

func TestCollectivesOnRandomLayouts(t *testing.T) {
	for name := range largeOnHosts {
		t.Run(name, func(t *testing.T) {
			c := collectives[name]
			for seed := range uint64(*layoutSeeds) {
				hosts := scattered(3+2*int(seed%12), 2+int(seed%5), seed+uint64(len(name)))
				playPlaced(t, hosts, []int{0, 14}, c.scenario)
				slices.Sort(hosts)
				playPlaced(t, hosts, []int{2, 130}, c.scenario)
			}
			// Enough hosts, or enough ranks on one, for the algorithms with several rounds.
			for _, hosts := range []placement{cyclic(23, 18), blocked(slices.Repeat([]int{2, 1, 1}, 6)...), blocked(1, 17), cyclic(9, 9)} {
				playPlaced(t, hosts, []int{2}, c.scenario)
			}
		})
	}
}

func TestLargeCollectivesOnSeveralHosts(t *testing.T) {
	for name, words := range largeOnHosts {
		t.Run(name, func(t *testing.T) {
			for _, hosts := range []placement{blocked(2, 3, 2), blocked(3, 1), cyclic(5, 2), {0, 1, 1, 1, 0, 1, 1}, cyclic(3, 3)} {
				playPlaced(t, hosts, []int{words}, collectives[name].scenario)
			}
		})
	}
	playPlaced(t, cyclic(11, 9), []int{600}, reduceScattering)
	playPlaced(t, cyclic(18, 9), []int{1100}, collectives["Allgather"].scenario)
}

func TestReductionsOfSeveralSegmentsOnSeveralHosts(t *testing.T) {
	const words = hostSegment/8 + 2 // the last segment has too few items for all lanes
	for _, name := range []string{"Reduce", "Allreduce"} {
		playPlaced(t, blocked(2, 2), []int{words}, collectives[name].scenario)
	}
}
