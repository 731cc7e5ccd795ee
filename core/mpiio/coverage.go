package mpiio

import (
	"math"
	"math/bits"
	"slices"
)

// A coverage has a bit for each byte of a window. Counting the bytes would not do: where two ranks
// overlap, the sum could hide a hole.
type coverage []uint64

// reset leaves at least one clear bit at the end.
func (c *coverage) reset(size int64) {
	words := int(size/64 + 1)
	*c = slices.Grow((*c)[:0], words)[:words]
	clear(*c)
}

func (c coverage) add(from, n uint64) {
	end := from + n
	head, tail := uint64(math.MaxUint64)<<(from%64), uint64(1)<<(end%64)-1
	word, last := from/64, end/64
	if word == last {
		c[word] |= head & tail
		return
	}
	c[word] |= head
	for word++; word < last; word++ {
		c[word] = math.MaxUint64
	}
	c[last] |= tail
}

// next returns the first bit from the given one on that is set once XORed with flip, or -1.
func (c coverage) next(from int64, flip uint64) int64 {
	for word, mask := from/64, uint64(math.MaxUint64)<<(from%64); word < int64(len(c)); word, mask = word+1, math.MaxUint64 {
		if found := (c[word] ^ flip) & mask; found != 0 {
			return word*64 + int64(bits.TrailingZeros64(found))
		}
	}
	return -1
}

func (c coverage) runs(yield func(from, to int64) bool) {
	for from := c.next(0, 0); from >= 0; {
		to := c.next(from, math.MaxUint64)
		if !yield(from, to) {
			return
		}
		from = c.next(to, 0)
	}
}
