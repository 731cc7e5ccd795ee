package local

import (
	"os"
	"path/filepath"
	"testing"
	"unsafe"

	"github.com/stretchr/testify/require"

	"dunlin/core/diag"
	"dunlin/tools/mpiexec/clock"
	"dunlin/tools/mpiexec/message"
)

func pageEnding(t *testing.T, ending uint32) *page {
	file, err := os.Create(filepath.Join(t.TempDir(), "page"))
	require.NoError(t, err)
	t.Cleanup(func() { file.Close() })
	header := diag.Header{Magic: diag.Magic, Ending: ending}
	_, err = file.WriteAt(unsafe.Slice((*byte)(unsafe.Pointer(&header)), unsafe.Sizeof(header)), 0)
	require.NoError(t, err)
	return &page{Reader: diag.NewReader(file)}
}

// announcements is an Owner that counts the failures announced to it.
type announcements struct {
	Owner
	count int
}

func (a *announcements) Notify(event any) {
	if _, ok := event.(message.Failed); ok {
		a.count++
	}
}

func TestAbortThatIsReadAfterItsFollowerIsStillTheCause(t *testing.T) {
	for ending, blamed := range map[uint32]int{diag.Followed: 1, diag.Exited: 0, diag.Faulted: 0, 0: 0} {
		var announced announcements
		h := pmiHandler{New(&announced, clock.New())}
		h.shutdown.step = waiting
		for number, p := range []*page{pageEnding(t, ending), nil, nil} {
			h.byNumber[number] = &rank{number: number, mpi: &mpiProcess{process: &process{}}, page: p}
		}
		h.Left(0)
		h.Aborted(1, 7, "called MPI_Abort")
		h.Aborted(2, 8, "called MPI_Abort")
		require.Equal(t, blamed, h.failure.rank.number, "rank 0's ending is %d", ending)
		require.Equal(t, 1, announced.count)
	}
}
