package group

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

func TestLayoutAgainstLists(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		n := rapid.IntRange(1, 9).Draw(t, "n")
		scattered := rapid.SliceOfN(rapid.IntRange(0, n), universe, universe).Draw(t, "hosts")
		hostOf := []HostOf{
			func(p int) int { return p / n },
			func(p int) int { return p % n },
			func(p int) int { return scattered[p] },
		}[rapid.IntRange(0, 2).Draw(t, "placement")]
		members := drawMembers(t)

		var hosts []int
		var ranksOn [][]int
		for rank, p := range members {
			if !slices.Contains(hosts, hostOf(int(p))) {
				hosts, ranksOn = append(hosts, hostOf(int(p))), append(ranksOn, nil)
			}
			host := slices.Index(hosts, hostOf(int(p)))
			ranksOn[host] = append(ranksOn[host], rank)
		}

		l := New(members).Layout(hostOf)
		if len(hosts) < 2 {
			require.Nil(t, l)
			return
		}
		require.Equal(t, len(hosts), l.Hosts())
		require.Equal(t, slices.IsSorted(slices.Concat(ranksOn...)), l.Blocked())
		fewest, most := universe, 0
		for host, ranks := range ranksOn {
			fewest, most = min(fewest, len(ranks)), max(most, len(ranks))
			require.Equal(t, len(ranks), l.Size(host))
			require.Len(t, slices.Concat(ranksOn[:host]...), l.Start(host))
			for place, rank := range ranks {
				require.Equal(t, rank, l.Rank(host, place))
				gotHost, gotPlace := l.Locate(rank)
				require.Equal(t, []int{host, place}, []int{gotHost, gotPlace})
			}
		}
		require.Equal(t, []int{fewest, most}, []int{l.Fewest, l.Most})
	})
}
