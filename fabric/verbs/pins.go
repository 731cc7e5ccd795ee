//go:build cgo

package verbs

import (
	"fmt"
	"os"

	"dunlin/fabric"
	"dunlin/fabric/sys/mem"
	"dunlin/fabric/sys/memlock"
	"dunlin/fabric/verbs/ibv"
)

// The program's memory is registered for one transfer or one window, and never cached. So it may be freed
// or mapped anew at any other time without Dunlin's knowing, and a key dies with its purpose.

// pins is the program's memory that is registered.
type pins struct {
	limit     int // of memlock, in bytes
	allowance int // the most that may be pinned
	pinned    int
	exposed   int // of that
	chunks    int // that have been sent or read with no copy
	regions   map[*ibv.Region]struct{}

	reported, warned bool // of a shortage: this rank's, and anyone's
}

// These are variables for tests, whose ranks share a process and whose device pins no queues.
var memlockLimit, pinnedSoFar = memlock.Raise, memlock.Pinned

// planPins divides a memlock limit. Most adapters charge the queues of each connection to it, and a connection
// that cannot be made ends the job. So those come first, and the program's memory gets a quarter at most.
func (f *Fabric) planPins(perLink int) error {
	if f.allowance = f.limit / 4; f.limit == memlock.Unlimited {
		return nil
	}
	peers := len(f.links)
	if f.setup.HostServed {
		peers -= len(fabric.Neighbours(f.setup.Job))
	}
	need := pinnedSoFar() + (peers-1)*perLink // one queue pair is made already
	if need > f.limit && !f.setup.Required {  // the job may never use them all
		return fmt.Errorf("it needs %d KiB for connections to %d ranks, but this process %s", need>>10, peers, memlock.Describe(f.limit))
	}
	f.allowance = min(f.allowance, f.limit-need)
	return nil
}

func (p *pins) fits(bytes int) bool { return bytes <= p.allowance-p.pinned }

// pin returns nil if the memory must be copied instead. That is also the way for memory that is no
// good, so that the fault is reported as it is on any fabric.
func (f *Fabric) pin(memory []byte, access ibv.Access) *ibv.Region {
	if f.device.Fork == ibv.ForkCorrupts || f.setup.MustCopy {
		return nil
	}
	if !f.fits(len(memory)) {
		f.reportShortage()
		return nil
	}
	region, err := f.device.Register(memory, access)
	if err != nil {
		if ibv.OutOfMemory(err) && f.limit != memlock.Unlimited {
			f.reportShortage()
		}
		return nil
	}
	f.regions[region] = struct{}{}
	f.pinned += len(memory)
	return region
}

func (f *Fabric) unpin(region *ibv.Region) {
	delete(f.regions, region)
	f.pinned -= int(region.Length)
	f.check(region.Deregister())
}

// exposeWindow returns a key that holds the memory's address and the device's own key.
func (f *Fabric) exposeWindow(memory []byte) (key fabric.Key, release func()) {
	// A forked child would lack whatever else the first and last pages hold, for as long as the window lasts.
	if f.device.Fork == ibv.ForkHides && (mem.Addr(memory)|uintptr(len(memory)))%uintptr(os.Getpagesize()) != 0 {
		return key, nil
	}
	f.Thread.Lock()
	defer f.Thread.Unlock()
	region := f.pin(memory, ibv.LocalWrite|ibv.RemoteWrite|ibv.RemoteRead)
	if region == nil {
		return key, nil
	}
	f.exposed += len(memory)
	return fabric.Key{uint64(mem.Addr(memory)), uint64(region.RemoteKey)}, func() {
		f.Thread.Lock()
		defer f.Thread.Unlock()
		f.exposed -= len(memory)
		f.unpin(region)
	}
}

// reportShortage tells the lowest rank that has verbs, so that the whole job prints one warning.
func (f *Fabric) reportShortage() {
	if f.reported {
		return
	}
	f.reported = true
	if f.Go(func() {
		f.announce(f.lowestRank(), notice{Kind: noticeShortage, Value: int64(f.limit)})
		f.Thread.Lock()
		f.unannounced--
		f.Thread.Unlock()
		f.Wakeup().Wake()
	}) {
		f.unannounced++
	}
}

func (f *Fabric) warnOfShortage(l *notice) {
	if !f.warned {
		f.warned = true
		f.setup.Warn(fmt.Sprintf("verbs is copying large messages or windows' data, which is slower, because rank %d on %s %s",
			l.From, l.Contact.host(), memlock.Describe(int(l.Value))))
	}
}

// blameLimit adds the likely cause to an error from making a queue or a region.
func (f *Fabric) blameLimit(err error) error {
	if ibv.OutOfMemory(err) && f.limit != memlock.Unlimited {
		return fmt.Errorf("%w. This process %s", err, memlock.Describe(f.limit))
	}
	return err
}
