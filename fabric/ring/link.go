package ring

import (
	"unsafe"

	"dunlin/fabric/sys/mem"
)

// A Link is one process's ends of the two rings that it shares with another.
type Link struct {
	Out Writer
	In  Reader
	// Peer is the owner's number for the other process.
	Peer  int32
	heard uint64 // the position of In when a frame was last demoted

	answered    uint64 // the position of In when the last frame was written
	streamed    bool   // that frame was long enough for streaming stores
	anticipated uint64 // the position of Out at the last Anticipate
	claimed     uint64 // and the end of the lines that it took
	fetched     uint64 // the position of In up to which FetchAhead has gone
}

// A Prefix is 16 bytes at the start of a frame, in a form that travels in registers.
type Prefix struct{ Low, High uint64 }

const (
	prefixSize = int(unsafe.Sizeof(Prefix{}))
	// mostDemoted is the largest frame that gains from being pushed out to the shared cache.
	mostDemoted = 12 << 10
)

// Write sends a frame of one or two prefixes and data, and reports whether there was room.
// With moreToDo set, the caller has more to do at once.
func (l *Link) Write(first Prefix, second *Prefix, data []byte, moreToDo bool) bool {
	w, offset := &l.Out, prefixSize
	if second != nil {
		offset += prefixSize
	}
	length := offset + len(data)
	if w.Position+space(length) >= w.Limit && !w.findRoom(length) {
		return false
	}
	claimed := w.Position+space(length) <= l.claimed
	frame := unsafe.Add(unsafe.Pointer((*End)(w).header(w.Position)), Header)
	if uint(len(data)-8) <= 8 {
		mem.CopyWords(unsafe.Add(frame, offset), unsafe.Pointer(unsafe.SliceData(data)), len(data))
	} else if len(data) > 0 {
		w.fill((*End)(w).frame(length)[offset:], data, length, claimed)
	}
	// The prefixes go in last: the reader polls their cache line, and would keep taking it back.
	if *(*Prefix)(frame) = first; second != nil {
		*(*Prefix)(unsafe.Add(frame, prefixSize)) = *second
	}
	switch w.Commit(length); {
	case l.answered == l.In.Position && !claimed && length < StreamFrom:
		w.claimAhead(space(length))
	case Header+length > Line:
		if l.demote(length); !claimed || mem.OnIntel {
			w.reclaim(length, moreToDo)
		}
	}
	l.answered, l.streamed = l.In.Position, length >= StreamFrom
	return true
}

// claimAhead is for a stream of frames with no answers. A store to a line that the reader has a copy of holds up
// all later ones, so lines are taken early, and further ahead than the reader's processor fetches.
func (w *Writer) claimAhead(size uint64) {
	const ahead = 8 * Line
	if start := w.Position + ahead; start+size < w.Limit {
		w.Claim(start, start+size)
	}
}

// Anticipate is for the reader of an answer. The peer has read this side's last frames by then, and fetched the lines
// after them. Taking as many back now overlaps with the work before the next frames.
func (l *Link) Anticipate() {
	if l.Out.Position != l.anticipated {
		l.claimNext()
	}
}

func (l *Link) claimNext() {
	w, most := &l.Out, uint64(4<<10+2*Line)
	if w.Distance >= FarFrom && l.streamed { // more lines than these are streamed sooner than they are claimed
		most = 24 * Line
	}
	size := w.Position - l.anticipated
	if l.anticipated = w.Position; size <= most && w.Position+size < w.Limit {
		l.claimed = w.Position + size
		w.Claim(w.Position, l.claimed)
	}
}

// FetchAhead starts to load the frames that are likely to follow the next, in case they are like it. Else each one's
// header would be a cache miss of its own. It is for a reader that has found the frame waiting, and so is behind.
func (l *Link) FetchAhead(length, frames int) {
	const most = 16 * Line
	r := &l.In
	start, end := max(l.fetched, r.Position+Line), r.Position+min(space(length)*uint64(frames), most)
	for l.fetched = max(l.fetched, end); start < end; start += Line {
		mem.Prefetch(r.Data + uintptr(start&r.Mask))
	}
}

// fill copies the data of a frame of length bytes.
func (w *Writer) fill(room, data []byte, length int, claimed bool) {
	if len(data) < StreamFrom {
		copy(room, data)
	} else if w.fetchHeaderAfter(length); !claimed && w.Far() {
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
func (w *Writer) reclaim(length int, moreToDo bool) {
	most := uint64(4 << 10)
	if mem.OnIntel { // the reader's cache still has the lines of the last lap
		most = 16 << 10
	}
	start := w.Position + Line
	end := start + min(space(length), most)
	switch {
	case end > w.Limit, length >= StreamFrom && w.Distance >= FarFrom:
	case moreToDo && mem.Demotes:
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
