//go:build cgo

package verbs

import (
	"encoding/binary"

	"dunlin/fabric"
	"dunlin/fabric/sys/fifo"
	"dunlin/fabric/sys/mem"
	"dunlin/fabric/verbs/ibv"
)

// Large data goes in chunks. The receiver registers one and sends a CTS for it. The sender writes it by RDMA, and
// the receiver then takes the key back. So the receiver sets the pace, however many send to it. A chunk
// that either side cannot register is copied in pieces, as data too small to register always is.

const (
	// A link may always have one chunk on its way, so a sender that is slow holds up no other.
	chunksPerLink = 4
	pinnedAtOnce  = 16 * largestChunk // beyond that first one
)

// The first word of a Destination's key. That of a Window is an address, and so is neither.
const (
	byCopy = 1 + iota
	byRDMA
)

type bulk struct {
	chunk int // the most data in one request

	rooms    fifo.Queue[bulkBuffer] // with chunks that have had no CTS yet
	expected fifo.Queue[bulkBuffer] // chunks, in the order that they will come

	puts      fifo.Queue[bulkBuffer]
	cleared   fifo.Queue[chunkCTS]
	accesses  fifo.Queue[access]
	chunksOut int // registered
}

// A bulkBuffer is what remains of a buffer of the program's.
type bulkBuffer struct {
	data   []byte
	done   fabric.Completion
	way    uint64 // byCopy or byRDMA
	region *ibv.Region
}

// cut takes up to n bytes. The completion goes with the last.
func (l *bulkBuffer) cut(n int) (part bulkBuffer) {
	n = min(n, len(l.data))
	if part.data, l.data = l.data[:n], l.data[n:]; len(l.data) == 0 {
		part.done, l.done = l.done, nil
	}
	return part
}

type chunkCTS struct {
	address uintptr // 0 asks for pieces
	key     uint32
	length  int
}

// Expose implements fabric.Memory.
func (f *Fabric) Expose(r fabric.Region) (key fabric.Key, release func()) {
	if r.Use == fabric.Window {
		return f.exposeWindow(r.Buffer)
	}
	if key[0] = byRDMA; len(r.Buffer) < f.pinFrom {
		key[0] = byCopy
	}
	f.Thread.Lock()
	defer f.Thread.Unlock()
	l := f.links[r.Peer]
	l.rooms.Push(bulkBuffer{data: r.Buffer, done: r.Done, way: key[0]})
	if f.clearChunks(l); l.ended {
		f.failTransfers(l)
	}
	return key, nil
}

// mayPin reports whether a link that has some chunks on their way should begin another.
func (f *Fabric) mayPin(l *link, chunks int) bool {
	return chunks == 0 || chunks < chunksPerLink && f.fits(l.chunk) && f.pinned-f.exposed < pinnedAtOnce
}

func (f *Fabric) clearChunks(l *link) {
	for l.rooms.Len() > 0 && !l.ended {
		room := l.rooms.Front()
		if room.way == byCopy {
			l.expected.Push(l.rooms.Pop())
			continue
		}
		if !f.mayPin(l, l.expected.Len()) {
			return
		}
		chunk := room.cut(l.chunk)
		if len(room.data) == 0 {
			l.rooms.Pop()
		}
		var wire [16]byte
		binary.LittleEndian.PutUint32(wire[12:], uint32(len(chunk.data)))
		if chunk.region = f.pin(chunk.data, ibv.LocalWrite|ibv.RemoteWrite); chunk.region != nil {
			binary.LittleEndian.PutUint64(wire[:], uint64(mem.Addr(chunk.data)))
			binary.LittleEndian.PutUint32(wire[8:], chunk.region.RemoteKey)
		}
		l.expected.Push(chunk)
		f.enqueue(l, kindChunkCTS, wire[:])
		f.advance(l)
	}
}

func (f *Fabric) onChunkCTS(l *link, wire []byte) {
	l.cleared.Push(chunkCTS{
		uintptr(binary.LittleEndian.Uint64(wire)), binary.LittleEndian.Uint32(wire[8:]), int(binary.LittleEndian.Uint32(wire[12:])),
	})
	f.steps++
}

func (f *Fabric) onPiece(l *link, piece []byte) {
	l.owed++
	f.steps++
	chunk := l.expected.Front()
	if chunk.data = chunk.data[mem.Copy(chunk.data, piece):]; len(chunk.data) == 0 {
		f.onChunk(l)
	}
}

func (f *Fabric) onChunk(l *link) {
	chunk := l.expected.Pop()
	if chunk.region != nil {
		f.unpin(chunk.region)
	}
	f.steps++
	f.finish(chunk.done, nil)
	f.clearChunks(l)
}

// Move implements fabric.Memory.
func (f *Fabric) Move(t fabric.Transfer) {
	f.Thread.Lock()
	defer f.Thread.Unlock()
	l, err := f.connect(t.Peer)
	if err != nil {
		f.lose(l, err)
	}
	l.taken += int64(len(t.Local))
	if way := t.Key[0]; way == byCopy || way == byRDMA {
		l.puts.Push(bulkBuffer{data: t.Local, done: t.Done, way: way})
	} else {
		l.accesses.Push(f.newAccess(&t))
	}
	if f.advance(l); l.ended {
		f.failTransfers(l)
	}
}

// failTransfers is for a link that has ended.
func (f *Fabric) failTransfers(l *link) {
	for _, queue := range []*fifo.Queue[bulkBuffer]{&l.expected, &l.rooms, &l.puts} {
		for queue.Len() > 0 {
			t := queue.Pop()
			if t.region != nil {
				f.unpin(t.region)
			}
			f.finish(t.done, l.cause)
		}
	}
	for l.accesses.Len() > 0 {
		f.finish(l.accesses.Pop().done, l.cause)
	}
	f.Wakeup().Wake()
}

func (f *Fabric) sendPuts(l *link) {
	for l.puts.Len() > 0 && !l.ended && f.putNext(l, l.puts.Front()) {
		if !l.ended && len(l.puts.Front().data) == 0 { // a failed post empties the queue
			l.puts.Pop()
		}
	}
}

// putNext reports whether it made a step.
func (f *Fabric) putNext(l *link, d *bulkBuffer) bool {
	if d.way == byCopy {
		return f.sendPiece(l, d, len(d.data)) > 0
	}
	if l.cleared.Len() == 0 {
		return false
	}
	in := l.cleared.Front()
	if in.address == 0 {
		sent := f.sendPiece(l, d, in.length)
		if in.length -= sent; in.length == 0 {
			l.cleared.Pop()
		}
		return sent > 0
	}
	if !f.admitChunk(l) {
		return false
	}
	send := f.addChunk(l, d, in.length, 0)
	if send == nil {
		in.address = 0
		return true
	}
	send.Target, send.TargetKey = in.address, in.key
	f.setImmediate(l, send, ibv.OpWriteWithImmediate, kindWritten)
	f.post(l)
	l.cleared.Pop()
	return true
}

// sendPiece returns the bytes that it sent. It leaves some credit for frames.
func (f *Fabric) sendPiece(l *link, d *bulkBuffer, most int) int {
	if l.credits <= int(l.contact.Credits)/4 || !f.admit(l, true) {
		return 0
	}
	l.credits--
	piece := d.cut(min(most, bufferSize))
	f.setImmediate(l, f.addCopy(l, piece.data, piece.done), ibv.OpSendWithImmediate, kindPiece)
	f.postBurst(l)
	return len(piece.data)
}

// postBurst lets the device start on the first copies while the rest are made.
func (f *Fabric) postBurst(l *link) {
	const burst = 4
	if f.list.Len() >= burst {
		f.post(l)
	}
}

func (f *Fabric) admitChunk(l *link) bool {
	if !f.mayPin(l, l.chunksOut) {
		f.stall(l)
		return false
	}
	return f.admit(l, false)
}

// addChunk registers the next bytes of a bulkBuffer, and adds a request for them. It returns nil if they must be copied.
func (f *Fabric) addChunk(l *link, from *bulkBuffer, most int, access ibv.Access) *ibv.Send {
	region := f.pin(from.data[:min(most, len(from.data))], access)
	if region == nil {
		return nil
	}
	chunk := from.cut(most)
	l.chunksOut++
	f.chunks++
	return f.add(l, chunk.data, request{buffer: noSlot, region: region, done: chunk.done})
}
