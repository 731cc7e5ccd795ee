package shm

import (
	"fmt"
	"os"
	"slices"
	"sync/atomic"
	"unsafe"

	"golang.org/x/sys/unix"

	"dunlin/fabric"
	"dunlin/fabric/ring"
	"dunlin/fabric/sys/futex"
	"dunlin/fabric/sys/limit"
	"dunlin/fabric/sys/mem"
)

// MaxRanks is the most ranks that one host can run.
const MaxRanks = 2048

// The segment is one sparse file: a directory, a rankState for each rank of the host, then two rings
// for every pair of them. A rank maps all its pairs at the start, and then closes the file, so it does
// not matter what the program does with descriptors. A pair takes memory only when it is used.
type directory struct {
	aborted atomic.Uint32 // abortFlag | status
	_       [124]byte
}

const abortFlag = 1 << 8

// The bits of a rankState's alerts.
const (
	alertAbort   = 1 << iota // the directory has the status
	alertControl             // package control has something to deliver
	alertHelp                // helpWanted has a bit set
)

// A rankState is what a rank shows to the others of its host, which know it by its local rank: its place among them.
// Everything in it is read often and written rarely.
type rankState struct {
	wakeup  futex.Event
	present atomic.Uint32 // it has mapped the segment
	alerts  atomic.Uint32 // what its next Poll must look at, besides the rings
	_       uint32
	watched [MaxRanks / 64]atomic.Uint64 // by local rank: its ring to here is in use (poll.go)
	_       [112]byte
	cpus    unix.CPUSet

	identified atomic.Bool
	identity
	_          [128]byte
	half       half         // of the copy that it is making
	pulled     atomic.Int64 // bytes that peers have copied from it
	_          [128]byte
	helpWanted [MaxRanks / 64]atomic.Uint64 // by local rank: it has half of a copy on offer to this one
	_          [128]byte
}

type segment struct {
	ranks     []fabric.Peer // those placed on this host, by local rank
	self      int           // index in ranks
	capacity  int           // of each ring; 0 if there are none
	directory *directory
	states    []rankState
	pairs     [][]byte // by local rank
	mappings  [][]byte
}

func pages(n int) int { return (n + os.Getpagesize() - 1) &^ (os.Getpagesize() - 1) }

func (s *segment) directorySize() int {
	return pages(int(unsafe.Sizeof(directory{})) + len(s.ranks)*int(unsafe.Sizeof(rankState{})))
}

// joinSegment is collective over the job. The first error is the launcher's, which is fatal. The
// second says why this rank alone has no segment.
func joinSegment(job fabric.Job, rings bool) (s *segment, fatal, absent error) {
	s = &segment{ranks: fabric.Neighbours(job)}
	s.self = slices.Index(s.ranks, fabric.Peer(job.Rank()))
	if len(s.ranks) > MaxRanks {
		return nil, fmt.Errorf("a host can run at most %d ranks", MaxRanks), nil
	}
	if rings {
		s.capacity = ringCapacity(len(s.ranks))
	}
	size := s.pairOffset(len(s.ranks), 0)
	address, err := agreeOnAddress(job, s.ranks, size)
	if err != nil {
		return nil, err, nil
	}
	file, stopSharing, absent := share(address, len(s.ranks), size)
	if absent == nil {
		defer unix.Close(file)
		defer stopSharing()
		absent = s.attach(file)
	}
	if fatal = job.Barrier(); fatal != nil || absent != nil {
		_ = s.close() // the first error says more
		return nil, fatal, absent
	}
	return s, nil, nil
}

func (s *segment) attach(file int) error {
	memory, err := s.mapRange(file, 0, s.directorySize())
	if err != nil {
		return err
	}
	s.directory = mem.At[directory](mem.Addr(memory))
	s.states = mem.Slice[rankState](mem.Addr(memory)+unsafe.Sizeof(directory{}), len(s.ranks))
	s.pairs = make([][]byte, len(s.ranks))
	for other := 0; other < len(s.ranks) && s.capacity > 0; other++ {
		if s.pairs[other], err = s.mapRange(file, s.pairOffset(s.self, other), 2*s.ringSize()); err != nil {
			return err
		}
	}
	own := &s.states[s.self]
	_ = unix.SchedGetaffinity(0, &own.cpus) // an empty set only makes waiting more polite
	own.present.Store(1)
	return nil
}

// ringCapacity keeps a rank's rings to a few MiB when it talks to every other. On AMD's processors a ring is
// fastest when its lines have left both cores' own caches by the time that the writer comes round again.
// On Intel's it is fastest when they have not.
func ringCapacity(ranks int) int {
	capacity := 2 << 20
	if mem.OnIntel {
		capacity = 256 << 10
	}
	for capacity > 32<<10 && capacity*ranks > 8<<20 {
		capacity /= 2
	}
	return capacity
}

// maxFrame leaves room for several frames in flight, each a line of headers and whole lines of data.
func (s *segment) maxFrame() int { return min(s.capacity/8, 32<<10) + ring.Line - ring.Header }

func (s *segment) ringSize() int {
	if s.capacity == 0 {
		return 0
	}
	return pages(ring.Size(s.capacity, s.maxFrame()))
}

func (s *segment) pairOffset(a, b int) int {
	low, high := min(a, b), max(a, b)
	return s.directorySize() + (high*(high+1)/2+low)*2*s.ringSize()
}

// rings returns the memory of the rings to and from another local rank, or this one.
func (s *segment) rings(other int) (out, in []byte) {
	memory := s.pairs[other]
	first, second := memory[:s.ringSize()], memory[s.ringSize():]
	switch {
	case other == s.self:
		return first, first
	case other < s.self:
		return second, first
	}
	return first, second
}

func (s *segment) mapRange(file, offset, size int) ([]byte, error) {
	memory, err := unix.Mmap(file, int64(offset), size, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_SHARED)
	if err != nil {
		return nil, fmt.Errorf("cannot map %d KiB of shared memory: %w%s", size>>10, err, limit.OnMemory())
	}
	s.mappings = append(s.mappings, memory)
	return memory, nil
}

func (s *segment) close() error {
	for _, memory := range s.mappings {
		if err := unix.Munmap(memory); err != nil {
			return os.NewSyscallError("munmap", err)
		}
	}
	return nil
}
