package rma

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"

	"dunlin/core/group"
	"dunlin/core/std"
)

// model applies a call to plain memory, and returns what it fetches.
func (c call) model(cells []int64) (fetched []int64) {
	for i := range c.count {
		cell := &cells[c.cell+i]
		if c.strided {
			cell = &cells[c.cell+2*i]
		}
		if c.fetch {
			fetched = append(fetched, *cell)
		}
		switch {
		case c.origin == nil, c.compare != nil && c.compare[0] != *cell:
		case c.op == std.SUM:
			*cell += c.origin[i]
		case c.op == std.BXOR:
			*cell ^= c.origin[i]
		case c.op == std.MAX:
			*cell = max(*cell, c.origin[i])
		default:
			*cell = c.origin[i]
		}
	}
	return fetched
}

// A chooser returns a number below n.
type chooser func(n int) int

// A span is cells of a window.
type span struct{ first, length int }

// call returns an access within a span of memory. An atomic one has an operation.
func (choose chooser) call(memory []int64, within span, atomic bool) call {
	c := call{count: 1 + choose(within.length), general: choose(3) == 0}
	if choose(2) == 0 {
		c.count = within.length - choose(2)
	}
	reach := c.count
	if c.strided = choose(3) == 0; c.strided {
		c.count = (c.count + 1) / 2
	}
	c.cell = within.first + choose(within.length-reach+1)
	c.origin = filled(c.count, int64(choose(1<<30)))
	for i := range c.origin {
		c.origin[i] += int64(i)
	}
	c.fetch = choose(2) == 0
	if atomic {
		c.op = []int{std.SUM, std.BXOR, std.MAX, std.REPLACE, std.NO_OP, 0}[choose(6)]
	}
	switch {
	case atomic && c.op == 0:
		c.op, c.count, c.strided, c.fetch = std.REPLACE, 1, false, true
		c.origin, c.compare = c.origin[:1], []int64{memory[c.cell] + int64(choose(2))}
	case c.op == std.NO_OP, c.op == 0 && c.fetch:
		c.origin, c.fetch = nil, true
	}
	return c
}

// A program is a correct MPI program with only one possible outcome. Each window is cut into slots. In one
// epoch, a slot has one put or get, or one origin's accumulates, or everybody's sums, or its owner's loads and stores.
// No barrier separates two epochs unless MPI requires one.
type program []programEpoch

type programEpoch struct {
	kind          epochKind
	steps         [][]step  // by origin
	local         [][]step  // by owner
	before, after [][]int64 // each rank's memory
}

type step struct {
	call
	want    []int64
	request bool
}

type epochKind int

const (
	byFence epochKind = iota
	byPost
	byLock
	byLockAll
	epochKinds
)

var slots, programCells = func() (slots []span, cells int) {
	for _, length := range []int{2, 2, 3, 8, 8, 40, 2*separateCells + 2, 2*piecesCells + 2} {
		slots, cells = append(slots, span{cells, length}), cells+length
	}
	return slots, cells
}()

func newProgram(size, epochs int, seed uint64) (p program) {
	choose := chooser(rand.New(rand.NewPCG(seed, 1)).IntN)
	memory := slices.Repeat([][]int64{make([]int64, programCells)}, size)
	kind := byFence
	for range epochs {
		if choose(2) == 0 {
			kind = epochKind(choose(int(epochKinds)))
		}
		e := programEpoch{kind: kind, steps: make([][]step, size), local: make([][]step, size), before: memory}
		for target := range size {
			e.after = append(e.after, slices.Clone(memory[target]))
			for _, slot := range slots {
				if slot.length < separateCells || choose(size) == 0 {
					e.use(choose, target, slot)
				}
			}
		}
		p, memory = append(p, e), e.after
	}
	return p
}

func (e *programEpoch) use(choose chooser, target int, slot span) {
	memory, origin := e.after[target], choose(len(e.steps))
	add := func(steps *[]step, c call) {
		c.target = target
		*steps = append(*steps, step{c, c.model(memory), e.kind >= byLock && c.compare == nil && choose(4) == 0})
	}
	switch choose(6) {
	case 0, 1:
		add(&e.steps[origin], choose.call(memory, slot, false))
	case 2, 3:
		for range 1 + choose(3) {
			add(&e.steps[origin], choose.call(memory, slot, true))
		}
	case 4:
		for origin := range e.steps {
			if c := choose.call(memory, slot, false); c.origin != nil {
				c.op = std.SUM
				add(&e.steps[origin], c)
			}
		}
	default:
		add(&e.local[target], choose.call(memory, slot, true))
	}
}

// pairs returns the ranks that a rank accesses, and those that access it. Neighbours count even if they do not.
func (e *programEpoch) pairs(rank int) (targets, origins []group.Process) {
	accesses := func(origin, target int) bool {
		return target == origin+1 || slices.ContainsFunc(e.steps[origin], func(s step) bool { return s.target == target })
	}
	for other := range e.steps {
		if accesses(rank, other) {
			targets = append(targets, group.Process(other))
		}
		if accesses(other, rank) {
			origins = append(origins, group.Process(other))
		}
	}
	return targets, origins
}

// A runner is one rank's run of a program.
type runner struct {
	*member
	choose  chooser
	epoch   int
	pending []step // each with its result buffer in got
	got     [][]int64
}

func (p program) run(m *member, seed uint64) {
	r := &runner{member: m, choose: rand.New(rand.NewPCG(seed, uint64(m.rank)+2)).IntN}
	for i := range p {
		e, follows := &p[i], epochKinds
		if r.epoch = i; i > 0 {
			follows = p[i-1].kind
		}
		switch e.kind {
		case byFence:
			r.fenceEpoch(e, follows == byFence)
		case byPost:
			r.postEpoch(e)
		default:
			if follows == byPost {
				r.barrier()
			}
			r.passiveEpoch(e)
		}
	}
	if last := &p[len(p)-1]; last.kind == byFence {
		r.expect(last.after[m.rank], m.cells, "the window at the end")
	}
}

func (r *runner) fenceEpoch(e *programEpoch, open bool) {
	if !open {
		r.ok(r.Fence(0))
	}
	r.loadAndStore(e)
	r.issue(e.steps[r.rank])
	r.ok(r.Fence(0))
	r.checkResults()
}

func (r *runner) postEpoch(e *programEpoch) {
	targets, origins := e.pairs(r.rank)
	if r.choose(3) == 0 {
		r.linger()
	}
	r.expect(e.before[r.rank], r.cells, "the window before MPI_Win_post")
	r.ok(r.Post(ranks(origins...), 0))
	r.ok(r.Start(ranks(targets...), 0))
	r.loadAndStore(e)
	r.issue(e.steps[r.rank])
	r.ok(r.Complete())
	r.checkResults()
	block := r.choose(2) == 0
	r.until(func() bool { return must(r.Wait(block)) })
	r.expect(e.after[r.rank], r.cells, "the window after MPI_Win_wait")
}

func (r *runner) passiveEpoch(e *programEpoch) {
	r.loadAndStore(e)
	if e.kind == byLockAll {
		r.ok(r.LockAll(std.MODE_NOCHECK * r.choose(2)))
		r.issue(e.steps[r.rank])
		if r.choose(2) == 0 {
			r.ok(r.FlushAll(r.choose(2) == 0))
			r.checkResults()
		}
		r.ok(r.UnlockAll())
	}
	for target := 0; e.kind == byLock && target < len(e.steps); target++ {
		r.lock([]int{std.LOCK_SHARED, std.LOCK_EXCLUSIVE}[r.choose(2)], target)
		for _, s := range e.steps[r.rank] {
			if s.target != target {
				continue
			}
			if r.issue([]step{s}); r.choose(3) == 0 {
				r.ok(r.Flush(target, r.choose(2) == 0))
				r.checkResults()
			}
		}
		r.ok(r.Unlock(target))
		r.checkResults()
	}
	r.checkResults()
	r.barrier()
	r.expect(e.after[r.rank], r.cells, "the window after the unlocks")
	r.barrier()
}

func (r *runner) loadAndStore(e *programEpoch) {
	for _, s := range e.local[r.rank] {
		r.expect(s.want, s.model(r.cells), "a load")
	}
}

func (r *runner) issue(steps []step) {
	for _, s := range steps {
		if s.origin = slices.Clone(s.origin); s.request {
			s.completion = new(Completion)
		}
		r.pending, r.got = append(r.pending, s), append(r.got, r.do(s.call))
		if s.request {
			r.until(s.completion.Done)
			r.checkFrom(len(r.pending) - 1)
		}
	}
}

func (r *runner) checkResults() { r.checkFrom(0) }

// checkFrom takes the accesses to be locally complete, so it also overwrites their origin buffers.
func (r *runner) checkFrom(first int) {
	for i := first; i < len(r.pending); i++ {
		r.expect(r.pending[i].want, r.got[i], "a result")
		clear(r.pending[i].origin)
	}
	r.pending, r.got = r.pending[:first], r.got[:first]
}

// expect reports only the first difference, since the slices may be long.
func (r *runner) expect(want, got []int64, what string) {
	for i := range want {
		if want[i] != got[i] {
			assert.Equal(r.t, want[i], got[i], "rank %d, epoch %d: cell %d of %s", r.rank, r.epoch, i, what)
			return
		}
	}
}

func testPrograms(t *testing.T, s setup) {
	p := newProgram(s.ranks, 12, s.seed)
	s.open(t, programCells, func(m *member) { p.run(m, s.seed) })
}

func TestRandomProgramsAgreeWithTheModel(t *testing.T) {
	mixedRDMA := setup{"mixed with rdma", std.WIN_FLAVOR_ALLOCATE, job{ranks: 4, perHost: 2, rdma: true}}
	each(t, append([]setup{mixedRDMA}, setups...), 10, testPrograms)
}

// With more than radix ranks, a barrier takes several rounds or falls back on MPI_Barrier.
func TestRandomProgramsOnManyRanks(t *testing.T) {
	each(t, []setup{
		{"near", std.WIN_FLAVOR_ALLOCATE, job{ranks: radix + 3, perHost: radix + 3}},
		{"far", std.WIN_FLAVOR_CREATE, job{ranks: radix + 1, perHost: 1}},
	}, 3, testPrograms)
}
