package sim

import (
	"fmt"
	"testing"

	"dunlin/fabric/fabrictest"
)

func TestContract(t *testing.T) {
	for seed := range uint64(4) {
		t.Run(fmt.Sprint("seed", seed), func(t *testing.T) {
			fabrictest.Run(t, func(_ *testing.T, size int) (ranks []fabrictest.Rank) {
				for _, end := range New(size, seed) {
					ranks = append(ranks, fabrictest.Rank{Fabric: end, Control: end.Control})
				}
				return ranks
			})
		})
	}
}
