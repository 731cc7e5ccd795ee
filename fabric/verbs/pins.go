//go:build cgo

package verbs

import (
	"fmt"
	"math"
	"os"

	"golang.org/x/sys/unix"

	"dunlin/core/mem"
	"dunlin/fabric/verbs/ibv"
)

// The program's memory is registered for one transfer or one window, and never cached. So it may be freed
// or mapped anew at any other time without Dunlin's knowing, and a key dies with its purpose.

const (
	// pinFrom is the least data for which registering beats copying.
	pinFrom   = 128 << 10
	unlimited = math.MaxInt
)

// pins is the program's memory that is registered.
type pins struct {
	limit   int // of memlock, in bytes
	pinned  int
	exposed int // of that
	chunks  int // that have been sent or read with no copy
	regions map[*ibv.Region]struct{}

	reported, warned bool // of a shortage: this rank's, and anyone's
}

// memlockLimit is a variable for tests, whose ranks share a process.
var memlockLimit = func() int {
	var limit unix.Rlimit
	if unix.Getrlimit(unix.RLIMIT_MEMLOCK, &limit) != nil || limit.Cur >= unlimited || exempt() {
		return unlimited
	}
	return int(limit.Cur)
}

// exempt reports whether the process has CAP_IPC_LOCK, which counts only in the first user namespace.
func exempt() bool {
	const firstUserNamespace = 0xEFFFFFFD
	var namespace unix.Stat_t
	var sets [2]unix.CapUserData
	return unix.Capget(&unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}, &sets[0]) == nil &&
		sets[0].Effective&(1<<unix.CAP_IPC_LOCK) != 0 &&
		(unix.Stat("/proc/self/ns/user", &namespace) != nil || namespace.Ino == firstUserNamespace)
}

// fits leaves a quarter of the limit for the queues of connections to come, which adapters pin too.
func (p *pins) fits(bytes int) bool { return bytes <= p.limit/4-p.pinned }

// pin returns nil if the memory must be copied instead. That is also the way for memory that is no
// good, so that the fault is reported as it is on any fabric.
func (f *Fabric) pin(memory []byte, access ibv.Access) *ibv.Region {
	if f.device.Fork == ibv.ForkCorrupts {
		return nil
	}
	if !f.fits(len(memory)) {
		f.reportShortage()
		return nil
	}
	region, err := f.device.Register(memory, access)
	if err != nil {
		if ibv.OutOfMemory(err) && f.limit != unlimited {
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

// Expose implements fabric.Remote.
func (f *Fabric) Expose(memory []byte) (key uint32, hide func()) {
	// A forked child would lack whatever else the first and last pages hold, for as long as the window lasts.
	if f.device.Fork == ibv.ForkHides && (mem.Addr(memory)|uintptr(len(memory)))%uintptr(os.Getpagesize()) != 0 {
		return 0, nil
	}
	f.thread.Lock()
	defer f.thread.Unlock()
	region := f.pin(memory, ibv.LocalWrite|ibv.RemoteWrite|ibv.RemoteRead)
	if region == nil {
		return 0, nil
	}
	f.exposed += len(memory)
	return region.RemoteKey, func() {
		f.thread.Lock()
		defer f.thread.Unlock()
		f.exposed -= len(memory)
		f.unpin(region)
	}
}

// reportShortage tells the lowest rank that has verbs, so that the whole job prints one warning.
func (f *Fabric) reportShortage() {
	if !f.reported {
		f.reported = true
		f.announce(letter{Kind: letterShortage, Value: int64(f.limit)}, f.lowestRank)
	}
}

func (f *Fabric) warnOfShortage(l *letter) {
	if !f.warned {
		f.warned = true
		f.setup.Warn(fmt.Sprintf("verbs is copying large messages or windows' data, which is slower, because rank %d on %s %s",
			l.From, l.Card.host(), describeLimit(l.Value)))
	}
}

func describeLimit(bytes int64) string {
	return fmt.Sprintf("may lock only %d KiB of memory (ulimit -l): set memlock to unlimited on every host", bytes>>10)
}

// blameLimit adds the likely cause to an error from making a queue or a region.
func (f *Fabric) blameLimit(err error) error {
	if ibv.OutOfMemory(err) && f.limit != unlimited {
		return fmt.Errorf("%w. This process %s", err, describeLimit(int64(f.limit)))
	}
	return err
}
