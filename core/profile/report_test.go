package profile

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestAReportThatIsCutShortLeavesTheLastOne(t *testing.T) {
	values := map[string]string{}
	put := func(key, value string) error {
		values[key] = value
		return nil
	}
	whole := &Report{Rank: 1, Calls: []Call{{Name: "MPI_Send", Site: strings.Repeat("long ", 900), Count: 3}}, Sent: []Flow{{0, Tally{3, 12}}}}
	require.NoError(t, whole.publish(0, put))
	require.NoError(t, put(partKey(1, 1, 0), "half of the next"))
	got, err := Collect(1, 2, func(key string) string { return values[key] })
	require.NoError(t, err)
	require.Equal(t, whole, got)
}

func FuzzCollect(f *testing.F) {
	f.Add("0,1", "eyJTZW50IjpbeyJUbyI6MX1dfQ")
	f.Add("0,1", "eyJTZW50IjpbeyJUbyI6OX1dfQ")
	f.Fuzz(func(t *testing.T, index, part string) {
		values := map[string]string{indexKey(0): index, partKey(0, 0, 0): part}
		if r, err := Collect(0, 2, func(key string) string { return values[key] }); err == nil {
			for _, flow := range r.Sent {
				require.Contains(t, []int{0, 1}, flow.To)
			}
		}
	})
}
