package main

import (
	"fmt"
	"math/bits"
	"slices"
)

const (
	unaligned    = "-unaligned" // after a kernel's name
	sweepTarget  = 1.05
	largestSweep = 64 * miB
	// Larger sizes take most of the time, so each of them gets one placement of its buffers and not both.
	largestThorough = miB
)

var plainSweep = scene{name: "sweep, plain", ranks: 2}

func sweepCases() []benchCase {
	return slices.Concat(
		sweepOf(plainSweep, "bytes"),
		sweepOf(scene{name: "sweep, any source", ranks: 2}, "anysource"),
		sweepOf(scene{name: "sweep, thread multiple", ranks: 2, threads: true}, "bytes"),
		sweepOf(scene{name: "sweep, duplicate", ranks: 2}, "duplicate"))
}

func sweepOf(s scene, kernel string) (cases []benchCase) {
	for _, size := range sweepSizes() {
		if size <= largestThorough || size%2 == 0 {
			cases = append(cases, benchCase{s, formatSize(size), kernel, size, sweepTarget})
		}
		if size > 0 && size <= largestThorough || size%2 == 1 {
			cases = append(cases, benchCase{s, formatSize(size) + ", unaligned", kernel + unaligned, size, sweepTarget})
		}
	}
	return cases
}

// sweepSizes has both sides of each of Dunlin's changes of protocol. All are at powers of two but the
// first, which is what fits in a cache line with its header.
func sweepSizes() []int {
	sizes := []int{40, 41, 3 * kiB, 6 * kiB, 12 * kiB, 24 * kiB, 48 * kiB, 96 * kiB}
	for _, size := range powersOfTwo(1, largestSweep) {
		sizes = append(sizes, size-1, size)
		if size <= 4*miB {
			sizes = append(sizes, size+1)
		}
	}
	slices.Sort(sizes)
	return slices.Compact(sizes)
}

func powersOfTwo(from, to int) (powers []int) {
	for ; from <= to; from *= 2 {
		powers = append(powers, from)
	}
	return powers
}

func formatSize(size int) string {
	switch {
	case size >= miB && size%miB == 0:
		return fmt.Sprint(size/miB, " MiB")
	case size >= kiB && size%kiB == 0:
		return fmt.Sprint(size/kiB, " KiB")
	case size > kiB && bits.OnesCount(uint(size-1)) == 1:
		return formatSize(size-1) + " + 1"
	case size > kiB && bits.OnesCount(uint(size+1)) == 1:
		return formatSize(size+1) + " - 1"
	}
	return fmt.Sprint(size, " B")
}
