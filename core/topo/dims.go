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
	var s search
	factors := s.balance(uint32(rest), free)
	for i := range dims {
		if dims[i] != 0 {
			continue
		}
		if dims[i] = 1; len(factors) > 0 {
			dims[i], factors = int(factors[0]), factors[1:]
		}
	}
	return nil
}

// A search tries factorisations in lexicographic order, and drops those that cannot beat the best.
type search struct {
	primes        [mostPrimes]uint32 // smallest first, with repeats
	trial, best   [mostPrimes]uint32
	count, spread int // of best
	found         int // primes
}

// mostPrimes is enough for the factors of any int32.
const mostPrimes = 31

// balance returns count factors whose product is n, largest first, but for any that are 1.
func (s *search) balance(n uint32, count int) []uint32 {
	if count == 1 {
		s.best[0] = n
		return s.best[:1]
	}
	primes := s.factorize(n)
	if count >= len(primes) {
		slices.Reverse(primes)
		return primes
	}
	s.count, s.spread = count, math.MaxInt32
	s.choose(divisors(make([]uint32, 0, 64), primes), 0, n, n)
	return s.best[:count]
}

func (s *search) factorize(n uint32) []uint32 {
	primes := s.primes[:0]
	for ; n%2 == 0; n /= 2 {
		primes = append(primes, 2)
	}
	for p := uint32(3); p*p <= n; p += 2 {
		for ; n%p == 0; n /= p {
			primes = append(primes, p)
		}
	}
	if n > 1 {
		primes = append(primes, n)
	}
	s.found = len(primes)
	return primes
}

// divisors appends those of the primes' product, in order.
func divisors(all, primes []uint32) []uint32 {
	all = append(all, 1)
	from := 0 // a repeated prime multiplies only what it has just made
	for i, p := range primes {
		if i > 0 && p != primes[i-1] {
			from = 0
		}
		end := len(all)
		for _, d := range all[from:] {
			all = append(all, d*p)
		}
		from = end
	}
	slices.Sort(all)
	return all
}

// choose fills trial from position i on with factors of rest that are at most limit.
func (s *search) choose(divisors []uint32, i int, rest, limit uint32) {
	after := s.count - i - 1
	if after == 0 {
		s.trial[i] = rest
		spread := int(s.trial[0]) - int(rest)
		if rest <= limit && (spread < s.spread || spread == s.spread && tailIsLarger(s.trial[:s.count], s.best[:s.count])) {
			s.best, s.spread = s.trial, spread
		}
		return
	}
	largest := s.found - 1
	for largest > 0 && rest%s.primes[largest] != 0 {
		largest--
	}
	for _, factor := range divisors {
		// This factor is the largest of those left.
		if rest > 1 && factor < s.primes[largest] || !exceeds(int(factor), after+1, rest-1) {
			continue
		}
		s.trial[i] = factor
		// The last factor is at most the geometric mean of those still to come.
		if factor > limit || exceeds(int(s.trial[0])-s.spread, after, rest/factor) {
			return
		}
		if rest%factor == 0 {
			s.choose(divisors, i+1, rest/factor, factor)
		}
	}
}

// exceeds reports whether base is positive and its kth power is more than n.
func exceeds(base, k int, n uint32) bool {
	power := 1
	for ; k > 0 && base > 0 && power <= int(n); k-- {
		power *= base
	}
	return base > 0 && power > int(n)
}

// tailIsLarger compares two factorisations from their smallest factors up.
func tailIsLarger(a, b []uint32) bool {
	for i := range slices.Backward(a) {
		if a[i] != b[i] {
			return a[i] > b[i]
		}
	}
	return false
}
