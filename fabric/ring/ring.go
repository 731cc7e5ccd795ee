// Package ring is a queue of frames in shared memory, with one writer and one reader.
//
// A frame starts on a cache line with one word: its length, and a stamp that is its position in
// the endless stream. The reader polls that word, so a small frame crosses between cores in a
// single cache line. A frame that starts near the end runs on into spare room instead of wrapping.
//
// The express lane uses the same rings from C (capi/front/ring.h); tools/gen gives it these layouts.
package ring

import (
	"sync/atomic"

	"golang.org/x/sys/unix"

	"dunlin/core/mem"
	"dunlin/fabric/futex"
)

const (
	// Line is the unit of space.
	Line = 64
	// Header is the size of the word before each frame.
	Header = 8

	controlSize = 2 * Line // processors fetch lines in pairs
	// firstUse is how much of a ring is filled before all of it gets memory. That is several times cheaper
	// than a fault on each side for every page, and many pairs never get so far.
	firstUse = 8 << 10
)

// Control is how the reader gives space back.
type Control struct {
	Head    uint64 // the stream position up to which frames have been read
	Starved uint32 // the writer found no room and wants its bell rung
}

// End is what each side knows. It holds addresses, not pointers, because C uses it too.
type End struct {
	Control  uintptr
	Data     uintptr
	PeerBell uintptr
	Mask     uint64  // capacity - 1
	Position uint64  // of the next frame, in the stream
	Limit    uint64  // the writer may fill the stream up to here without asking again
	Watched  uintptr // a word in which the writer keeps Bit set, or the reader may stop looking at the ring
	Bit      uint64
	TimeAt   uint64 // the position at which the writer next times the way to the reader
	Distance uint64 // what such timings say
	Reclaim  uint64 // the most that the lane takes back from the reader's cache after a frame
	Demote   uint64 // the largest frame that the lane pushes out to the shared cache
	Heard    uint64 // the position of the opposite ring when it last did
	Vectors  uint64 // 1 if the lane may copy with AVX2
	Mapped   uint64 // 1 once the writer has asked for all of the pages
}

// A Writer is the sending end of a ring.
type Writer End

// A Reader is the receiving end of a ring.
type Reader End

// Size returns the memory that a ring needs. The capacity is a power of two, and at least twice
// the space of the largest frame.
func Size(capacity, maxFrame int) int { return controlSize + capacity + int(space(maxFrame)) }

// Open returns one end of the ring in memory, which starts zeroed and outlives the end.
func Open(memory []byte, capacity int, peerBell *futex.Bell) End {
	base := mem.Addr(memory)
	end := End{Control: base, Data: base + controlSize, PeerBell: mem.StaticAddr(peerBell), Mask: uint64(capacity - 1),
		Limit: uint64(min(capacity, firstUse)), Watched: base, Reclaim: 4 << 10}
	if mem.OnIntel { // the reader's cache still has the lines of the last lap
		end.Reclaim = 16 << 10
	}
	if mem.Demotes {
		end.Demote = 12 << 10
	}
	if mem.HasVectors {
		end.Vectors = 1
	}
	return end
}

func space(length int) uint64 { return uint64(length+Header+Line-1) &^ (Line - 1) }

// stamp is never 0, the value of fresh memory.
func stamp(position uint64) uint32 { return uint32(position) | 1 }

func (e *End) header(position uint64) *uint64 {
	return mem.At[uint64](e.Data + uintptr(position&e.Mask))
}

func (e *End) frame(length int) []byte {
	return mem.Bytes(e.Data+uintptr(e.Position&e.Mask)+Header, length)
}

// Reserve returns room for a frame of length bytes, or nil. Frames are not empty.
func (w *Writer) Reserve(length int) []byte {
	// The line after the frame must be free too, for Commit to clean.
	if end := w.Position + space(length) + Line; end > w.Limit {
		if w.Mapped == 0 {
			w.Mapped = 1
			_ = unix.Madvise(mem.Bytes(w.Control, controlSize+int(w.Mask)+1), unix.MADV_POPULATE_WRITE) // faults will do as well
		}
		control := mem.At[Control](w.Control)
		if w.Limit = atomic.LoadUint64(&control.Head) + w.Mask + 1; end > w.Limit {
			if atomic.LoadUint32(&control.Starved) == 0 {
				atomic.StoreUint32(&control.Starved, 1)
			}
			return nil
		}
	}
	if length > 16*Line { // Commit reads the next header, which is then far from anything cached
		mem.Prefetch(w.Data + uintptr((w.Position+space(length))&w.Mask))
	}
	return (*End)(w).frame(length)
}

// Commit publishes the frame that Reserve made room for.
func (w *Writer) Commit(length int) {
	position := w.Position
	w.Position += space(length)
	// Old payload may look like the next frame's header. Looking is cheaper than always clearing,
	// which would take the line away from the reader.
	if next := (*End)(w).header(w.Position); uint32(*next) == stamp(w.Position) {
		*next = 0
	}
	mem.Publish((*End)(w).header(position), uint64(length)<<32|uint64(stamp(position)))
	if watched := mem.At[uint64](w.Watched); w.Bit&^atomic.LoadUint64(watched) != 0 {
		atomic.OrUint64(watched, w.Bit)
	}
	mem.At[futex.Bell](w.PeerBell).Ring()
}

// Peek returns the next frame, or nil.
func (r *Reader) Peek() []byte {
	header := atomic.LoadUint64((*End)(r).header(r.Position))
	if uint32(header) != stamp(r.Position) {
		return nil
	}
	return (*End)(r).frame(int(header >> 32))
}

// Consume gives the space of the frame from Peek back to the writer.
func (r *Reader) Consume(length int) {
	r.Position += space(length)
	control := mem.At[Control](r.Control)
	mem.Publish(&control.Head, r.Position)
	if atomic.LoadUint32(&control.Starved) != 0 {
		atomic.StoreUint32(&control.Starved, 0)
		mem.At[futex.Bell](r.PeerBell).Ring()
	}
}
