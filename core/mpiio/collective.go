package mpiio

import (
	"cmp"
	"slices"

	"dunlin/core/coll"
	"dunlin/core/comm"
	"dunlin/core/datatype"
	"dunlin/core/group"
	"dunlin/core/sched"
	"dunlin/fabric/sys/fpmode"
)

// An accessInfo is what a rank tells the others at the start of a collective access.
type accessInfo struct {
	low, high, bytes, runs int64
	failed                 bool
	independent            bool // the rank cannot leave its data to others
	plan                   plan
}

// A plan is the hints that matter to a collective access. Rank 0's holds for all.
type plan struct {
	choice                            choice
	aggregators, bufferSize, boundary int64
}

const (
	// longRun is the mean length from which, on one host, a system call for each run costs less than gathering them.
	longRun = 32 << 10
	// leastBoundary keeps small accesses from being spread over many aggregators.
	leastBoundary = 64 << 10
)

func (a *Access) info() accessInfo {
	h := &a.file.hints
	own := accessInfo{
		low: a.summary.Low, high: a.summary.High, bytes: a.region.Size(), runs: a.summary.Runs, failed: a.err != nil,
		independent: a.atomic || !a.file.sameFile || a.summary.Order != datatype.Ascending,
		plan:        plan{h.collectiveRead, h.aggregators, h.buffer(), cmp.Or(h.stripeSize, max(h.blockSize, leastBoundary))},
	}
	if a.is(Write) {
		own.plan.choice = h.collectiveWrite
	}
	return own
}

// beginCollective begins a collective access. All ranks see each other's accessInfo, and so take the same way.
func (a *Access) beginCollective() {
	infos := make([]accessInfo, a.file.Comm.Size())
	a.exchange(func(t sched.Team) {
		own := comm.Data(t.Schedule, []accessInfo{a.info()})
		coll.Allgather(t, own, comm.Data(t.Schedule, infos).Slice(0, own.Count))
	}, func() {
		plan, layout := infos[0].plan, a.file.Comm.Layout()
		failed := slices.ContainsFunc(infos, func(c accessInfo) bool { return c.failed })
		busy := slices.DeleteFunc(infos, func(c accessInfo) bool { return c.bytes == 0 })
		slices.SortFunc(busy, func(c, d accessInfo) int { return cmp.Compare(c.low, d.low) })
		switch {
		case failed:
			a.endCollective()
		case plan.gathers(busy, layout != nil):
			high := slices.MaxFunc(busy, func(c, d accessInfo) int { return cmp.Compare(c.high, d.high) }).high
			newTwoPhase(a, aggregators(layout, a.file.Comm.Size(), int(plan.aggregators)), plan.window(high-busy[0].low)).round(busy[0].low)
		default:
			a.independently(a.endCollective)
		}
	})
}

// gathers reports whether the ranks should go through aggregators. The infos are those with data, by offset.
func (p plan) gathers(infos []accessInfo, networked bool) bool {
	fpmode.Default()
	var bytes, runs float64 // as integers, their sums could wrap
	var reached int64
	interleaved := false
	for _, c := range infos {
		if c.independent {
			return false
		}
		interleaved = interleaved || c.low < reached
		bytes, runs, reached = bytes+float64(c.bytes), runs+float64(c.runs), max(reached, c.high)
	}
	if p.choice != automatic {
		return p.choice == enable && bytes > 0
	}
	// Hosts that write within one stripe take its lock from each other, however long their runs are.
	return interleaved && (bytes/runs < longRun || networked && bytes/runs < float64(p.boundary))
}

// window returns how much of the file an aggregator takes in a round: an even share, in whole stripes, that fits its buffer.
func (p plan) window(span int64) int64 {
	if p.bufferSize < p.boundary {
		return p.bufferSize
	}
	return min(((span-1)/p.aggregators/p.boundary+1)*p.boundary, p.bufferSize/p.boundary*p.boundary)
}

// aggregators picks n ranks, and a second on any host only when each has one.
func aggregators(layout *group.Layout, size, n int) []int {
	ranks := make([]int, 0, n)
	for place := 0; len(ranks) < n; place++ {
		if layout == nil {
			ranks = append(ranks, place*size/n)
			continue
		}
		for host := 0; host < layout.Hosts() && len(ranks) < n; host++ {
			if place < layout.Size(host) {
				ranks = append(ranks, layout.Rank(host, place))
			}
		}
	}
	return ranks
}

// endCollective ends a collective access. After a failure nobody can tell whose data was moved, so none counts.
func (a *Access) endCollective() {
	var v agreement
	a.exchange(func(t sched.Team) { v.schedule(t, a.err, 0) }, func() {
		if a.err = cmp.Or(a.err, v.err); a.err != nil {
			a.moved = 0
		}
		a.conclude()
	})
}
