package dyn

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestSoftCount(t *testing.T) {
	const refused = -1
	for _, test := range []struct {
		soft                 string
		maxProcs, room, want int
	}{
		{"2:10:2,7", 100, 0, 10}, {"2:10:2,7", 9, 0, 8}, {"2:10:2,7", 9, 7, 7}, {"2:10:2,7", 9, 1, 2},
		{"10:3:-3", 9, 0, 7}, {"10:3:-3", 9, 3, 4}, {"-5:3", 9, 0, 3}, {"0,4", 3, 0, 0}, {"0,4", 4, 1, 4},
		{"5:9", 4, 0, refused}, {"-3", 4, 0, refused}, {"", 4, 0, refused}, {"1:4:0", 4, 0, refused},
		{"4:1", 4, 0, refused}, {"1:2:3:4", 4, 0, refused},
	} {
		got, err := softCount(test.soft, test.maxProcs, test.room)
		if err != nil {
			got = refused
		}
		require.Equal(t, test.want, got, "%+v", test)
	}
}

func FuzzSoftCount(f *testing.F) {
	f.Add("2:10:2,7", uint16(9), 3)
	f.Add("2147483647:-2147483648:-1", uint16(5), -1)
	f.Fuzz(func(t *testing.T, soft string, maxProcs uint16, room int) {
		if got, err := softCount(soft, int(maxProcs), room); err == nil {
			require.True(t, got >= 0 && got <= int(maxProcs), got)
		}
	})
}
