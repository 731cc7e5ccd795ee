package tcp

import (
	"errors"
	"fmt"
	"io"
	"sync/atomic"

	"golang.org/x/sys/unix"

	"dunlin/fabric"
	"dunlin/fabric/sys/fifo"
	"dunlin/fabric/sys/mem"
)

const (
	// scratchSize is the most that one read takes. It holds any record whole.
	scratchSize = 256 << 10
	// lookAhead is the most that a read takes if bulk data may follow, which would then be copied twice.
	lookAhead = 4 << 10
	// lookEvery is the most Polls that busy links can keep the others from being looked at.
	lookEvery = 8
)

// receiver is the receiving side of a fabric. All links read into one buffer, so an idle one costs none.
type receiver struct {
	scratch []byte
	reading *link // may have input left in scratch
	spills  mem.Pool
	turns   fifo.Queue[*link] // have input, or may have
	last    *link             // had input last
	hot     *link             // has had it twice in a row
	events  [64]unix.EpollEvent

	listening atomic.Bool // the progress thread wakes the rank when a socket is ready
	wake      func()
}

// inbound is the receiving side of a link.
type inbound struct {
	in           []byte // read and not handled; part of scratch or of spill
	spill        []byte
	rooms        fifo.Queue[bulkBuffer]
	arriving     int // bytes of the current piece that are still to come
	hasTurn      bool
	dropped      bool // the peer is lost
	heardGoodbye bool // the peer has said that it is leaving
}

// A pass is one Poll.
type pass struct {
	fabric.Handler
	work  int
	ended bool // by the handler
}

// Poll implements fabric.Fabric.
func (f *Fabric) Poll(h fabric.Handler) int {
	v := pass{Handler: h}
	overdue := f.polls.Add(1)%lookEvery == 0
	stalled := f.pending.Load() && f.servePending(&v)
	// Reading straight from the busy link saves asking epoll first: one system call a message.
	hot := f.hot
	if hot != nil && f.turns.Len() == 0 {
		f.serve(hot, &v)
	}
	others := hot == nil || f.open.Load() > 1
	if stalled || others && (overdue || v.work == 0 && f.turns.Len() == 0) {
		f.look(&v)
	}
	for n := f.turns.Len(); n > 0 && !v.ended; n-- {
		l := f.turns.Pop()
		if l.hasTurn = false; !l.dropped {
			f.serve(l, &v)
		}
	}
	if f.pending.Load() {
		f.servePending(&v)
	}
	switch wakeup := f.Wakeup(); {
	case f.turns.Len() > 0:
		wakeup.Wake() // another thread may be asleep, and no socket will tell of this input
	case v.work > 0:
	default:
		if f.Deliver(h); wakeup.Armed() && !f.listening.Load() {
			f.wakeWhenReady()
		}
	}
	return v.work
}

// servePending looks after the sending side, and reports whether any socket is full.
func (f *Fabric) servePending(v *pass) (stalled bool) {
	f.Thread.Lock()
	f.flushHeld()
	for ; f.finished.Len() > 0; v.work++ {
		finished := f.finished.Pop()
		f.Thread.Unlock()
		finished.Done.Complete(finished.Err)
		f.Thread.Lock()
	}
	own := f.links[f.self]
	looped := own != nil && own.unsent()
	if looped {
		f.giveTurn(own)
	}
	stalled = len(f.stalled) > 0
	f.pending.Store(stalled || looped || len(f.held) > 0)
	f.Thread.Unlock()
	return stalled
}

// look asks which sockets are ready.
func (f *Fabric) look(v *pass) {
	events := pollReady(f.sockets, f.events[:])
	if len(events) == 0 {
		return
	}
	f.Thread.Lock()
	defer f.Thread.Unlock()
	for _, event := range events {
		l := f.links[event.Fd]
		if event.Events&unix.EPOLLOUT != 0 {
			if l.puts.Len() > 0 {
				v.work++
			}
			f.flush(l)
		}
		if event.Events&^unix.EPOLLOUT != 0 {
			f.giveTurn(l)
		}
	}
}

func (f *Fabric) giveTurn(l *link) {
	if !l.hasTurn {
		l.hasTurn = true
		f.turns.Push(l)
	}
}

func (f *Fabric) wakeWhenReady() {
	f.Thread.Lock()
	defer f.Thread.Unlock()
	f.listening.Store(true)
	if err := f.Thread.Watch(f.sockets, unix.EPOLLIN|unix.EPOLLONESHOT, f.wake); err != nil {
		f.Failed(err)
	}
}

func (f *Fabric) wakeSleeper() {
	f.listening.Store(false)
	f.Wakeup().Wake()
}

// serve handles the input that a link has, or else reads once and handles that.
func (f *Fabric) serve(l *link, v *pass) {
	before := v.work
	err := f.parse(l, v)
	if err == nil && v.work == before && !l.heardGoodbye {
		if err = f.read(l, v); err == nil {
			err = f.parse(l, v)
		}
	}
	if err != nil || l.heardGoodbye {
		f.hangUp(l, err)
		return
	}
	if len(l.in) == 0 {
		release(&f.spills, &l.spill)
	} else if v.ended {
		f.giveTurn(l)
	}
	if v.work > before && l.peer != f.self {
		if f.hot = nil; f.last == l {
			f.hot = l
		}
		f.last = l
	}
}

// claim moves a link's input to the start of scratch, and another's out of it.
func (f *Fabric) claim(l *link) {
	if other := f.reading; other != l && other != nil && len(other.in) > 0 {
		other.spill = f.spills.Get(len(other.in))
		other.in = other.spill[:copy(other.spill, other.in)]
	}
	f.reading, l.in = l, f.scratch[:copy(f.scratch, l.in)]
	release(&f.spills, &l.spill)
}

func (f *Fabric) read(l *link, v *pass) (err error) {
	f.claim(l)
	var n int
	switch room := f.scratch[len(l.in):]; {
	case l.peer == f.self:
		n = f.readOwn(l, room)
	case l.arriving > 0:
		n, err = receiveParts(l.fd, l.rooms.Front().data[:l.arriving], room[:lookAhead])
		direct := min(n, l.arriving)
		n -= direct
		l.arrive(direct, v)
	case l.rooms.Len() > 0 && len(l.in) < recordHeader:
		n, err = receive(l.fd, room[:lookAhead])
	default:
		n, err = receive(l.fd, room)
	}
	l.in = f.scratch[:len(l.in)+n]
	return err
}

// readOwn takes what this rank has sent to itself.
func (f *Fabric) readOwn(l *link, room []byte) int {
	f.Thread.Lock()
	defer f.Thread.Unlock()
	n := copy(room, l.buffer[l.head:l.tail])
	if l.head += n; !l.unsent() {
		f.dropOutput(l)
	}
	f.Wakeup().Wake()
	return n
}

// arrive notes that n bytes of bulk data are in place.
func (l *link) arrive(n int, v *pass) {
	if n == 0 {
		return
	}
	v.work++
	l.arriving -= n
	first := l.rooms.Front()
	if first.data = first.data[n:]; len(first.data) == 0 {
		l.rooms.Pop().done.Complete(nil)
	}
}

// parse handles a link's whole records, until the handler has had enough.
func (f *Fabric) parse(l *link, v *pass) error {
	for len(l.in) > 0 && !v.ended && !l.heardGoodbye {
		if l.arriving > 0 {
			n := copy(l.rooms.Front().data[:l.arriving], l.in)
			l.in = l.in[n:]
			l.arrive(n, v)
			continue
		}
		room := 0
		if l.rooms.Len() > 0 {
			room = len(l.rooms.Front().data)
		}
		kind, number, size, err := parseRecord(l.in, room)
		if size == 0 {
			return err
		}
		switch kind {
		case recordFrame:
			if mem.Addr(l.in)%8 != 0 { // after bulk data of an odd size
				f.claim(l)
			}
			v.work++
			v.ended = !v.Frame(l.peer, l.in[recordHeader:][:number:number])
		case recordPiece:
			l.arriving = number
		case recordAbort:
			if f.interJob != nil {
				return fmt.Errorf("its job has been aborted, with status %d", number)
			}
			f.HeardAbort(number)
			l.heardGoodbye = true
		case recordHold:
			v.work++
			if l.released.Store(number == 0); f.interJob != nil {
				f.Thread.Lock()
				l.wasHeld = l.wasHeld || number != 0
				f.interJob.closeIfIdle(l)
				f.Thread.Unlock()
			}
		case recordGoodbye:
			l.heardGoodbye = true
		}
		l.in = l.in[size:]
	}
	return nil
}

// hangUp ends a link whose peer has left, or whose connection has failed.
func (f *Fabric) hangUp(l *link, cause error) {
	f.dropInput(l)
	f.Thread.Lock()
	defer f.Thread.Unlock()
	switch {
	case l.heardGoodbye || f.closing:
		cause = fabric.ErrClosed
	case f.interJob != nil && errors.Is(cause, io.EOF) && f.interJob.endsIdle(l):
		return
	case hungUp(cause):
		cause = fabric.Symptom{Cause: fabric.ErrVanished}
		fallthrough
	default:
		f.lose(l.peer, l.host, cause)
	}
	f.end(l, f.cannotTalk(l.peer, l.host, cause))
}

func (f *Fabric) dropInput(l *link) {
	l.in, l.arriving = nil, 0
	release(&f.spills, &l.spill)
	f.hot, f.last = nil, nil
}
