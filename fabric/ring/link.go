package ring

import (
	"unsafe"

	"dunlin/core/mem"
)

// A Link is one process's ends of the two rings that it shares with another.
type Link struct {
	Out Writer
	In  Reader
	// Peer is the owner's number for the other process.
	Peer  int32
	heard uint64 // the position of In when a frame was last demoted
}

// A Prefix is 16 bytes at the start of a frame, in a form that travels in registers.
type Prefix struct{ Low, High uint64 }

const (
	prefixSize = int(unsafe.Sizeof(Prefix{}))
	// mostDemoted is the largest frame that gains from being pushed out to the shared cache.
	mostDemoted = 12 << 10
)

// Write sends a frame of one or two prefixes and data, and reports whether there was room.
// With busy set, the caller has more to do at once.
func (l *Link) Write(first Prefix, second *Prefix, data []byte, busy bool) bool {
	w, offset := &l.Out, prefixSize
	if second != nil {
		offset += prefixSize
	}
	length := offset + len(data)
	if w.Position+space(length) >= w.Limit && !w.findRoom(length) {
		return false
	}
	frame := unsafe.Add(unsafe.Pointer((*End)(w).header(w.Position)), Header)
	if uint(len(data)-8) <= 8 {
		mem.CopyWords(unsafe.Add(frame, offset), unsafe.Pointer(unsafe.SliceData(data)), len(data))
	} else if len(data) > 0 {
		w.fill((*End)(w).frame(length)[offset:], data, length)
	}
	// The prefixes go in last: the reader polls their cache line, and would keep taking it back.
	if *(*Prefix)(frame) = first; second != nil {
		*(*Prefix)(unsafe.Add(frame, prefixSize)) = *second
	}
	if w.Commit(length); Header+length > Line {
		l.demote(length)
		w.reclaim(length, busy)
	}
	return true
}

// fill copies the data of a frame of length bytes.
func (w *Writer) fill(room, data []byte, length int) {
	if len(data) < StreamFrom {
		copy(room, data)
	} else if w.fetchHeaderAfter(length); w.Far() {
		mem.StreamPadded(room, data) // a frame owns all of its last line
	} else {
		mem.Copy(room, data)
	}
}

// demote pushes the last frame out to the shared cache, where its reader gets it sooner. That would halve the
// rate of a stream, so it is only for the first frame after one from the peer.
func (l *Link) demote(length int) {
	if w := &l.Out; mem.Demotes && length <= mostDemoted && l.heard != l.In.Position {
		l.heard = l.In.Position
		mem.Demote(w.Data+uintptr((w.Position-space(length))&w.Mask), int(space(length)))
	}
}

// reclaim takes back the lines that the reader's processor has fetched past the end of the last frame, in case
// the next frame is like it. A store does that best, but holds up any that follow it. A prefetch does not, but
// has the effect only on the processors that can demote.
func (w *Writer) reclaim(length int, busy bool) {
	most := uint64(4 << 10)
	if mem.OnIntel { // the reader's cache still has the lines of the last lap
		most = 16 << 10
	}
	start := w.Position + Line
	end := start + min(space(length), most)
	switch {
	case end > w.Limit, length >= StreamFrom && w.Distance >= FarFrom:
	case busy && mem.Demotes:
		w.Claim(start, end)
	default:
		for at := start; at < end; at += Line {
			*(*End)(w).header(at) = 0
		}
	}
}

// Claim starts to take the lines between two positions from the reader's cache.
func (w *Writer) Claim(start, end uint64) {
	for start < end {
		n := min(end-start, w.Mask+1-start&w.Mask)
		mem.Claim(w.Data+uintptr(start&w.Mask), int(n))
		start += n
	}
}
