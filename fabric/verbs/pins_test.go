//go:build cgo

package verbs

import (
	"testing"

	"github.com/stretchr/testify/require"

	"dunlin/core/boot"
	"dunlin/fabric/driver"
	"dunlin/fabric/sys/memlock"
)

// The figures are those of mlx5. Soft-RoCE charges nothing for a queue.
func TestLimitLeavesRoomForEveryConnection(t *testing.T) {
	const limit, buffers, perLink = 8 << 20, 3 << 20, 32 << 10
	pinnedSoFar = func() int { return buffers + perLink }
	t.Cleanup(func() { pinnedSoFar = memlock.Pinned })
	plan := func(limit, ranks int, required bool) (*Fabric, error) {
		f := &Fabric{setup: driver.Setup{Required: required}, links: make([]*link, ranks), pins: pins{limit: limit}}
		return f, f.planPins(perLink)
	}
	for ranks, want := range map[int]int{2: limit / 4, 128: 1 << 20, 160: 0} {
		f, err := plan(limit, ranks, false)
		require.NoError(t, err)
		require.Equal(t, want, f.allowance, ranks)
	}
	_, err := plan(limit, 161, false)
	require.ErrorContains(t, err, "it needs 8224 KiB for connections to 161 ranks, but this process may lock only 8192 KiB of memory (ulimit -l)")

	f, err := plan(limit, 161, true)
	require.NoError(t, err)
	require.False(t, f.fits(1))
	f, err = plan(memlock.Unlimited, 100_000, false)
	require.NoError(t, err)
	require.True(t, f.fits(1<<40))

	neighbours := boot.InProcess(161)[0]
	f = &Fabric{setup: driver.Setup{Job: neighbours, HostServed: true}, links: make([]*link, 161+128), pins: pins{limit: limit}}
	require.NoError(t, f.planPins(perLink))
	require.Equal(t, 1<<20, f.allowance, "ranks that shared memory reaches need no connection")
}
