package shm

import (
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"
)

func TestMappingsShareOnlyTheCreatedFile(t *testing.T) {
	const size = 1 << 16
	file, end := CreateFile()
	defer end()
	var views [2][]byte
	for i := range views {
		view, err := MapFile(file, size)
		require.NoError(t, err)
		t.Cleanup(func() { require.NoError(t, unix.Munmap(view)) })
		views[i] = view
	}
	views[0][size-1] = 7
	require.EqualValues(t, 7, views[1][size-1])

	other, endOther := CreateFile()
	defer endOther()
	file.Descriptor = other.Descriptor
	_, err := MapFile(file, size)
	require.Error(t, err)
}
