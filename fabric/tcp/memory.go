package tcp

import (
	"dunlin/fabric"
	"dunlin/fabric/sys/fifo"
)

// Bulk data is written to the socket straight from the sender's buffer, and read straight into the receiver's.
// A link fills its Destinations in the order that they were exposed, so a key need not tell them apart.

// A bulkBuffer is what remains of a buffer of the program's.
type bulkBuffer struct {
	data []byte
	done fabric.Completion
}

// Expose implements fabric.Memory.
func (f *Fabric) Expose(r fabric.Region) (fabric.Key, func()) {
	f.Thread.Lock()
	defer f.Thread.Unlock()
	l := f.links[r.Peer]
	if l.rooms.Push(bulkBuffer{r.Buffer, r.Done}); l.ended != nil {
		f.failAll(&l.rooms, l.ended)
	}
	return fabric.Key{1}, nil
}

// Move implements fabric.Memory.
func (f *Fabric) Move(t fabric.Transfer) {
	f.Thread.Lock()
	defer f.Thread.Unlock()
	l := f.links[t.Peer]
	l.puts.Push(bulkBuffer{t.Local, t.Done})
	if l.taken += int64(len(t.Local)); !l.isFull {
		f.flush(l)
	}
}

// finish leaves a completion for Poll.
func (f *Fabric) finish(done fabric.Completion, err error) {
	f.finished.Push(fabric.Finished{Done: done, Err: err})
	f.pending.Store(true)
	f.Wakeup().Wake()
}

func (f *Fabric) failAll(transfers *fifo.Queue[bulkBuffer], cause error) {
	for transfers.Len() > 0 {
		f.finish(transfers.Pop().done, cause)
	}
}
