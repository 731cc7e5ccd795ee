//go:build apps

package apps

import (
	"fmt"
	"testing"

	"dunlin/tools/mpitest"
)

func (c calculation) compare(t *testing.T) {
	t.Run(fmt.Sprintf("%d ranks", c.ranks), func(t *testing.T) {
		want := c.onOpenMPI(t)
		dir, result := c.run(t, mpitest.Dunlin())
		requireAgreement(t, want, c.read(t, dir, result.Stdout))
	})
}

func (c calculation) onOpenMPI(t *testing.T) []quantity {
	dir, result := c.run(t, mpitest.OpenMPI4())
	return c.read(t, dir, result.Stdout)
}
