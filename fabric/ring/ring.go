// Package ring is a queue of frames in shared memory, with one writer and one reader.
//
// A frame starts on a cache line with one word: its length, and a sequence number that is its position in
// the endless stream. The reader polls that word, so a small frame crosses between cores in a
// single cache line. A frame that starts near the end runs on into extra room instead of wrapping.
package ring

import (
	"sync/atomic"
	"unsafe"

	"golang.org/x/sys/unix"

	"dunlin/fabric/sys/futex"
	"dunlin/fabric/sys/mem"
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
	Starved uint32 // the writer found no room and wants to be woken
}

// End is what each side knows.
type End struct {
	Data       uintptr
	Mask       uint64 // capacity - 1
	Position   uint64 // of the next frame, in the stream
	Control    *Control
	PeerWakeup *futex.Event
	Limit      uint64         // the writer may fill the stream up to here without asking again
	Watched    *atomic.Uint64 // a word in which the writer keeps Bit set, or the reader may stop looking at the ring
	Bit        uint64
	TimeAt     uint64 // the position at which the writer next times a load from the reader's cache
	Distance   uint64 // 0 to 3, by recent timings; from FarFrom up, the writer uses streaming stores
	Mapped     bool   // the writer has asked for all of the pages
}

// A Writer is the sending end of a ring.
type Writer End

// A Reader is the receiving end of a ring.
type Reader End

// Size returns the memory that a ring needs. The capacity is a power of two, and at least twice
// the space of the largest frame.
func Size(capacity, maxFrame int) int { return controlSize + capacity + int(space(maxFrame)) }

// Open returns one end of the ring in memory, which starts zeroed and outlives the end.
func Open(memory []byte, capacity int, peerWakeup *futex.Event) End {
	base := mem.Addr(memory)
	return End{Control: mem.At[Control](base), Data: base + controlSize, PeerWakeup: peerWakeup, Mask: uint64(capacity - 1),
		Limit: uint64(min(capacity, firstUse)), Watched: mem.At[atomic.Uint64](base)}
}

func space(length int) uint64 { return uint64(length+Header+Line-1) &^ (Line - 1) }

// sequence is never 0, the value of fresh memory.
func sequence(position uint64) uint32 { return uint32(position) | 1 }

func (e *End) header(position uint64) *uint64 {
	return mem.At[uint64](e.Data + uintptr(position&e.Mask))
}

func (e *End) frame(length int) []byte {
	return (*[1 << 30]byte)(unsafe.Add(unsafe.Pointer(e.header(e.Position)), Header))[:length:length]
}

// HasRoom reports whether a frame of length bytes fits. The line after it must be free too, for Commit to clean.
func (w *Writer) HasRoom(length int) bool {
	return w.Position+space(length) < w.Limit || w.findRoom(length)
}

func (w *Writer) findRoom(length int) bool {
	if !w.Mapped {
		w.Mapped = true
		_ = unix.Madvise(mem.Bytes(w.Data-controlSize, controlSize+int(w.Mask)+1), unix.MADV_POPULATE_WRITE) // faults will do as well
	}
	if w.Limit = atomic.LoadUint64(&w.Control.Head) + w.Mask + 1; w.Position+space(length) < w.Limit {
		return true
	}
	if atomic.LoadUint32(&w.Control.Starved) == 0 {
		atomic.StoreUint32(&w.Control.Starved, 1)
	}
	return false
}

// Reserve returns room for a frame of length bytes, or nil. Frames are not empty.
func (w *Writer) Reserve(length int) []byte {
	if !w.HasRoom(length) {
		return nil
	}
	if length > 16*Line {
		w.fetchHeaderAfter(length)
	}
	return (*End)(w).frame(length)
}

// fetchHeaderAfter is for a long frame. Commit reads the next header, which is then far from anything cached.
func (w *Writer) fetchHeaderAfter(length int) {
	mem.Prefetch(w.Data + uintptr((w.Position+space(length))&w.Mask))
}

// Commit publishes the frame that Reserve made room for.
func (w *Writer) Commit(length int) {
	position := w.Position
	end := position + space(length)
	// Old payload may look like the next frame's header. Looking is cheaper than always clearing,
	// which would take the line away from the reader.
	next := (*End)(w).header(end)
	if uint32(*next) == sequence(end) {
		*next = 0
	}
	mem.Publish((*End)(w).header(position), uint64(length)<<32|uint64(sequence(position)))
	w.Position = end
	if w.Bit&^w.Watched.Load() != 0 {
		w.Watched.Or(w.Bit)
	}
	mem.Prefetch(uintptr(unsafe.Pointer(next)) + Line) // where the next Commit is likely to look
	w.PeerWakeup.Wake()
}

// Ready reports whether there is a frame.
func (r *Reader) Ready() bool {
	return uint32(atomic.LoadUint64((*End)(r).header(r.Position))) == sequence(r.Position)
}

// Stop makes the reader find no more frames, whatever the ring holds.
func (r *Reader) Stop() { r.Data, r.Mask = mem.StaticAddr(mem.Static[[Line]byte]()), 0 }

// Frame returns the frame that Ready has found.
func (r *Reader) Frame() []byte { return (*End)(r).frame(int(*(*End)(r).header(r.Position) >> 32)) }

// Peek returns the next frame, or nil.
func (r *Reader) Peek() []byte {
	if !r.Ready() {
		return nil
	}
	return r.Frame()
}

// Consume gives the space of the frame from Peek back to the writer.
func (r *Reader) Consume(length int) {
	r.Position += space(length)
	mem.Publish(&r.Control.Head, r.Position)
	if atomic.LoadUint32(&r.Control.Starved) != 0 {
		r.wakeWriter()
	}
}

func (r *Reader) wakeWriter() {
	atomic.StoreUint32(&r.Control.Starved, 0)
	r.PeerWakeup.Wake()
}
