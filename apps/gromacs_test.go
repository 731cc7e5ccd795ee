//go:build apps

package apps

import (
	"testing"
)

func TestGROMACS(t *testing.T) {
	inputs := water(t, 2, 40)
	t.Run("every rank does PME", func(t *testing.T) {
		gromacs(t, inputs, 2, 0).compare(t)
		gromacs(t, inputs, 4, 0).compare(t)
	})
	t.Run("separate PME ranks", gromacs(t, inputs, 4, 2).compare)
}
