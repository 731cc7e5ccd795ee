package rma

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"

	"dunlin/core/datatype"
	"dunlin/core/errs"
	"dunlin/core/group"
	"dunlin/core/op"
	"dunlin/core/std"
	"dunlin/fabric/sys/mem"
)

// This file makes MPI's calls as package core does, on windows whose cells are int64s.

var cellType = datatype.Predefined(std.INT64_T)

// Lengths, in cells, from which an access takes another way.
const (
	separateCells = inlineLimit/8 + 1
	piecesCells   = fullBatch/8 + 1
)

// A setup is a kind of window on a placement of ranks.
type setup struct {
	name   string
	flavor int
	job
}

var (
	near    = setup{"near", std.WIN_FLAVOR_ALLOCATE, job{ranks: 4, perHost: 4}}
	far     = setup{"far", std.WIN_FLAVOR_CREATE, job{ranks: 4, perHost: 1}}
	mixed   = setup{"mixed", std.WIN_FLAVOR_ALLOCATE, job{ranks: 4, perHost: 3}} // only rank 3 is far from rank 0
	dynamic = setup{"dynamic", std.WIN_FLAVOR_DYNAMIC, job{ranks: 4, perHost: 1}}
	rdma    = setup{"rdma", std.WIN_FLAVOR_CREATE, job{ranks: 4, perHost: 1, rdma: true}}
	setups  = []setup{near, far, mixed, dynamic, rdma}
)

// each runs a test on every setup, with that many seeds.
func each(t *testing.T, setups []setup, seeds uint64, test func(t *testing.T, s setup)) {
	for _, s := range setups {
		for s.seed = range seeds {
			t.Run(fmt.Sprint(s.name, "/", s.seed), func(t *testing.T) { test(t, s) })
		}
	}
}

// A member is one rank with a window. The methods that it adds report any error to the test.
type member struct {
	*process
	*Window
	cells []int64 // its own memory
	bases []int64 // each rank's cell 0, in a dynamic window
	kept  [][]int64
}

// open calls body on each rank, between making a window of zeros and freeing it.
func (s setup) open(t *testing.T, cells int, body func(m *member)) {
	s.run(t, func(p *process) {
		m, spec := &member{process: p, cells: make([]int64, cells)}, Spec{Flavor: s.flavor, Size: 8 * int64(cells), Unit: 8}
		switch s.flavor {
		case std.WIN_FLAVOR_CREATE:
			spec.Base = mem.Addr(m.cells)
		case std.WIN_FLAVOR_DYNAMIC:
			spec.Size, spec.Unit = 0, 1
		}
		if m.Window = must(New(p.world, spec, p.config)); m.isAllocated() {
			m.cells = mem.Slice[int64](m.LocalMemory().Base, cells)
		} else if s.flavor == std.WIN_FLAVOR_DYNAMIC {
			m.ok(m.Attach(mem.Addr(m.cells), 8*int64(cells)))
			m.bases = allgather(p, int64(mem.Addr(m.cells)))
		}
		body(m)
		m.ok(m.PrepareFree())
		m.ok(m.Free())
	})
}

func (m *member) ok(err error) {
	m.t.Helper()
	assert.NoError(m.t, err, "rank %d", m.rank)
}

func (m *member) fails(class int, err error) {
	m.t.Helper()
	assert.Equal(m.t, class, errs.Class(err), "rank %d: %v", m.rank, err)
}

func (m *member) lock(lockType, rank int) { m.ok(m.Lock(lockType, rank, 0)) }

// hold returns once the rank is certain to have the lock.
func (m *member) hold(lockType, rank int) {
	m.lock(lockType, rank)
	m.load(rank, 0)
}

// load is a get and a flush.
func (m *member) load(rank, cell int) int64 {
	result := m.do(call{target: rank, cell: cell, count: 1, fetch: true})
	m.ok(m.Flush(rank, false))
	return result[0]
}

func (m *member) put(rank, cell int, values ...int64) {
	m.do(call{target: rank, cell: cell, count: len(values), origin: values})
}

func ranks(members ...group.Process) *group.Group { return group.New(members) }

func filled(count int, value int64) []int64 {
	values := make([]int64, count)
	for i := range values {
		values[i] = value
	}
	return values
}

// A call is any access.
type call struct {
	target, cell, count int
	strided             bool // it reaches every other cell
	origin, compare     []int64
	fetch               bool
	op                  int  // 0 in a put or a get
	general             bool // it goes straight to Issue
	completion          *Completion
}

// do returns the buffer for the call's result.
func (m *member) do(c call) []int64 {
	m.t.Helper()
	result, err := m.try(c)
	m.ok(err)
	return result
}

func (m *member) try(c call) (result []int64, err error) {
	if c.fetch {
		result = filled(c.count, -1)
	}
	m.kept = append(m.kept, c.origin, c.compare, result)
	buffer := func(cells []int64) datatype.Buffer {
		return datatype.Buffer{Addr: mem.Addr(cells), Count: int64(len(cells)), Type: cellType}
	}
	a := Access{
		Rank: c.target, Disp: int64(c.cell), Target: datatype.Buffer{Count: int64(c.count), Type: cellType},
		Origin: buffer(c.origin), Compare: buffer(c.compare), Result: buffer(result), Op: op.Predefined(c.op), Completion: c.completion,
	}
	if m.bases != nil {
		a.Disp = m.bases[c.target] + 8*a.Disp
	}
	if c.strided {
		a.Target.Count, a.Target.Type = 1, must(new(datatype.Type).AsVector(datatype.Ordinary, int64(c.count), 1, 2, cellType).Build())
	} else if !c.general && m.trySimple(&a) {
		return result, nil
	}
	return result, m.Issue(&a)
}

func (m *member) trySimple(a *Access) bool {
	s := SimpleAccess{
		Origin: a.Origin.Addr, Result: a.Result.Addr, Compare: a.Compare.Addr,
		Count: a.Target.Count, Type: cellType, Op: a.Op, Completion: a.Completion,
	}
	if s.Compare != 0 {
		s.Op = nil
	}
	if put := s.Origin != 0; a.Op == nil {
		if at := m.DirectAddress(a.Rank, a.Disp, s.size(), put); at != 0 && put {
			Move(at, s.Origin, s.size())
			return true
		} else if at != 0 {
			Move(s.Result, at, s.size())
			return true
		}
	}
	return m.IssueSimple(&s, a.Rank, a.Disp)
}
