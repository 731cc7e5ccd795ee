//go:build apps

package apps

import (
	"testing"
)

func TestQuantumESPRESSO(t *testing.T) {
	inputs := silicon(t)
	t.Run("plane waves", espresso(t, inputs, 2, nil, `R & G space division: .*= +2\n`).compare)
	t.Run("pools", espresso(t, inputs, 4, []string{"-npool", "2"}, `npool += +2\n +R & G space division: .*= +2\n`).compare)
	t.Run("ScaLAPACK", espresso(t, inputs, 4, []string{"-ndiag", "4"}, `(?s)R & G space division: [^\n]*= +4\n.*scalapack .*2\* +2 procs`).compare)
}
