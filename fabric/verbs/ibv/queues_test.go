package ibv

import (
	"testing"

	"github.com/stretchr/testify/require"

	"dunlin/fabric/sys/dl"
	"dunlin/tools/mpitest"
)

func TestInlineSizeIsWhatTheAdapterGrants(t *testing.T) {
	adapters := mpitest.Compile(t, mpitest.Plain(), "testdata/adapters.c", "-shared", "-fPIC")
	for adapter, want := range map[string]int{"hfi1": 0, "bnxt_re": 64} {
		require.NoError(t, dl.Load(adapters, dl.Local, map[string]*dl.Function{adapter: &createQP.Function}))
		_, inline, err := new(Device).NewReliable(nil, nil, 64, 0, 128)
		require.NoError(t, err, adapter)
		require.Equal(t, want, inline, adapter)
	}
	require.NoError(t, dl.Load(adapters, dl.Local, map[string]*dl.Function{"bnxt_re": &createQP.Function}))
	_, _, err := new(Device).NewReliable(nil, nil, 64, 128, 128)
	require.Error(t, err, "it settled for less than senders count on")
}
