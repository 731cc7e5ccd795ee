package ring

import (
	"encoding/binary"
	"math/rand/v2"
	"runtime"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"dunlin/fabric/sys/futex"
	"dunlin/fabric/sys/mem"
)

type testRing struct {
	w                          Writer
	r                          Reader
	writerWakeup, readerWakeup *futex.Event
	maxFrame                   int
}

// newRing returns a ring whose stream starts at position, and whose memory ends at a guard page.
func newRing(t *testing.T, capacity int, position uint64) *testRing {
	page, maxFrame := unix.Getpagesize(), capacity/2-Header
	mapping, err := unix.Mmap(-1, 0, 2*page, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_SHARED|unix.MAP_ANON)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, unix.Munmap(mapping)) })
	require.NoError(t, unix.Mprotect(mapping[page:], unix.PROT_NONE))
	memory := mapping[page-Size(capacity, maxFrame) : page]

	q := &testRing{writerWakeup: mem.Static[futex.Event](), readerWakeup: mem.Static[futex.Event](), maxFrame: maxFrame}
	q.w, q.r = Writer(Open(memory, capacity, q.readerWakeup)), Reader(Open(memory, capacity, q.writerWakeup))
	q.w.Position, q.r.Position, q.w.Control.Head = position, position, position
	return q
}

// imitate fills the frame being written with the headers that the reader will look for in the same
// places one lap later.
func (q *testRing) imitate(frame []byte) {
	for offset := Line - Header; offset+Header <= len(frame); offset += Line {
		nextLap := q.w.Position + uint64(Header+offset) + q.w.Mask + 1
		binary.NativeEndian.PutUint64(frame[offset:], 1<<32|uint64(sequence(nextLap)))
	}
}

func TestBehavesLikeAQueue(t *testing.T) {
	for _, capacity := range []int{2 * Line, 4 * Line, 8 * Line, 32 * Line} {
		for _, start := range []uint64{0, 1<<32 - 100*Line} { // stamps wrap at 4 GiB
			q, source := newRing(t, capacity, start), rand.NewChaCha8([32]byte{})
			random := rand.New(source)
			model := [][]byte{}
			for range 20_000 {
				if random.IntN(2) == 0 {
					model = q.read(t, model)
				} else if frame := q.w.Reserve(1 + random.IntN(q.maxFrame)); frame != nil {
					_, _ = source.Read(frame)
					q.imitate(frame)
					model = append(model, append([]byte(nil), frame...))
					q.w.Commit(len(frame))
				} else {
					require.NotEmpty(t, model, "an empty ring has room for any frame")
				}
			}
		}
	}
}

func (q *testRing) read(t *testing.T, model [][]byte) [][]byte {
	frame := q.r.Peek()
	if len(model) == 0 {
		require.Nil(t, frame)
		return model
	}
	require.Equal(t, model[0], frame)
	q.r.Consume(len(frame))
	return model[1:]
}

func TestFrameIsHiddenUntilCommitted(t *testing.T) {
	q := newRing(t, 4*Line, 0)
	copy(q.w.Reserve(5), "hello")
	require.Nil(t, q.r.Peek())
	q.w.Commit(5)
	require.Equal(t, "hello", string(q.r.Peek()))
}

func TestBells(t *testing.T) {
	q := newRing(t, 4*Line, 0)
	reader, writer := q.readerWakeup.Arm(), q.writerWakeup.Arm()
	q.w.Reserve(1)
	q.w.Commit(1)
	require.NotEqual(t, reader, q.readerWakeup.Arm())
	q.r.Consume(1)
	require.Equal(t, writer, q.writerWakeup.Arm(), "the writer was not waiting for room")

	for q.w.Reserve(1) != nil {
		q.w.Commit(1)
	}
	q.r.Consume(1)
	require.NotEqual(t, writer, q.writerWakeup.Arm())
	require.NotNil(t, q.w.Reserve(1))
}

func TestWriterAndReaderAtOnce(t *testing.T) {
	const frames = 200_000
	q := newRing(t, 8*Line, 0)
	length := func(i int) int { return 1 + i*37%q.maxFrame }
	var writer sync.WaitGroup
	defer writer.Wait()
	writer.Go(func() {
		for i := range frames {
			frame := await(func() []byte { return q.w.Reserve(length(i)) })
			for j := range frame {
				frame[j] = byte(i + j)
			}
			q.w.Commit(len(frame))
		}
	})
	wrong := 0
	for i := range frames {
		frame := await(q.r.Peek)
		for j := range frame {
			if frame[j] != byte(i+j) || len(frame) != length(i) {
				wrong++
			}
		}
		q.r.Consume(len(frame))
	}
	require.Zero(t, wrong)
}

func await(try func() []byte) []byte {
	for {
		if frame := try(); frame != nil {
			return frame
		}
		runtime.Gosched()
	}
}
