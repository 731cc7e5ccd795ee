package datatype

import (
	"slices"

	"dunlin/core/errs"
	"dunlin/core/std"
)

// Dup returns a copy of old, which is committed if old is.
func Dup(old *Type) *Type {
	t, _ := derive(new(arithmetic), old.shape, newRecipe(std.COMBINER_DUP, Ordinary, old)) // old did not overflow
	t.committed.Store(old.Committed())
	return t
}

// Contiguous returns count items of old.
func Contiguous(form Form, count int64, old *Type) (*Type, error) {
	if err := checkCount("count", count); err != nil {
		return nil, err
	}
	var a arithmetic
	return derive(&a, old.items(&a, count), newRecipe(std.COMBINER_CONTIGUOUS, form, old, count))
}

// Vector returns count blocks that start stride items apart.
func Vector(form Form, count, blocklength, stride int64, old *Type) (*Type, error) {
	return vector(newRecipe(std.COMBINER_VECTOR, form, old, count, blocklength, stride), old.extent)
}

// Hvector returns count blocks that start stride bytes apart.
func Hvector(form Form, count, blocklength, stride int64, old *Type) (*Type, error) {
	return vector(newRecipe(std.COMBINER_HVECTOR, form, old, count, blocklength, stride), 1)
}

func vector(r recipe, unit int64) (*Type, error) {
	count, blocklength, stride := r.numbers[0], r.numbers[1], r.numbers[2]
	if err := checkCount("count", count); err != nil {
		return nil, err
	}
	if err := checkBlocklength(blocklength); err != nil {
		return nil, err
	}
	if count == 0 || blocklength == 0 {
		return derive(new(arithmetic), shape{}, r)
	}
	if count == 1 {
		stride = 0 // unused, so it may be anything
	}
	var a arithmetic
	block := r.types[0].items(&a, blocklength)
	return derive(&a, block.repeated(&a, count, a.mul(stride, unit)), r)
}

// Indexed returns blocks whose displacements count items of old. Here and in the constructors
// below, the arrays have one length, which is the standard's count.
func Indexed(form Form, blocklengths, displacements []int64, old *Type) (*Type, error) {
	return listed(std.COMBINER_INDEXED, form, blocklengths, displacements, []*Type{old}, old.extent)
}

// Hindexed returns blocks whose displacements count bytes.
func Hindexed(form Form, blocklengths, displacements []int64, old *Type) (*Type, error) {
	return listed(std.COMBINER_HINDEXED, form, blocklengths, displacements, []*Type{old}, 1)
}

// IndexedBlock is Indexed with one length for all blocks.
func IndexedBlock(form Form, blocklength int64, displacements []int64, old *Type) (*Type, error) {
	if err := checkBlocklength(blocklength); err != nil {
		return nil, err
	}
	return listed(std.COMBINER_INDEXED_BLOCK, form, []int64{blocklength}, displacements, []*Type{old}, old.extent)
}

// HindexedBlock is Hindexed with one length for all blocks.
func HindexedBlock(form Form, blocklength int64, displacements []int64, old *Type) (*Type, error) {
	if err := checkBlocklength(blocklength); err != nil {
		return nil, err
	}
	return listed(std.COMBINER_HINDEXED_BLOCK, form, []int64{blocklength}, displacements, []*Type{old}, 1)
}

// Struct is Hindexed with a type for each block.
func Struct(form Form, blocklengths, displacements []int64, types []*Type) (*Type, error) {
	if i := slices.Index(types, nil); i >= 0 {
		return nil, errs.Arg(std.ERR_TYPE, "array_of_types", "element %d is not a datatype", i)
	}
	return listed(std.COMBINER_STRUCT, form, blocklengths, displacements, slices.Clone(types), 1)
}

// listed makes a type from a list of blocks. A single length or type serves all of them.
func listed(combiner int, form Form, lengths, displacements []int64, types []*Type, unit int64) (*Type, error) {
	var a arithmetic
	var block shape
	var blockType *Type
	var blockLength int64
	blocks := sequence{parts: make(partList, 0, len(displacements))}
	for i, displacement := range displacements {
		length, t := lengths[min(i, len(lengths)-1)], types[min(i, len(types)-1)]
		if length < 0 {
			return nil, errs.Arg(std.ERR_ARG, "array_of_blocklengths", "element %d is %d, which is negative", i, length)
		}
		if length == 0 {
			continue
		}
		if t != blockType || length != blockLength {
			block, blockType, blockLength = t.items(&a, length), t, length
		}
		blocks.append(&a, &block, a.mul(displacement, unit))
	}
	numbers := slices.Concat([]int64{int64(len(displacements))}, lengths, displacements)
	return derive(&a, blocks.shape(), recipe{combiner, form, numbers, types})
}

// Resized returns old with new bounds, which stay in force in any type that is made from it.
func Resized(form Form, old *Type, lb, extent int64) (*Type, error) {
	var a arithmetic
	s := old.shape
	s.resize(&a, lb, extent)
	return derive(&a, s, newRecipe(std.COMBINER_RESIZED, form, old, lb, extent))
}

func (t *Type) items(a *arithmetic, count int64) shape { return t.repeated(a, count, t.extent) }

func newRecipe(combiner int, form Form, old *Type, numbers ...int64) recipe {
	return recipe{combiner, form, numbers, []*Type{old}}
}

// derive completes a derived type, unless something has overflowed on the way.
func derive(a *arithmetic, s shape, r recipe) (*Type, error) {
	t := &Type{recipe: r}
	t.setShape(a, s)
	if a.overflowed {
		return nil, errs.New(std.ERR_VALUE_TOO_LARGE, "the new type's size or bounds do not fit 64 bits")
	}
	t.sumSignature()
	return t, nil
}

func checkCount(name string, count int64) error {
	if count < 0 {
		return errs.Arg(std.ERR_COUNT, name, "a count cannot be negative")
	}
	return nil
}

func checkBlocklength(blocklength int64) error {
	if blocklength < 0 {
		return errs.Arg(std.ERR_ARG, "blocklength", "a length cannot be negative")
	}
	return nil
}
