// Package diag is the diagnosis page: memory in which a rank keeps what it is doing, so that another
// process can tell, even after SIGKILL. The front end writes it (capi/front/page.h), the core adds what
// only it knows, and mpiexec and dunlin read it and put it into words.
package diag

import (
	"sync/atomic"

	"dunlin/fabric/sys/clock"

	"golang.org/x/sys/unix"
)

// Magic starts a page, and changes with its layout. All else that a release may change is in the Glossary.
const Magic = 0x32_65_67_61_70_6e_75_64 // "dunpage2"

// FileName is the name of a page's memory file.
const FileName = "dunlin-page"

// The sizes of a page's tables.
const (
	Slots   = 256
	MaxArgs = 13
	Frames  = 32
	names   = 256
)

// A Page takes memory only where it has been written.
type Page struct {
	Header     Header
	Slots      [Slots]Slot
	Timestamps [Slots]Timestamp
	Names      [names]Name
	Map        [256 << 10]byte // the executable lines of /proc/self/maps
	Glossary   [256 << 10]byte // see glossary.go
}

// A Header is what holds for the whole process. Its size keeps each Slot on cache lines of its own.
type Header struct {
	Magic                uint64
	Job                  uint64 // the same for a job's ranks on one host; 0 if unknown
	StackLimit, StackMax uint64 // soft and hard
	PID, Rank            int32  // Rank is -1 if unknown
	Phase, Ending        uint32
	Explains             uint32 // 1 if no launcher will report this rank's end, so that it does
	EndingThread         int32
	SlotsUsed            uint32
	MapBytes             uint32
	GlossaryBytes        uint32
	Fault                Fault
	Trace                [Frames]uint64 // return addresses at the fault or the exit, innermost first
	Message              [1432]byte     // of the Ending
}

// The phases.
const (
	Starting = iota
	Running
	Finalized
)

// The endings that a rank knows of. Any other is 0.
const (
	Faulted  = iota + 1
	Exited   // without MPI_Finalize
	Aborted  // by MPI_Abort
	Failed   // on a fatal error
	LostPeer // because another rank has gone
	Followed // another rank's abort
	Stopped  // by Dunlin, which has said why
)

// A Fault is a signal that the front end's handler saw.
type Fault struct {
	Signal, Code int32
	Sender       int32  // the pid, if Code says that the signal was sent
	Address      uint64 // otherwise
	Overflow     uint64 // the bytes of stack in use, if running out of it was the fault
}

// A Slot is a thread's current or last call. A thread has more than one once its calls have nested.
type Slot struct {
	Turn       uint64 // changes when a call starts or returns, and is odd in between
	Caller     uint64
	Function   uint16
	Binding    uint16
	Thread     int32 // negated once it has ended
	Args       [MaxArgs]int64
	Superseded uint32     // 1 if the thread has made a call in another slot since
	Rest       [31]uint32 // of the frame in which the core reads the call
}

// A Timestamp says when a Turn was first seen, since a call cannot afford to read the clock.
type Timestamp struct {
	Turn uint64
	At   int64 // CLOCK_MONOTONIC
}

// A Name is one that the program gave to an object.
type Name struct {
	Handle int32
	Text   [60]byte
}

// The methods below are the core's. They do nothing on a nil page.

// Define adds lines to the glossary.
func (p *Page) Define(lines string) {
	if p != nil && int(p.Header.GlossaryBytes) < len(p.Glossary) {
		p.Header.GlossaryBytes += uint32(copy(p.Glossary[p.Header.GlossaryBytes:], lines))
	}
}

// SetName names the object of a handle that was made at run time. The empty name undoes that.
// Where two handles collide, one is shown as a number.
func (p *Page) SetName(handle int32, name string) {
	if p == nil {
		return
	}
	if entry := &p.Names[nameIndex(handle)]; name != "" || entry.Handle == handle {
		*entry = Name{Handle: handle}
		copy(entry.Text[:], name)
	}
}

func nameIndex(handle int32) uint32 { return uint32(handle) * 0x9e3779b1 >> 16 % names }

// Join records the rank, and whether it must explain its own end: see Header.Explains.
func (p *Page) Join(rank int, explains bool) {
	if p == nil {
		return
	}
	if p.Header.Rank, p.Header.Explains = int32(rank), 0; explains {
		p.Header.Explains = 1
	}
}

// SetJob records what tells the job from others on this host.
func (p *Page) SetJob(job uint64) {
	if p != nil {
		p.Header.Job = job
	}
}

// End records why the calling thread is about to end the process, unless that is known.
func (p *Page) End(ending uint32, message string) {
	if p != nil && atomic.CompareAndSwapUint32(&p.Header.Ending, 0, ending) {
		p.Header.EndingThread = int32(unix.Gettid())
		copy(p.Header.Message[:], message)
	}
}

// NoteTimes notes the time for every call that has none. A thread that is about to sleep can afford it.
func (p *Page) NoteTimes() {
	if p != nil {
		noteTimes(p.Timestamps[:], p.Slots[:min(atomic.LoadUint32(&p.Header.SlotsUsed), Slots)])
	}
}

func noteTimes(timestamps []Timestamp, slots []Slot) {
	for i := range slots {
		if turn := atomic.LoadUint64(&slots[i].Turn); turn != timestamps[i].Turn {
			timestamps[i].At = int64(clock.Monotonic())
			atomic.StoreUint64(&timestamps[i].Turn, turn)
		}
	}
}
