//go:build apps

package apps

import (
	"testing"
)

func TestLAMMPS(t *testing.T) {
	for _, input := range []string{"salt.in", "drop.in"} {
		t.Run(input, func(t *testing.T) {
			lammps(t, input, 2).compare(t)
			lammps(t, input, 4).compare(t)
		})
	}
}
