package mem

import "math/bits"

const (
	smallestClass = 6        // 64 bytes
	largestClass  = 26       // 64 MiB; larger blocks are not kept
	poolLimit     = 96 << 20 // bytes kept for reuse
)

// A Pool recycles scratch blocks, so that steady traffic causes no garbage collection.
// Blocks are aligned for any C type. The zero Pool is ready; it is not safe for concurrent use.
type Pool struct {
	free [largestClass + 1][][]byte
	kept int
}

func classOf(n int) int { return max(smallestClass, bits.Len(uint(max(n, 1)-1))) }

// Footprint returns the memory that a block of n bytes takes.
func Footprint(n int) int {
	if class := classOf(n); class <= largestClass {
		return 1 << class
	}
	return n
}

// Get returns n bytes of undefined content.
func (p *Pool) Get(n int) []byte {
	class := classOf(n)
	if class > largestClass || len(p.free[class]) == 0 {
		return make([]byte, n, Footprint(n))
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
	}
}
