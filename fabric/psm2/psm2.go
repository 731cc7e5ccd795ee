//go:build cgo

package psm2

import (
	"fmt"
	"math"
	"os"
	"slices"
	"strconv"
	"time"

	"dunlin/fabric"
	"dunlin/fabric/control"
	"dunlin/fabric/driver"
	"dunlin/fabric/sys/fifo"
	"dunlin/fabric/sys/freelist"
	"dunlin/fabric/sys/futex"
	"dunlin/fabric/sys/limit"
	"dunlin/fabric/sys/mem"
	"dunlin/fabric/sys/memlock"
	"dunlin/fabric/sys/settings"
)

const (
	// maxFrame is no less than shared memory's, and less than what the adapter sends with no handshake.
	maxFrame = 32<<10 + 64
	// window bounds the frames that a peer has not handled yet, each counted by its cost.
	window = 256 << 10
	// firstNumber makes the numbers of frames and transfers wrap at once, and so in every test.
	firstNumber = math.MaxUint32 - 1
	// connectTime is how long a peer may leave a first call unanswered.
	connectTime = 3 * time.Minute
	// goodbyeTime outlasts the 70 s for which the library lets a link be down.
	goodbyeTime = 90 * time.Second
)

// cost includes what the library spends on a message that it has to hold.
func cost(length int) int { return length + 256 }

// A tag has a kind, the sender's rank and a number, in 4, 28 and 32 bits.
type tag uint64

const (
	kindFrame   tag = 0 << 60  // the number counts the sender's frames to this peer
	kindBulk    tag = 1 << 60  // the number is that of a transfer
	kindCredit  tag = 8 << 60  // the number is the cost of frames that have been handled
	kindGoodbye tag = 9 << 60  // nothing more will come that matters
	kindAbort   tag = 10 << 60 // the number is the exit status

	anyControl tag = 8 << 60 // the bit of the kinds that have no data
	kindMask   tag = 15 << 60
)

func (t tag) from() fabric.Peer { return fabric.Peer(t &^ kindMask >> 32) }
func (t tag) number() uint32    { return uint32(t) }

func tagOf(kind tag, from fabric.Peer, number uint32) tag { return kind | tag(from)<<32 | tag(number) }

// Fabric implements fabric.Fabric and fabric.Memory.
type Fabric struct {
	*control.Member
	setup        driver.Setup
	self         fabric.Peer
	reach        fabric.Reach
	goodbyeTime  time.Duration
	waitsForEver bool // for a peer to take its messages
	piece        int  // the most that one receive takes
	usesFiles    bool // the library has its shared memory
	background

	lock     futex.Mutex // guards the rest, and the library
	endpoint *endpoint
	links    map[fabric.Peer]*link
	// operations are those that the library has or had, by the context that it gives back, which counts from 1.
	operations []*operation
	free       freelist.List[operation]
	transfers  int // of large data, that are under way
	unanswered int // links
	pool       mem.Pool
	reserved   []byte
	unreaped   int                    // frames sent since the last progress
	events     uint64                 // operations started or finished
	inbox      fifo.Queue[*operation] // frames
	finished   fifo.Queue[fabric.Finished]
	closing    bool
	closeLimit limit.Limit // on the wait for goodbyes
	broken     bool        // the job is ending, and the library is left alone
}

// A link is the traffic with one peer. It is connected as soon as either side uses it.
type link struct {
	peer    fabric.Peer
	address address

	credit  int
	sent    uint32 // frames
	sending int    // operations
	taken   int64  // bytes

	heard     bool
	received  uint32       // frames
	early     []*operation // frames that finished before an earlier one
	owed      int          // credit
	transfers uint32       // that it was asked for

	saidGoodbye, heardGoodbye bool
	loss                      error // why the peer is lost
}

// An operation is a send or a receive.
type operation struct {
	context uintptr
	role    role
	memory  []byte
	link    *link
	number  uint32 // of a frame that has arrived

	// Large data has an operation for each piece, and one for the whole, which the library never sees.
	whole  *operation
	pieces int
	done   fabric.Completion
}

type role uint8

const (
	sendsCopy role = iota // from the pool, or nothing
	sendsBulk
	receivesBulk
	receivesFrame
	receivesControl
	standsForWhole
)

func (f *Fabric) newOperation(r role, l *link, memory []byte) *operation {
	o := f.free.Take()
	if o.context == 0 {
		f.operations = append(f.operations, o)
		o.context = uintptr(len(f.operations))
	}
	o.role, o.link, o.memory = r, l, memory
	return o
}

func (f *Fabric) recycle(o *operation) {
	*o = operation{context: o.context}
	f.free.Put(o)
}

func idKey(p fabric.Peer) string { return fmt.Sprint("dunlin-psm2-", p) }

func open(setup driver.Setup) (fabric.Fabric, error) { return openWith(soname, maxPiece, setup) }

func openWith(library string, piece int, setup driver.Setup) (fabric.Fabric, error) {
	units, err := activeUnits(setup.Getenv)
	if err != nil {
		return nil, err
	}
	f := &Fabric{setup: setup, self: fabric.Peer(setup.Job.Rank()), piece: piece, links: map[fabric.Peer]*link{}}
	seconds, err := settings.DeadHostSeconds.Read(setup.Getenv)
	if err != nil {
		return nil, err
	}
	f.goodbyeTime, f.waitsForEver = max(goodbyeTime, time.Duration(seconds)*time.Second), seconds == 0
	neighbours, lockable := fabric.Neighbours(setup.Job), memlock.Raise()
	host := adapters{units, len(neighbours), setup.Getenv}
	if err := host.checkLimit(lockable); err != nil {
		return nil, err
	}
	supplied := map[string]string{
		// With these, ranks share contexts if the host has too few. Not every launcher sets them.
		"MPI_LOCALRANKID": strconv.Itoa(slices.Index(neighbours, f.self)), "MPI_LOCALNRANKS": strconv.Itoa(len(neighbours)),
		// Otherwise every rank reports a failure, several times and partly on stdout.
		"PSM2_TRACEMASK": "0", "PSM2_NO_VERBOSE_ERRORS": "1",
		// Its process_vm_readv ends in an assertion if it fails, and corrupts data if only one side may use it.
		"PSM2_KASSIST_MODE": "none",
	}
	if setup.HostServed {
		// Its shared memory is a file that a killed rank leaves behind, and that a forked child's exit removes.
		supplied["PSM2_DEVICES"] = "self,hfi"
	}
	if u, mustTell := host.chosen(); mustTell {
		supplied["HFI_UNIT"] = u.number()
	}
	if f.endpoint, err = openEndpoint(library, setup.JobKey, supplied); err != nil {
		return nil, host.explain(err)
	}
	f.usesFiles = hasFile(f.endpoint.id())
	f.reach = host.reach(f.usesFiles, setup.Job.Host(setup.Job.Rank()))
	f.limitPieces(host.pinnable(lockable), lockable)
	f.Member = setup.Control.Join(control.Transport{Drop: f.drop, AbortConnected: f.abortConnected, Connecting: f.connecting, SayGoodbye: f.sayGoodbye})
	f.listen()
	f.startBackground()
	if err := setup.Job.Put(idKey(f.self), strconv.FormatUint(f.endpoint.id(), 16)); err != nil {
		f.Leave()
		return nil, err
	}
	return f, nil
}

// linkTo connects if it has to, which lasts until the peer's program or progress thread next polls.
func (f *Fabric) linkTo(p fabric.Peer) (*link, error) {
	if l := f.links[p]; l != nil {
		return l, nil
	}
	id := f.endpoint.id()
	if p != f.self {
		text, err := f.setup.Job.Get(int(p), idKey(p))
		if err != nil {
			return nil, err
		}
		if id, err = strconv.ParseUint(text, 16, 64); err != nil {
			return nil, fmt.Errorf("the launcher gives its PSM2 address as %.40q", text)
		}
		if err := f.checkAlive(p, id); err != nil {
			return nil, fmt.Errorf("PSM2 cannot connect: %w", err)
		}
	}
	address, err := f.call(p, id)
	if err != nil {
		f.broken = true
		return nil, fmt.Errorf("PSM2 cannot connect: %w", err)
	}
	l := &link{peer: p, address: address, credit: window, sent: firstNumber, received: firstNumber, transfers: firstNumber}
	f.links[p] = l
	f.unanswered++
	f.sendControl(l, kindCredit, 0) // so that each side knows whom to wait for in Close
	return l, nil
}

// call keeps its own time limit, since the library's counts the time that the job was suspended.
func (f *Fabric) call(p fabric.Peer, id uint64) (address, error) {
	if f.setup.Getenv("PSM2_CONNECT_TIMEOUT") == "" {
		defer limit.AfterFunc(connectTime, func() {
			f.Failed(fmt.Errorf("cannot talk to rank %d: PSM2 cannot connect: %w", p, errNoAnswer))
		}).Stop()
	}
	return f.endpoint.connect(id)
}

// Connect implements fabric.Fabric. The library has no way to connect without waiting.
func (f *Fabric) Connect(p fabric.Peer) (fabric.Endpoint, error) {
	f.lock.Lock()
	defer f.lock.Unlock()
	_, err := f.linkTo(p)
	return fabric.Endpoint{MaxFrame: maxFrame, CostlyFrames: true, Bulk: fabric.ByPut, Memory: f}, err
}

// connecting is Transport.Connecting.
func (f *Fabric) connecting() bool {
	f.lock.Lock()
	defer f.lock.Unlock()
	return f.unanswered > 0
}

// check reports an error of the library's.
func (f *Fabric) check(err error) {
	if err != nil && !f.broken {
		host, _ := os.Hostname() // only the message needs it
		f.fail(fmt.Errorf("PSM2 has failed on %s: %w", host, err))
	}
}

// fail is for an error after which the library cannot be used.
func (f *Fabric) fail(cause error) {
	f.broken = true
	f.Failed(cause)
}

// drop is Transport.Drop. The library cannot take an operation back, so it still has the buffers of the
// transfers that fail here. It writes to none of them unless the peer is alive after all.
func (f *Fabric) drop(p fabric.Peer, cause error) {
	f.lock.Lock()
	defer f.lock.Unlock()
	l := f.links[p]
	if l == nil {
		l = &link{peer: p, heard: true}
		f.links[p] = l
	}
	f.markHeard(l)
	l.loss, l.saidGoodbye, l.heardGoodbye = cause, true, true
	for _, o := range f.operations {
		if o.role == standsForWhole && o.link == l {
			f.finish(o, cause)
		}
	}
}

// Capabilities implements fabric.Fabric.
func (f *Fabric) Capabilities() fabric.Capabilities {
	return fabric.Capabilities{MaxFrame: maxFrame, Network: true, Reach: f.reach}
}

// Name implements fabric.Fabric.
func (f *Fabric) Name() string { return name }

// Traffic implements fabric.Fabric.
func (f *Fabric) Traffic() (bytes int64, peers int) {
	f.lock.Lock()
	defer f.lock.Unlock()
	for _, l := range f.links {
		if l.peer != f.self && l.taken > 0 {
			bytes += l.taken
			peers++
		}
	}
	return bytes, peers
}
