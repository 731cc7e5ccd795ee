//go:build cgo

package verbs

import (
	"os"

	"golang.org/x/sys/unix"

	"dunlin/fabric/sys/mem"
	"dunlin/fabric/verbs/ibv"
)

const (
	// bufferSize holds 8 KiB of data and the core's header, in whole cache lines.
	bufferSize   = 8<<10 + 128
	mostReceives = 512
)

// buffers is the memory that stays registered. All peers share it, and none can reach it with a key.
type buffers struct {
	mapping []byte
	region  *ibv.Region

	incoming, outgoing bufferArray
	mailIn, mailOut    bufferArray
}

// A bufferArray is buffers of one size.
type bufferArray struct {
	memory      []byte
	size, count int
}

// A slot is a buffer's place in its bufferArray.
type slot int32

const noSlot slot = -1

func (s *bufferArray) at(i slot) []byte { return s.memory[int(i)*s.size:][:s.size] }

func (s *bufferArray) slots() []slot {
	all := make([]slot, s.count)
	for i := range all {
		all[i] = slot(i)
	}
	return all
}

func (b *buffers) arrays() []*bufferArray {
	return []*bufferArray{&b.incoming, &b.outgoing, &b.mailIn, &b.mailOut}
}

// plan returns the bytes that go with so many receives.
func (b *buffers) plan(receives int) (bytes int) {
	b.incoming, b.outgoing = bufferArray{size: bufferSize, count: receives}, bufferArray{size: bufferSize, count: max(receives/2, 2)}
	b.mailIn, b.mailOut = bufferArray{size: datagramSize, count: max(receives/2, 16)}, bufferArray{size: datagramSize, count: max(receives/8, 8)}
	for _, s := range b.arrays() {
		bytes += s.size * s.count
	}
	return bytes
}

// mapBuffers takes at most half of a memlock limit, if that leaves any to work with.
func (f *Fabric) mapBuffers() (err error) {
	receives := min(mostReceives, int(f.device.MaxReceives), int(f.device.MaxQueued), int(f.device.MaxCompletions)/completionsPerReceive)
	if receives < 2 {
		return errNoSharedQueue
	}
	for f.plan(receives) > f.limit/2 && receives >= 4 {
		receives /= 2
	}
	if f.mapping, err = unix.Mmap(-1, 0, f.plan(receives), unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANON); err != nil {
		return os.NewSyscallError("mmap", err)
	}
	if err := unix.Madvise(f.mapping, unix.MADV_DONTFORK); err != nil {
		return os.NewSyscallError("madvise", err)
	}
	rest := f.mapping
	for _, s := range f.arrays() {
		s.memory, rest = rest[:s.size*s.count], rest[s.size*s.count:]
	}
	f.region, err = f.device.Register(f.mapping, ibv.LocalWrite)
	return err
}

// span describes memory in a region.
func span(memory []byte, region *ibv.Region) ibv.Span {
	return ibv.Span{Addr: mem.Addr(memory), Length: uint32(len(memory)), Key: region.LocalKey}
}

// pop takes the slot that was freed last, whose buffer is the likeliest to be in the cache.
func pop(free *[]slot) slot {
	last := len(*free) - 1
	s := (*free)[last]
	*free = (*free)[:last]
	return s
}
