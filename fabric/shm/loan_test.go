package shm

import (
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"
)

func TestBorrowersShareOnlyTheLentFile(t *testing.T) {
	const size = 1 << 16
	loan, end := Lend()
	defer end()
	var views [2][]byte
	for i := range views {
		view, err := Borrow(loan, size)
		require.NoError(t, err)
		t.Cleanup(func() { require.NoError(t, unix.Munmap(view)) })
		views[i] = view
	}
	views[0][size-1] = 7
	require.EqualValues(t, 7, views[1][size-1])

	other, endOther := Lend()
	defer endOther()
	loan.Descriptor = other.Descriptor
	_, err := Borrow(loan, size)
	require.Error(t, err)
}
