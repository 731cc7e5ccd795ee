package settings

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestDebugLevel(t *testing.T) {
	level := func(own, intel string) (int64, error) {
		return DebugLevel(func(name string) string { return map[string]string{Debug.Name: own, "I_MPI_DEBUG": intel}[name] })
	}
	for _, test := range []struct {
		own, intel string
		want       int64
	}{
		{"", "", 0}, {"2", "", 2}, {"0", "5", 0}, {"", "0", 0}, {"", "0,pid", 0},
		{"", "5", 1}, {"", "+3", 1}, {"", "1000,pid,host", 1}, {" ", " 4 \r", 1},
	} {
		got, err := level(test.own, test.intel)
		require.NoError(t, err, test)
		require.Equal(t, test.want, got, test)
	}
	_, err := level("", "loud")
	require.ErrorContains(t, err, `I_MPI_DEBUG="loud"`)
}
