package topo

import (
	"math"
	"slices"

	"dunlin/core/errs"
	"dunlin/core/std"
)

// DimsCreate replaces the zeros in dims so that the grid has nnodes ranks. The new extents never
// increase, and the first and last differ as little as they can. Among equals it takes the largest
// last extents, as MPICH does, so that programs keep their decomposition.
func DimsCreate(nnodes int, dims []int) error {
	if nnodes <= 0 {
		return errs.Arg(std.ERR_DIMS, "nnodes", "a grid has at least one node")
	}
	rest, free := nnodes, 0
	for i, extent := range dims {
		switch {
		case extent < 0:
			return errs.Arg(std.ERR_DIMS, "dims", "dims[%d] is %d, and must not be negative", i, extent)
		case extent == 0:
			free++
		case rest%extent != 0:
			return errs.Arg(std.ERR_DIMS, "dims", "the given extents in %v do not divide %d nodes", dims, nnodes)
		default:
			rest /= extent
		}
	}
	if free == 0 && rest > 1 {
		return errs.Arg(std.ERR_DIMS, "dims", "the grid %v has %d nodes, not %d, and no extent is left to choose", dims, nnodes/rest, nnodes)
	}
	factors := balance(rest, free)
	for i := range dims {
		if dims[i] == 0 {
			dims[i], factors = factors[0], factors[1:]
		}
	}
	return nil
}

// balance returns count factors whose product is n.
func balance(n, count int) []int {
	primes := primeFactors(n)
	if count >= len(primes) {
		return append(primes, slices.Repeat([]int{1}, count-len(primes))...)
	}
	s := search{primes: primes, divisors: divisors(n), trial: make([]int, count), spread: math.MaxInt}
	s.choose(0, n, n)
	return s.best
}

// primeFactors returns them largest first, with repeats.
func primeFactors(n int) []int {
	var primes []int
	for p := 2; p*p <= n; p++ {
		for ; n%p == 0; n /= p {
			primes = append(primes, p)
		}
	}
	if n > 1 {
		primes = append(primes, n)
	}
	slices.Reverse(primes)
	return primes
}

func divisors(n int) []int {
	var all []int
	for d := 1; d*d <= n; d++ {
		if n%d == 0 {
			all = append(all, d, n/d)
		}
	}
	slices.Sort(all)
	return slices.Compact(all)
}

// A search tries factorisations in lexicographic order, and drops those that cannot beat the best.
type search struct {
	primes, divisors []int
	trial, best      []int
	spread           int // of best
}

// choose fills trial from position i on with factors of rest that are at most limit.
func (s *search) choose(i, rest, limit int) {
	after := len(s.trial) - i - 1
	if after == 0 {
		s.trial[i] = rest
		if spread := s.trial[0] - rest; rest <= limit && (spread < s.spread || spread == s.spread && tailIsLarger(s.trial, s.best)) {
			s.best, s.spread = append(s.best[:0], s.trial...), spread
		}
		return
	}
	least := root(rest, after+1)
	if largest := slices.IndexFunc(s.primes, func(p int) bool { return rest%p == 0 }); largest >= 0 {
		least = max(least, s.primes[largest])
	}
	first, _ := slices.BinarySearch(s.divisors, least)
	for _, factor := range s.divisors[first:] {
		s.trial[i] = factor
		// The last factor is at most the geometric mean of those still to come.
		if factor > limit || s.trial[0]-root(rest/factor, after) > s.spread {
			return
		}
		if rest%factor == 0 {
			s.choose(i+1, rest/factor, factor)
		}
	}
}

// tailIsLarger compares two factorisations from their smallest factors up.
func tailIsLarger(a, b []int) bool {
	for i := range slices.Backward(a) {
		if a[i] != b[i] {
			return a[i] > b[i]
		}
	}
	return false
}

// root returns the k-th root of n, rounded down.
func root(n, k int) int {
	const roundingError = 1e-9
	return int(math.Pow(float64(n), 1/float64(k)) + roundingError)
}
