//go:build apps

package apps

import (
	"testing"
)

func TestHPCC(t *testing.T) {
	hpcc(t, 2, 300, 1).compare(t)
	hpcc(t, 4, 300, 1).compare(t)
}
