package datatype

import (
	"slices"

	"dunlin/core/std"
)

// A recipe is the call that made a type.
type recipe struct {
	combiner int
	form     Form
	numbers  []int64 // the numeric arguments, in the order of the ordinary contents
	types    []*Type
}

// A Draft is a derived type between the call that gives it its constructor's arguments and Build.
// Describing a Type anew uses its memory again, so nothing else may still refer to it.
type Draft struct{ t *Type }

// describe begins a recipe of up to three numbers. Lists may follow.
func (t *Type) describe(combiner int, form Form, old *Type, n int, a, b, c int64) Draft {
	r := &t.recipe
	if t.built && r.combiner == combiner && r.form == form && r.types[0] == old {
		if was := r.numbers[:3]; was[0] == a && was[1] == b && was[2] == c {
			return Draft{t}
		}
	}
	if t.built = false; r.numbers == nil {
		r.numbers, r.types = t.fewNumbers[:], t.oneType[:]
	}
	if len(r.types) > 1 {
		clear(r.types)
	}
	r.combiner, r.form, r.types = combiner, form, r.types[:1]
	first := r.numbers[:3]
	r.types[0], first[0], first[1], first[2] = old, a, b, c
	r.numbers = r.numbers[:n]
	return Draft{t}
}

// with appends equally long lists, and leaves room for one more number.
func (d Draft) with(lists ...[]int64) Draft {
	numbers := slices.Grow(d.t.recipe.numbers, len(lists)*len(lists[0])+1)
	for _, list := range lists {
		numbers = append(numbers, list...)
	}
	d.t.recipe.numbers = numbers
	return d
}

func (d Draft) in(order int) Draft {
	d.t.recipe.numbers = append(d.t.recipe.numbers, int64(order))
	return d
}

// list returns the ith of the equally long lists that follow their length, which is numbers[at].
func (r *recipe) list(at, i int64) []int64 { return r.numbers[at+1+i*r.numbers[at]:][:r.numbers[at]] }

// AsDup describes a copy of old.
func (t *Type) AsDup(old *Type) Draft { return t.describe(std.COMBINER_DUP, Ordinary, old, 0, 0, 0, 0) }

// AsContiguous describes count items of old.
func (t *Type) AsContiguous(form Form, count int64, old *Type) Draft {
	return t.describe(std.COMBINER_CONTIGUOUS, form, old, 1, count, 0, 0)
}

// AsVector describes count blocks that start stride items apart.
func (t *Type) AsVector(form Form, count, blocklength, stride int64, old *Type) Draft {
	return t.describe(std.COMBINER_VECTOR, form, old, 3, count, blocklength, stride)
}

// AsHvector describes count blocks that start stride bytes apart.
func (t *Type) AsHvector(form Form, count, blocklength, stride int64, old *Type) Draft {
	return t.describe(std.COMBINER_HVECTOR, form, old, 3, count, blocklength, stride)
}

// AsIndexed describes blocks whose displacements count items of old. Here and in the constructors
// below, the arrays have one length, which is the standard's count or ndims.
func (t *Type) AsIndexed(form Form, blocklengths, displacements []int64, old *Type) Draft {
	return t.describe(std.COMBINER_INDEXED, form, old, 1, int64(len(displacements)), 0, 0).with(blocklengths, displacements)
}

// AsHindexed describes blocks whose displacements count bytes.
func (t *Type) AsHindexed(form Form, blocklengths, displacements []int64, old *Type) Draft {
	return t.describe(std.COMBINER_HINDEXED, form, old, 1, int64(len(displacements)), 0, 0).with(blocklengths, displacements)
}

// AsIndexedBlock is AsIndexed with one length for all blocks.
func (t *Type) AsIndexedBlock(form Form, blocklength int64, displacements []int64, old *Type) Draft {
	return t.describe(std.COMBINER_INDEXED_BLOCK, form, old, 2, int64(len(displacements)), blocklength, 0).with(displacements)
}

// AsHindexedBlock is AsHindexed with one length for all blocks.
func (t *Type) AsHindexedBlock(form Form, blocklength int64, displacements []int64, old *Type) Draft {
	return t.describe(std.COMBINER_HINDEXED_BLOCK, form, old, 2, int64(len(displacements)), blocklength, 0).with(displacements)
}

// AsStruct is AsHindexed with a type for each block, which the caller must store in Members.
func (t *Type) AsStruct(form Form, blocklengths, displacements []int64) Draft {
	d := t.describe(std.COMBINER_STRUCT, form, nil, 1, int64(len(displacements)), 0, 0).with(blocklengths, displacements)
	t.recipe.types = slices.Grow(t.recipe.types[:0], len(displacements))[:len(displacements)]
	return d
}

// Members returns the list of a structure's types.
func (d Draft) Members() []*Type { return d.t.recipe.types }

// AsSubarray describes a box within an array of old.
func (t *Type) AsSubarray(form Form, sizes, subsizes, starts []int64, order int, old *Type) Draft {
	return t.describe(std.COMBINER_SUBARRAY, form, old, 1, int64(len(sizes)), 0, 0).with(sizes, subsizes, starts).in(order)
}

// AsDarray describes one rank's share of an array of old that is dealt to a grid of size processes.
// distribs holds std constants; dargs holds block sizes and DefaultDarg.
func (t *Type) AsDarray(form Form, size, rank int64, gsizes, distribs, dargs, psizes []int64, order int, old *Type) Draft {
	return t.describe(std.COMBINER_DARRAY, form, old, 3, size, rank, int64(len(gsizes))).with(gsizes, distribs, dargs, psizes).in(order)
}

// AsResized describes old with new bounds, which stay in force in any type that is made from it.
func (t *Type) AsResized(form Form, old *Type, lb, extent int64) Draft {
	return t.describe(std.COMBINER_RESIZED, form, old, 2, lb, extent, 0)
}

// Hash sums up the constructor's arguments, or the two ends of long ones. Its high bits are the best.
func (t *Type) Hash() uint64 {
	const odd, most = 0x9e3779b97f4a7c15, 8
	r := &t.recipe
	sum := uint64(r.combiner)
	for i := 0; i < len(r.numbers); i++ {
		if sum = (sum + uint64(r.numbers[i])) * odd; i == most {
			i = max(i, len(r.numbers)-most)
		}
	}
	for _, member := range r.types[:min(len(r.types), most)] {
		sum = (sum + uint64(member.size+member.extent<<20+int64(member.id)<<40)) * odd
	}
	return sum
}

// Repeats reports whether the draft has the very arguments that t was built from.
func (d Draft) Repeats(t *Type) bool {
	a, b := &d.t.recipe, &t.recipe
	return a.combiner == b.combiner && a.form == b.form && slices.Equal(a.numbers, b.numbers) && slices.Equal(a.types, b.types)
}
