package shm

import (
	"fmt"
	"os"
	"sync/atomic"
	"unsafe"

	"golang.org/x/sys/unix"

	"dunlin/core/mem"
	"dunlin/fabric/futex"
	"dunlin/fabric/ring"
)

// MaxRanks is the most ranks that one host can run.
const MaxRanks = 2048

// The segment is one sparse file: a directory, then two rings for every pair of ranks.
// A rank maps all its pairs at the start, and then closes the file, so it does not matter what the
// program does with descriptors. A pair takes memory only when it is used.
type directory struct {
	joined   atomic.Uint32
	aborted  atomic.Uint32 // abortFlag | status
	_        [120]byte
	stations [MaxRanks]station
}

const abortFlag = 1 << 8

// A station is a rank's public face. Everything in it is read often and written rarely.
type station struct {
	bell    futex.Bell
	knocked atomic.Uint32 // set after a bit in knocks
	rank    int32
	_       [116]byte
	knocks  [MaxRanks / 64]atomic.Uint64 // by station: it has begun to send here
	cpus    unix.CPUSet
}

type segment struct {
	directory *directory
	stations  []station // those of the ranks on this host
	self      int       // index in stations
	capacity  int       // of each ring
	pairs     [][]byte  // by station
	mappings  [][]byte
}

func pages(n int) int { return (n + os.Getpagesize() - 1) &^ (os.Getpagesize() - 1) }

var directorySize = pages(int(unsafe.Sizeof(directory{})))

// joinSegment is collective over the job.
func joinSegment(job Job) (*segment, error) {
	file, stopSharing, err := share(job, directorySize)
	if err != nil {
		return nil, err
	}
	defer unix.Close(file)
	defer stopSharing()
	s := &segment{}
	memory, err := s.mapRange(file, 0, directorySize)
	if err != nil {
		return nil, err
	}
	s.directory = mem.At[directory](mem.Addr(memory))
	if s.self = int(s.directory.joined.Add(1)) - 1; s.self >= MaxRanks {
		return nil, fmt.Errorf("a host can run at most %d ranks", MaxRanks)
	}
	own := &s.directory.stations[s.self]
	own.rank = int32(job.Rank())
	_ = unix.SchedGetaffinity(0, &own.cpus) // an empty set only makes waiting more polite
	if err := job.Barrier(); err != nil {
		return nil, err
	}
	ranks := int(s.directory.joined.Load())
	s.stations = s.directory.stations[:ranks]
	s.capacity = ringCapacity(ranks)
	err = growFile(file, s.pairOffset(ranks, 0))
	s.pairs = make([][]byte, ranks)
	for other := 0; other < ranks && err == nil; other++ {
		s.pairs[other], err = s.mapRange(file, s.pairOffset(s.self, other), 2*s.ringSize())
	}
	return s, err
}

// ringCapacity keeps a rank's rings to a few MiB when it talks to every other. A ring is fastest
// when its lines have left the reader's own cache by the time that the writer comes round again.
func ringCapacity(ranks int) int {
	capacity := 512 << 10
	for capacity > 32<<10 && capacity*ranks > 8<<20 {
		capacity /= 2
	}
	return capacity
}

// maxFrame leaves room for several frames in flight, each a line of headers and whole lines of data.
func (s *segment) maxFrame() int { return min(s.capacity/8, 32<<10) + ring.Line - ring.Header }

func (s *segment) ringSize() int { return pages(ring.Size(s.capacity, s.maxFrame())) }

func (s *segment) pairOffset(a, b int) int {
	low, high := min(a, b), max(a, b)
	return directorySize + (high*(high+1)/2+low)*2*s.ringSize()
}

// rings returns the memory of the rings to and from another station, or this one.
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
		return nil, fmt.Errorf("cannot map %d KiB of shared memory: %w", size>>10, err)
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
