package place

import (
	"cmp"
	"flag"
	"os"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"dunlin/core/boot/pmi"
	"dunlin/tools/mpiexec/hosts"
)

func init() { _ = flag.Set("rapid.seed", cmp.Or(os.Getenv("RAPID_SEED"), "1")) }

// Package cmdline tests particular placements.
func TestEveryRankHasOnePlaceWhichTheMappingGives(t *testing.T) {
	list := rapid.SliceOfN(rapid.Custom(func(t *rapid.T) hosts.Entry {
		return hosts.Entry{Name: rapid.StringMatching(`[a-e]`).Draw(t, "name"), Slots: rapid.IntRange(0, 4).Draw(t, "slots")}
	}), 1, 8)
	rapid.Check(t, func(t *rapid.T) {
		programs := make([]Request, rapid.IntRange(1, 3).Draw(t, "programs"))
		for i := range programs {
			if programs[i].Ranks = rapid.IntRange(0, 30).Draw(t, "ranks"); rapid.Bool().Draw(t, "own hosts") {
				programs[i].Hosts = list.Draw(t, "own")
			}
		}
		layout, err := Plan(programs, list.Draw(t, "common"), Rules{
			PerHost: rapid.IntRange(0, 3).Draw(t, "ppn"), Cyclic: rapid.Bool().Draw(t, "cyclic"),
			Numbering: Numbering(rapid.IntRange(0, 2).Draw(t, "numbering")),
		})
		require.NoError(t, err)
		hostOf, err := pmi.ParseMapping(layout.Mapping(), layout.Size)
		require.NoError(t, err)

		programOf, counts := map[int]int{}, make([]int, len(programs))
		for index, host := range layout.Hosts {
			for _, rank := range host.Ranks {
				require.Equal(t, index, hostOf[rank.Number])
				require.NotContains(t, programOf, rank.Number)
				programOf[rank.Number] = rank.Program
				counts[rank.Program]++
			}
		}
		require.Len(t, programOf, layout.Size)
		for rank := 1; rank < layout.Size; rank++ {
			require.LessOrEqual(t, programOf[rank-1], programOf[rank])
		}
		for i, p := range programs {
			require.True(t, counts[i] == p.Ranks || p.Ranks == 0 && counts[i] > 0)
		}
	})
}

func TestMaxSlotsIsALimit(t *testing.T) {
	_, err := Plan([]Request{{Ranks: 5}}, hosts.List{{Name: "a", Slots: 1, MaxSlots: 3}, {Name: "b", MaxSlots: 1}}, Rules{})
	require.EqualError(t, err, "5 ranks do not fit: max_slots allows 4")
}
