// Package op implements MPI's reduction operations. An Op never changes once it is made.
package op

import (
	"sync"

	"dunlin/core/datatype"
	"dunlin/core/errs"
	"dunlin/core/op/vector"
	"dunlin/core/std"
	"dunlin/fabric/sys/fpmode"
	"dunlin/fabric/sys/mem"
)

// An Op is a predefined or user-defined operation.
type Op struct {
	id          int
	name        string
	kinds       kindSet // on which a predefined operation is defined
	user        func(in, inout uintptr, count int64, t *datatype.Type)
	commutative bool
}

type kindSet uint16

func (s kindSet) has(k datatype.Kind) bool { return s>>(k%16)&1 != 0 }

// The standard sorts integers by language and keeps characters out. MPICH does neither, and
// programs have come to rely on that.
const (
	integers  kindSet = 1<<datatype.Signed | 1<<datatype.Unsigned
	reals     kindSet = 1<<datatype.Float | 1<<datatype.BFloat | 1<<datatype.Extended
	floats            = reals | 1<<datatype.Complex | 1<<datatype.ExtendedComplex
	ordered           = integers | reals
	numbers           = integers | floats
	bitFields         = integers | 1<<datatype.Byte
	truths            = integers | 1<<datatype.Logical
	pairs     kindSet = 1 << datatype.Pair
)

var predefined = [...]Op{
	std.SUM - std.OP_NULL:     {id: std.SUM, name: "MPI_SUM", kinds: numbers, commutative: true},
	std.MIN - std.OP_NULL:     {id: std.MIN, name: "MPI_MIN", kinds: ordered, commutative: true},
	std.MAX - std.OP_NULL:     {id: std.MAX, name: "MPI_MAX", kinds: ordered, commutative: true},
	std.PROD - std.OP_NULL:    {id: std.PROD, name: "MPI_PROD", kinds: numbers, commutative: true},
	std.BAND - std.OP_NULL:    {id: std.BAND, name: "MPI_BAND", kinds: bitFields, commutative: true},
	std.BOR - std.OP_NULL:     {id: std.BOR, name: "MPI_BOR", kinds: bitFields, commutative: true},
	std.BXOR - std.OP_NULL:    {id: std.BXOR, name: "MPI_BXOR", kinds: bitFields, commutative: true},
	std.LAND - std.OP_NULL:    {id: std.LAND, name: "MPI_LAND", kinds: truths, commutative: true},
	std.LOR - std.OP_NULL:     {id: std.LOR, name: "MPI_LOR", kinds: truths, commutative: true},
	std.LXOR - std.OP_NULL:    {id: std.LXOR, name: "MPI_LXOR", kinds: truths, commutative: true},
	std.MINLOC - std.OP_NULL:  {id: std.MINLOC, name: "MPI_MINLOC", kinds: pairs, commutative: true},
	std.MAXLOC - std.OP_NULL:  {id: std.MAXLOC, name: "MPI_MAXLOC", kinds: pairs, commutative: true},
	std.REPLACE - std.OP_NULL: {id: std.REPLACE, name: "MPI_REPLACE"},
	std.NO_OP - std.OP_NULL:   {id: std.NO_OP, name: "MPI_NO_OP"},
}

// Predefined returns the operation that a std constant names, or nil.
func Predefined(id int) *Op {
	if i := uint(id - std.OP_NULL); i < uint(len(predefined)) && predefined[i].id != 0 {
		return &predefined[i]
	}
	return nil
}

// User returns an operation that calls apply to compute inout = in op inout on count items of t.
func User(apply func(in, inout uintptr, count int64, t *datatype.Type), commutative bool) *Op {
	return &Op{name: "a user-defined operation", user: apply, commutative: commutative}
}

// ID returns the std constant of a predefined operation, and 0 for any other.
func (o *Op) ID() int { return o.id }

// Commutative reports whether the operands may change places.
func (o *Op) Commutative() bool { return o.commutative }

// IsUser reports whether Apply runs the program's code.
func (o *Op) IsUser() bool { return o.user != nil }

// OneSidedOnly reports whether o is MPI_REPLACE or MPI_NO_OP, which collectives must refuse.
func (o *Op) OneSidedOnly() bool { return o.id == std.REPLACE || o.id == std.NO_OP }

func (o *Op) String() string { return o.name }

// Check tells whether o is defined on t. A predefined operation also takes a derived type whose
// data all has one suitable type.
func (o *Op) Check(t *datatype.Type) error {
	basic := t.Basic()
	switch {
	case basic != nil && o.kinds.has(basic.Kind()) && !unordered(basic), o.IsUser(), o.OneSidedOnly(), t.Size() == 0:
		return nil
	case basic == nil:
		return errs.Arg(std.ERR_OP, "op", "%v is not defined on %v that mixes predefined types", o, t)
	}
	return errs.Arg(std.ERR_OP, "op", "%v is not defined on %v", o, basic)
}

// Apply computes inout = in op inout, for a type that passed Check. The buffers have one type
// signature and need not be aligned. For a user's operation, they also have one type.
// A predefined one stops at the end of in, if that is shorter.
func (o *Op) Apply(in, inout datatype.Buffer) {
	switch {
	case inout.Count == 0 || o.id == std.NO_OP:
	case o.user != nil:
		o.user(in.Addr, inout.Addr, inout.Count, inout.Type)
	case o.id == std.REPLACE:
		datatype.Copy(inout, in)
	case in.Type == inout.Type && in.Type.IsPredefined():
		o.ApplyValues(in.Type, in.Addr, inout.Addr, int(min(in.Count, inout.Count)))
	case inout.Size() > 0:
		o.applyDerived(in, inout)
	}
}

// ApplyValues is Apply for a predefined operation that computes, on n items of a predefined type.
func (o *Op) ApplyValues(t *datatype.Type, in, inout uintptr, n int) {
	size := int(t.Size())
	switch kind := t.Kind(); {
	case kind == datatype.Pair:
		_, _, indexOffset := t.Pair()
		_, extent := t.Extent()
		locate(o.id, t, spacing{uintptr(indexOffset), uintptr(extent)}, in, inout, n)
		return
	case size == 0: // MPI_LB and MPI_UB are predefined, too
		return
	case floats.has(kind):
		fpmode.Default()
	}
	if n*size >= vector.Unit {
		done := vector.Reduce(o.id, t, in, inout, inout, n)
		if n -= done; n == 0 {
			return
		}
		in, inout = in+uintptr(done*size), inout+uintptr(done*size)
	}
	formatOf(t).apply(o.id, in, inout, n)
}

// ShortLoop returns what ApplyValues comes to for so few items of t, or nil if that is more than a Loop.
// The caller must call fpmode.Default first if isFloat is set.
func (o *Op) ShortLoop(t *datatype.Type, n int64) (loop Loop, isFloat bool) {
	kind := t.Kind()
	if !o.kinds.has(kind) || kind == datatype.Pair || n >= vector.Unit || n*t.Size() >= vector.Unit {
		return nil, false
	}
	return formatOf(t).loops[o.id-std.SUM], floats.has(kind)
}

// A stage holds packed pieces of both operands, and fits the first-level cache.
type stage struct{ in, inout [4 << 10]byte }

var stages = sync.Pool{New: func() any { return new(stage) }}

func (o *Op) applyDerived(in, inout datatype.Buffer) {
	basic := inout.Type.Basic()
	if left, ok := in.Contiguous(); ok {
		if right, ok := inout.Contiguous(); ok {
			o.ApplyPacked(basic, left, right[:min(len(left), len(right))])
			return
		}
	}
	var left, right datatype.Cursor
	left.Reset(in)
	right.Reset(inout)
	s := stages.Get().(*stage)
	piece := len(s.in) - len(s.in)%int(basic.Size())
	for right.Remaining() > 0 && left.Remaining() > 0 {
		result := right
		n := right.Pack(s.inout[:min(int64(piece), left.Remaining())])
		left.Pack(s.in[:n])
		o.ApplyPacked(basic, s.in[:n], s.inout[:n])
		result.Unpack(s.inout[:n])
	}
	stages.Put(s)
}

// ApplyPacked is Apply for a predefined operation that computes, on packed elements of one type.
func (o *Op) ApplyPacked(basic *datatype.Type, in, inout []byte) {
	n := len(inout) / int(basic.Size())
	if basic.Kind() == datatype.Pair {
		value, _, _ := basic.Pair()
		locate(o.id, basic, spacing{uintptr(value.Size()), uintptr(basic.Size())}, mem.Addr(in), mem.Addr(inout), n)
	} else {
		o.ApplyValues(basic, mem.Addr(in), mem.Addr(inout), n)
	}
}

// Combine is ApplyPacked with the result in a place of its own, unless that is right.
func (o *Op) Combine(basic *datatype.Type, left, right, result []byte) {
	if floats.has(basic.Kind()) {
		fpmode.Default()
	}
	size := int(basic.Size())
	done := size * vector.Reduce(o.id, basic, mem.Addr(left), mem.Addr(right), mem.Addr(result), len(result)/size)
	if done < len(result) {
		copy(result[done:], right[done:])
		o.ApplyPacked(basic, left[done:], result[done:])
	}
}
