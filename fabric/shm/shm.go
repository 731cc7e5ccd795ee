// Package shm is the fabric between the ranks of one host: a ring each way for every pair that talks.
package shm

import (
	"errors"
	"fmt"
	"os"
	"slices"

	"golang.org/x/sys/unix"

	"dunlin/core/mem"
	"dunlin/fabric"
	"dunlin/fabric/futex"
	"dunlin/fabric/ring"
)

// A Link is this rank's ends of the rings that it shares with one peer. It lives outside Go's heap.
type Link struct {
	Out  ring.Writer
	In   ring.Reader
	peer fabric.Peer
	watch
	copying permission
	proof   uint64 // as read from the peer
}

// Fabric implements fabric.Fabric and fabric.Copier.
type Fabric struct {
	*segment
	own      *station
	reached  []bool  // by peer
	links    []*Link // by peer; nil until used
	reserved int     // length of the frame being built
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
	f := &Fabric{segment: s, own: &s.stations[s.self], reached: make([]bool, job.Size()), links: make([]*Link, job.Size())}
	f.known = make([]uint64, (len(s.ranks)+63)/64)
	for i, rank := range s.ranks {
		f.reached[rank] = s.stations[i].present.Load() != 0
	}
	return f, nil
}

// Usable returns why this process can have no shared memory, or nil.
func Usable() error {
	file, err := createFile(os.Getpagesize())
	if err != nil {
		return err
	}
	return unix.Close(file)
}

// Name implements fabric.Carrier.
func (f *Fabric) Name() string { return "shm" }

// Traffic implements fabric.Carrier. The rings' positions count the lane's frames too.
func (f *Fabric) Traffic() (bytes int64, peers int) {
	for _, link := range f.links {
		if link != nil && link.peer != f.ranks[f.self] && link.Out.Position > 0 {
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
	rivals := 0
	for i := range f.stations {
		theirs, overlap := &f.stations[i].cpus, false
		for word := range theirs {
			overlap = overlap || theirs[word]&f.own.cpus[word] != 0
		}
		if overlap {
			rivals++
			for word := range theirs {
				cpus[word] |= theirs[word]
			}
		}
	}
	return rivals == 0 || rivals > cpus.Count()
}

// Link returns the rings of a connected peer, for the express lane.
func (f *Fabric) Link(p fabric.Peer) *Link { return f.links[p] }

// Far reports whether a peer has a ring from this rank that is best written with streaming stores.
func (f *Fabric) Far(p fabric.Peer) bool { return f.Reaches(p) && f.links[p].Out.Far() }

// Connect implements fabric.Fabric.
func (f *Fabric) Connect(p fabric.Peer) error {
	if !f.Reaches(p) {
		return fmt.Errorf("rank %d does not share memory with this one", p)
	}
	other, _ := slices.BinarySearch(f.ranks, p)
	f.open(other)
	return nil
}

func (f *Fabric) open(other int) *Link {
	if link := f.links[f.ranks[other]]; link != nil {
		return link
	}
	theirs := &f.stations[other]
	out, in := f.rings(other)
	link := mem.Static[Link]()
	link.peer, link.station = f.ranks[other], other
	link.Out = ring.Writer(ring.Open(out, f.capacity, &theirs.bell))
	link.Out.Watched, link.Out.Bit = mem.StaticAddr(&theirs.watched[f.self/64]), 1<<(f.self%64)
	link.In = ring.Reader(ring.Open(in, f.capacity, &theirs.bell))
	f.links[link.peer] = link
	return link
}

// MaxFrame implements fabric.Fabric.
func (f *Fabric) MaxFrame() int { return f.maxFrame() }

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
	}
}

// Bell implements fabric.Fabric.
func (f *Fabric) Bell() *futex.Bell { return &f.own.bell }

// Abort implements fabric.Fabric.
func (f *Fabric) Abort(status int) {
	f.directory.aborted.CompareAndSwap(0, abortFlag|uint32(uint8(status)))
	for i := range f.stations {
		f.stations[i].bell.Ring()
	}
}

// Close implements fabric.Fabric.
func (f *Fabric) Close() error { return f.close() }
