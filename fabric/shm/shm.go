// Package shm is the fabric between the ranks of one host: a ring each way for every pair that talks.
package shm

import (
	"errors"
	"fmt"
	"os"
	"slices"

	"golang.org/x/sys/unix"

	"dunlin/fabric"
	"dunlin/fabric/control"
	"dunlin/fabric/ring"
	"dunlin/fabric/sys/futex"
	"dunlin/fabric/sys/mem"
)

// A link is the rings that this rank shares with one peer.
type link struct {
	ring.Link
	watch
	copying permission
	proof   uint64 // as read from the peer
	loss    error  // why the peer is lost
}

// Fabric implements fabric.Fabric and fabric.Memory.
type Fabric struct {
	*segment
	own      *rankState
	reached  []bool          // by peer
	links    []*link         // by peer; nil until used
	reserved int             // length of the frame being built
	copying  bool            // it takes part in single copy
	member   *control.Member // nil until Join
	poller
	reclaimer reclaimer
}

// ErrAbsent marks an error after which the job can go on, with this rank sharing no memory.
var ErrAbsent = errors.New("cannot set up shared memory")

// Open joins the ranks of the job that run on this host. Every rank of the job calls it.
// Without rings the result carries nothing, and only tells who can share memory and processors.
func Open(job fabric.Job, rings bool) (*Fabric, error) {
	s, fatal, absent := joinSegment(job, rings)
	if fatal != nil {
		return nil, fatal
	} else if absent != nil {
		return nil, fmt.Errorf("%w: %w", ErrAbsent, absent)
	}
	f := &Fabric{segment: s, own: &s.states[s.self], reached: make([]bool, job.Size()), links: make([]*link, job.Size())}
	words := (len(s.ranks) + 63) / 64
	f.inbox = ring.Inbox{Watched: f.own.watched[:words], Known: make([]uint64, words), Alerts: &f.own.alerts}
	for i, rank := range s.ranks {
		f.reached[rank] = s.states[i].present.Load() != 0
	}
	return f, nil
}

// Usable returns why this process can have no shared memory, or nil.
func Usable() error {
	file, err := newMemfd(os.Getpagesize())
	if err != nil {
		return err
	}
	return unix.Close(file)
}

// Name implements fabric.Fabric.
func (f *Fabric) Name() string { return "shm" }

// Traffic implements fabric.Fabric.
func (f *Fabric) Traffic() (bytes int64, peers int) {
	for _, link := range f.links {
		if link != nil && link.Peer != f.ranks[f.self] && link.Out.Position > 0 {
			bytes += int64(link.Out.Position)
			peers++
		}
	}
	return bytes + f.own.pulled.Load(), peers
}

// Reaches reports whether p shares memory with this rank.
func (f *Fabric) Reaches(p fabric.Peer) bool { return int(p) < len(f.reached) && f.reached[p] }

// First returns the lowest rank that does.
func (f *Fabric) First() fabric.Peer { return f.ranks[slices.IndexFunc(f.ranks, f.Reaches)] }

// Crowded reports whether the ranks that may run on this rank's processors outnumber theirs.
func (f *Fabric) Crowded() bool {
	var cpus unix.CPUSet
	sharers := 0
	for i := range f.states {
		theirs, overlap := &f.states[i].cpus, false
		for word := range theirs {
			overlap = overlap || theirs[word]&f.own.cpus[word] != 0
		}
		if overlap {
			sharers++
			for word := range theirs {
				cpus[word] |= theirs[word]
			}
		}
	}
	return sharers == 0 || sharers > cpus.Count()
}

// Capabilities implements fabric.Fabric.
func (f *Fabric) Capabilities() fabric.Capabilities {
	return fabric.Capabilities{MaxFrame: f.maxFrame(), Inbox: &f.inbox}
}

// Connect implements fabric.Fabric.
func (f *Fabric) Connect(p fabric.Peer) (fabric.Endpoint, error) {
	if !f.Reaches(p) {
		return fabric.Endpoint{}, fmt.Errorf("rank %d does not share memory with this one", p)
	}
	endpoint := fabric.Endpoint{MaxFrame: f.maxFrame(), Ring: &f.linkTo(p).Link}
	if f.copying {
		endpoint.Bulk, endpoint.Memory = fabric.ByGet, f
	}
	return endpoint, nil
}

func (f *Fabric) linkTo(p fabric.Peer) *link {
	other, _ := slices.BinarySearch(f.ranks, p)
	return f.open(other)
}

func (f *Fabric) open(other int) *link {
	if link := f.links[f.ranks[other]]; link != nil {
		return link
	}
	theirs := &f.states[other]
	out, in := f.rings(other)
	link := new(link)
	link.Peer, link.localRank = f.ranks[other], other
	link.Out = ring.Writer(ring.Open(out, f.capacity, &theirs.wakeup))
	link.Out.Watched, link.Out.Bit = &theirs.watched[f.self/64], 1<<(f.self%64)
	link.In = ring.Reader(ring.Open(in, f.capacity, &theirs.wakeup))
	f.links[link.Peer] = link
	return link
}

// Reserve implements fabric.Fabric.
func (f *Fabric) Reserve(p fabric.Peer, n int) []byte {
	f.reserved = n
	return f.links[p].Out.Reserve(n)
}

// Commit implements fabric.Fabric.
func (f *Fabric) Commit(p fabric.Peer) {
	out := &f.links[p].Out
	if out.Commit(f.reserved); mem.Reclaims && f.reserved >= ring.StreamFrom {
		f.reclaimer.wrote(out, f.reserved)
		f.inbox.IdleWork = true
	}
}

// Wakeup implements fabric.Fabric.
func (f *Fabric) Wakeup() *futex.Event { return &f.own.wakeup }

// Abort implements fabric.Fabric.
func (f *Fabric) Abort(status int) {
	f.directory.aborted.CompareAndSwap(0, abortFlag|uint32(uint8(status)))
	for i := range f.states {
		f.states[i].alerts.Or(alertAbort)
		f.states[i].wakeup.Wake()
	}
}

// Join lets the fabric learn of lost peers. Shared memory shows no sign of a death, so others must report it.
func (f *Fabric) Join(c *control.Control) {
	f.member = c.Join(control.Transport{Drop: f.drop, Alert: func() { f.own.alerts.Or(alertControl) }})
}

func (f *Fabric) drop(p fabric.Peer, cause error) {
	if f.Reaches(p) {
		link := f.linkTo(p)
		link.loss = cause
		link.In.Stop()
	}
}

// Close implements fabric.Fabric. Frames stay in their rings for as long as the reader has them mapped.
func (f *Fabric) Close() error {
	if f.member != nil {
		f.member.Leave()
	}
	return f.close()
}
