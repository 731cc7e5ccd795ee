package mem

import (
	"math/bits"

	"golang.org/x/sys/unix"
)

const (
	smallestClass = 6        // 64 bytes
	largestClass  = 26       // 64 MiB; larger blocks are not kept
	mappedFrom    = 1 << 20  // such blocks are outside Go's heap, so that they can be given back at once
	poolLimit     = 96 << 20 // bytes kept for reuse
)

// A Pool recycles scratch blocks, so that steady traffic causes no garbage collection.
// Blocks are aligned for any C type. The zero Pool is ready; it is not safe for concurrent use.
type Pool struct {
	free [largestClass + 1][][]byte
	kept int
}

func classOf(n int) int { return max(smallestClass, bits.Len(uint(max(n, 1)-1))) }

// footprint returns the memory that a block of n bytes takes.
func footprint(n int) int {
	if class := classOf(n); class <= largestClass {
		return 1 << class
	}
	return n
}

// TryGet is Get for a size that the program has chosen, which may be absurd or have overflowed.
func (p *Pool) TryGet(n int) ([]byte, error) {
	switch class := classOf(n); {
	case n < 0:
		return nil, Exhausted(n)
	case footprint(n) < mappedFrom, class <= largestClass && len(p.free[class]) > 0:
		return p.Get(n), nil
	}
	block, err := tryMap(footprint(n))
	if err != nil {
		return nil, err
	}
	return block[:n], nil
}

// Get returns n bytes of undefined content. If there are none, it panics with Exhausted.
func (p *Pool) Get(n int) []byte {
	class := classOf(n)
	if class > largestClass || len(p.free[class]) == 0 {
		return allocate(footprint(n))[:n]
	}
	last := len(p.free[class]) - 1
	block := p.free[class][last]
	p.free[class][last] = nil
	p.free[class] = p.free[class][:last]
	p.kept -= cap(block)
	return block[:n]
}

// Put takes back a block from Get.
func (p *Pool) Put(block []byte) {
	if class := classOf(cap(block)); class <= largestClass && p.kept+cap(block) <= poolLimit {
		p.free[class] = append(p.free[class], block)
		p.kept += cap(block)
	} else if cap(block) >= mappedFrom {
		_ = unix.Munmap(block[:cap(block)]) // it cannot fail for a block from allocate
	}
}

func allocate(size int) []byte {
	if size < mappedFrom {
		return make([]byte, size)
	}
	return mapPrivate(size)
}

func mapPrivate(size int) []byte {
	block, err := tryMap(size)
	if err != nil {
		panic(err)
	}
	return block
}
