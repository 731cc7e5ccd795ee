package sim

import (
	"fmt"
	"testing"

	"dunlin/fabric"
	"dunlin/fabric/fabrictest"
)

func TestContract(t *testing.T) {
	for seed := range uint64(4) {
		t.Run(fmt.Sprint("seed", seed), func(t *testing.T) {
			fabrictest.Run(t, func(_ *testing.T, size int) (fabrics []fabric.Fabric) {
				for _, end := range New(size, seed) {
					fabrics = append(fabrics, end)
				}
				return fabrics
			})
		})
	}
}
