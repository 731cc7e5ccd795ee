package job

import (
	"os"
	"path/filepath"
	"testing"
	"unsafe"

	"github.com/stretchr/testify/require"

	"dunlin/core/diag"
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

func TestAbortThatIsReadAfterItsFollowerIsStillTheCause(t *testing.T) {
	for ending, blamed := range map[uint32]int{diag.Followed: 1, diag.Exited: 0, diag.Faulted: 0, 0: 0} {
		j := newJob()
		j.head, j.shutdown.step = &head{job: j}, settling
		for number, p := range []*page{pageEnding(t, ending), nil, nil} {
			j.byNumber[number] = &rank{number: number, member: &member{process: &process{}}, page: p}
		}
		j.Left(0)
		j.Aborted(1, 7, "called MPI_Abort")
		j.Aborted(2, 8, "called MPI_Abort")
		require.Equal(t, blamed, j.failure.rank.number, "rank 0's ending is %d", ending)
		require.Len(t, j.head.failures, 1)
	}
}
