package tcp

import (
	"cmp"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"

	"dunlin/fabric"
	"dunlin/fabric/progress"
	"dunlin/fabric/sys/fifo"
	"dunlin/fabric/sys/mem"
)

const (
	// bufferLimit is the most that a link keeps for a socket that is full, or not yet connected.
	bufferLimit = 256 << 10

	// A system call costs far more than a small frame. So once a link has sent a burst of frames with
	// no pause and no Poll between them, further ones are held back and go out together: at the next
	// Poll or Flush, when there are enough, or after holdTime. By longBurst, sending singly has cost as
	// much as that delay.
	burst     = 3
	longBurst = 32
	pause     = 5 * time.Microsecond
	holdBytes = 16 << 10
	holdTime  = 250 * time.Microsecond

	// awayTime is the time without a Poll after which the progress thread serves full sockets.
	awayTime = 4 * time.Millisecond
)

// sender is the sending side of a fabric.
type sender struct {
	buffers  mem.Pool
	building *link
	held     []*link        // have frames that wait to share a packet
	stalled  map[*link]bool // have a full socket; true if the progress thread attends to it
	finished fifo.Queue[fabric.Finished]
	pending  atomic.Bool // Poll has to look at the three above, or at the link to this rank itself

	flushTimer progress.Timer
	polls      atomic.Uint32
	pollsSeen  uint32 // when flushTimer was last set for stalled links
}

// outbound is the sending side of a link.
type outbound struct {
	buffer     []byte // records; nil when there are none
	head, tail int    // the part of it that is not sent yet; tail is a multiple of 8
	puts       fifo.Queue[bulkBuffer]
	piece      int // bytes at the start of the first put that a record has announced
	before     int // bytes of the buffer that precede those
	taken      int64

	run         int    // frames sent in the current burst
	runPolls    uint32 // polls at its start
	lastSend    time.Time
	isHeld      bool
	isFull      bool
	onRoom      func()
	saidGoodbye bool  // the goodbye is in the buffer, or sent
	broken      error // why nothing more can be sent
}

func (o *outbound) unsent() bool { return o.head < o.tail || o.puts.Len() > 0 }

// record adds a record to the buffer, and returns the room for length bytes that follows its header.
func (f *Fabric) record(l *link, kind, number, length int) []byte {
	size := recordHeader + padded(length)
	if l.tail+size > len(l.buffer) {
		start := l.head &^ 7
		kept, old := l.buffer[start:l.tail], l.buffer
		// Moving the rest to the front is worth it only if that frees as much as it copies.
		if needed := 2*len(kept) + size; needed > len(old) {
			l.buffer = f.buffers.Get(needed)
			l.buffer = l.buffer[:cap(l.buffer)]
		} else {
			old = nil
		}
		l.head, l.tail = l.head-start, copy(l.buffer, kept)
		release(&f.buffers, &old)
	}
	room := l.buffer[l.tail : l.tail+size]
	clear(room[size-8:]) // the padding
	putRecord(room, kind, number)
	l.tail += size
	l.taken += int64(size)
	return room[recordHeader:][:length]
}

// Reserve implements fabric.Fabric. It keeps the lock until Commit.
func (f *Fabric) Reserve(p fabric.Peer, n int) []byte {
	f.Thread.Lock()
	l := f.links[p]
	if l.tail-l.head+n > bufferLimit {
		f.Thread.Unlock()
		return nil
	}
	f.building = l
	return f.record(l, recordFrame, n, n)
}

// Commit implements fabric.Fabric.
func (f *Fabric) Commit(fabric.Peer) {
	switch l := f.building; {
	case l.peer == f.self:
		f.pending.Store(true)
		f.Wakeup().Wake()
	case l.isFull:
	case l.tail-l.head < holdBytes && (l.isHeld || f.inBurst(l)):
		f.hold(l)
	default:
		f.flush(l)
		l.lastSend = time.Now()
	}
	f.Thread.Unlock()
}

func (f *Fabric) inBurst(l *link) bool {
	if polls := f.polls.Load(); polls != l.runPolls || time.Since(l.lastSend) > pause {
		l.run, l.runPolls = 0, polls
	}
	l.run++
	return l.run > burst
}

func (f *Fabric) hold(l *link) {
	if !l.isHeld {
		l.isHeld, f.held = true, append(f.held, l)
		f.pending.Store(true)
		f.Thread.Within(holdTime, &f.flushTimer)
	}
}

func (f *Fabric) flushHeld() {
	for _, l := range f.held {
		l.isHeld = false
		f.flush(l)
		l.lastSend = time.Now()
	}
	f.held = f.held[:0]
}

// flushBatch is Capabilities.Flush.
func (f *Fabric) flushBatch(moreLikely bool) {
	if !f.pending.Load() {
		return
	}
	f.Thread.Lock()
	defer f.Thread.Unlock()
	if streaming := len(f.held) == 1 && f.held[0].run > longBurst; !streaming || !moreLikely {
		f.flushHeld()
	}
}

// flush makes one attempt to send what a link has, and sees to it that the rest follows.
func (f *Fabric) flush(l *link) {
	if l.isFull {
		defer f.Wakeup().Wake() // a thread may be waiting for the room that this makes
	}
	if l.ended != nil || l.broken != nil {
		f.dropOutput(l)
		return
	}
	if l.fd < 0 || l.shut {
		if l.fd < 0 && l.wasConnected && l.unsent() {
			f.interJob.callAgain(l)
		}
		return
	}
	if l.piece == 0 && l.puts.Len() > 0 {
		l.piece = min(len(l.puts.Front().data), maxPiece)
		f.record(l, recordPiece, l.piece, 0)
		l.before = l.tail - l.head
	}
	if f.closing && !l.saidGoodbye && l.puts.Len() == 0 {
		l.saidGoodbye = true
		f.record(l, recordGoodbye, 0, 0)
	}
	if l.unsent() {
		if l.broken = f.write(l); l.broken != nil {
			// If the peer has hung up, only the receiving side can tell whether it said goodbye first.
			if !hungUp(l.broken) {
				f.lose(l.peer, l.host, l.broken)
			}
			f.dropOutput(l)
			return
		}
	}
	if l.head == l.tail {
		l.head, l.tail = 0, 0
		release(&f.buffers, &l.buffer)
	}
	f.setFull(l, l.unsent() || f.closing && !l.saidGoodbye)
	if l.letGo {
		f.interJob.closeIfIdle(l)
	}
}

func (f *Fabric) write(l *link) error {
	records := l.buffer[l.head:l.tail]
	if l.piece == 0 {
		n, err := send(l.fd, records)
		l.head += n
		return err
	}
	first := l.puts.Front()
	n, err := sendParts(l.fd, records[:l.before], first.data[:l.piece], records[l.before:])
	leading := min(n, l.before)
	direct := min(n-leading, l.piece)
	l.head, l.before, l.piece = l.head+n-direct, l.before-leading, l.piece-direct
	if first.data = first.data[direct:]; len(first.data) == 0 {
		f.finish(l.puts.Pop().done, nil)
	}
	return err
}

// dropOutput forgets what can never be sent.
func (f *Fabric) dropOutput(l *link) {
	release(&f.buffers, &l.buffer)
	l.head, l.tail, l.piece, l.before = 0, 0, 0, 0
	if l.puts.Len() > 0 {
		f.failAll(&l.puts, cmp.Or(l.ended, l.broken))
	}
	f.setFull(l, false)
}

// setFull says whether a link waits for room in its socket. Poll looks out for that room, and the
// progress thread stays asleep unless the program stops polling.
func (f *Fabric) setFull(l *link, full bool) {
	if l.isFull == full {
		return
	}
	if l.isFull = full; !full {
		delete(f.stalled, l)
		f.Thread.Forget(l.fd)
		f.epollControl(unix.EPOLL_CTL_MOD, l, unix.EPOLLIN)
		return
	}
	f.stalled[l] = false
	f.pending.Store(true)
	f.epollControl(unix.EPOLL_CTL_MOD, l, unix.EPOLLIN|unix.EPOLLOUT)
	f.Thread.Within(awayTime, &f.flushTimer)
}

// flushInBackground runs on the progress thread, and sends what the program has left behind.
func (f *Fabric) flushInBackground() {
	f.flushHeld()
	if len(f.stalled) == 0 {
		return
	}
	if polls := f.polls.Load(); polls != f.pollsSeen {
		f.pollsSeen = polls
		f.Thread.Within(awayTime, &f.flushTimer)
		return
	}
	for l, attended := range f.stalled {
		if !attended {
			f.attend(l)
		}
	}
}

// attend serves a full socket until it has taken everything, or the program polls again.
func (f *Fabric) attend(l *link) {
	if l.onRoom == nil {
		l.onRoom = func() {
			if f.flush(l); l.isFull && f.polls.Load() != f.pollsSeen {
				f.stalled[l] = false
				f.Thread.Forget(l.fd)
				f.Thread.Within(awayTime, &f.flushTimer)
			}
		}
	}
	f.stalled[l] = true
	if err := f.Thread.Watch(l.fd, unix.EPOLLOUT, l.onRoom); err != nil {
		f.lose(l.peer, l.host, err)
	}
}
