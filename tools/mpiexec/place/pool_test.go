package place

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"dunlin/tools/mpiexec/hosts"
)

func TestPoolGivesFreeSlotsFirst(t *testing.T) {
	list, err := hosts.Parse("a:2,b:1,c:4")
	require.NoError(t, err)
	layout, err := Plan([]Request{{Ranks: 1}}, list, Rules{})
	require.NoError(t, err)
	pool := NewPool(list, Rules{})
	pool.Count(layout, 1)
	taken, err := pool.Take(10)
	require.NoError(t, err)
	var names strings.Builder
	for _, entry := range taken {
		names.WriteString(entry.Name)
	}
	require.Equal(t, "abccccabcc", names.String())

	_, err = NewPool(list, Rules{Strict: true}).Take(8)
	require.ErrorContains(t, err, "only 7 of 8")
}
