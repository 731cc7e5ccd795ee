package datatype

import (
	"math"
	"runtime"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dunlin/core/errs"
	"dunlin/core/std"
)

var char, integer, double = Predefined(std.CHAR), Predefined(std.INT), Predefined(std.DOUBLE)

type list = []int64

func TestPredefinedTypesHaveTheirCLayout(t *testing.T) {
	for id, want := range map[int][3]int64{ // size, extent, true extent
		std.LONG_DOUBLE: {16, 16, 16}, std.C_LONG_DOUBLE_COMPLEX: {32, 32, 32}, std.LOGICAL: {4, 4, 4},
		std.SHORT_INT: {6, 8, 8}, std.LONG_INT: {12, 16, 12}, std.LONG_DOUBLE_INT: {20, 32, 20},
		std.TWO_DOUBLE_PRECISION: {16, 16, 16}, std.UB: {0, 0, 0},
	} {
		p := Predefined(id)
		assert.Equal(t, want, [3]int64{p.Size(), both(p.Extent())[1], both(p.TrueExtent())[1]}, p)
		assert.Equal(t, id, p.ID())
		assert.True(t, p.IsPredefined())
	}
	for _, id := range []int{std.DATATYPE_NULL, -1, 0, std.UB + 1, std.SUM} {
		assert.Nil(t, Predefined(id))
	}
}

func TestDerivedTypesAreNotPredefined(t *testing.T) {
	assert.False(t, must(Contiguous(form, 2, integer)).IsPredefined() || Dup(integer).IsPredefined())
	assert.Zero(t, Dup(integer).ID())
}

func TestGapFreeTypesAreDenseHoweverTheyAreDescribed(t *testing.T) {
	for _, dense := range []*Type{
		must(Vector(form, 5, 3, 3, double)),
		must(Indexed(form, list{2, 0, 1}, list{4, 99, 6}, integer)),
		must(Struct(form, list{1, 2}, list{8, 16}, []*Type{double, integer})),
		must(Subarray(form, list{3, 4}, list{3, 4}, list{0, 0}, std.ORDER_C, double)),
	} {
		assert.True(t, dense.Dense(), dense)
	}
	assert.False(t, must(Vector(form, 2, 1, -1, integer)).Dense(), "gap-free, but not in pack order")
}

func TestContentsInBothForms(t *testing.T) {
	const cyclic, order = std.DISTRIBUTE_CYCLIC, std.ORDER_C
	for _, c := range []struct {
		combiner                   int
		make                       func(Form) (*Type, error)
		integers, addresses        list
		largeIntegers, largeCounts list
	}{
		{std.COMBINER_CONTIGUOUS, func(f Form) (*Type, error) { return Contiguous(f, 3, char) },
			list{3}, nil, nil, list{3}},
		{std.COMBINER_VECTOR, func(f Form) (*Type, error) { return Vector(f, 1, 2, 5, char) },
			list{1, 2, 5}, nil, nil, list{1, 2, 5}},
		{std.COMBINER_HVECTOR, func(f Form) (*Type, error) { return Hvector(f, 3, 2, 5, char) },
			list{3, 2}, list{5}, nil, list{3, 2, 5}},
		{std.COMBINER_INDEXED, func(f Form) (*Type, error) { return Indexed(f, list{3, 0}, list{7, 8}, char) },
			list{2, 3, 0, 7, 8}, nil, nil, list{2, 3, 0, 7, 8}},
		{std.COMBINER_HINDEXED, func(f Form) (*Type, error) { return Hindexed(f, list{3, 4}, list{7, 8}, char) },
			list{2, 3, 4}, list{7, 8}, nil, list{2, 3, 4, 7, 8}},
		{std.COMBINER_INDEXED_BLOCK, func(f Form) (*Type, error) { return IndexedBlock(f, 3, list{7, 8}, char) },
			list{2, 3, 7, 8}, nil, nil, list{2, 3, 7, 8}},
		{std.COMBINER_HINDEXED_BLOCK, func(f Form) (*Type, error) { return HindexedBlock(f, 3, list{7, 8}, char) },
			list{2, 3}, list{7, 8}, nil, list{2, 3, 7, 8}},
		{std.COMBINER_STRUCT, func(f Form) (*Type, error) { return Struct(f, list{3}, list{7}, []*Type{char}) },
			list{1, 3}, list{7}, nil, list{1, 3, 7}},
		{std.COMBINER_RESIZED, func(f Form) (*Type, error) { return Resized(f, char, -1, 4) },
			nil, list{-1, 4}, nil, list{-1, 4}},
		{std.COMBINER_SUBARRAY,
			func(f Form) (*Type, error) { return Subarray(f, list{9, 8}, list{4, 5}, list{1, 3}, order, char) },
			list{2, 9, 8, 4, 5, 1, 3, order}, nil, list{2, order}, list{9, 8, 4, 5, 1, 3}},
		{std.COMBINER_DARRAY,
			func(f Form) (*Type, error) {
				return Darray(f, 4, 3, list{50}, list{cyclic}, list{19}, list{4}, order, char)
			},
			list{4, 3, 1, 50, cyclic, 19, 4, order}, nil, list{4, 3, 1, cyclic, 19, 4, order}, list{50}},
	} {
		for f, want := range map[Form]Contents{
			Ordinary:   {c.integers, c.addresses, nil, []*Type{char}},
			LargeCount: {c.largeIntegers, nil, c.largeCounts, []*Type{char}},
		} {
			made := must(c.make(f))
			assert.Equal(t, want, must(made.Contents()), made)
			assert.Equal(t, Envelope{len(want.Integers), len(want.Addresses), len(want.LargeCounts), 1},
				made.Envelope(), made)
			assert.Equal(t, c.combiner, made.Combiner())
		}
	}
	assert.Equal(t, []any{std.COMBINER_NAMED, Envelope{}}, []any{Predefined(std.TWO_INT).Combiner(), Predefined(std.TWO_INT).Envelope()})
}

func TestFortranKinds(t *testing.T) {
	for r, size := range map[int64]int64{2: 1, 3: 2, 9: 4, 10: 8, 38: 16} {
		assert.Equal(t, size, must(F90Integer(r)).Size())
	}
	for request, id := range map[[2]int64]int{
		{6, std.UNDEFINED}: std.FLOAT, {6, 38}: std.DOUBLE, {16, 1}: std.LONG_DOUBLE,
		{std.UNDEFINED, 308}: std.LONG_DOUBLE, {19, 1}: std.REAL16,
	} {
		got := must(F90Real(request[0], request[1]))
		assert.Equal(t, Predefined(id).Kind(), got.Kind())
		assert.Equal(t, Predefined(id).Size(), got.Size())
		assert.Equal(t, 2*got.Size(), must(F90Complex(request[0], request[1])).Size())
		assert.Equal(t, Contents{Integers: request[:]}, must(got.Contents()))
		assert.Same(t, got, must(F90Real(request[0], request[1])))
	}
	assert.Equal(t, std.COMPLEX16, must(MatchSize(std.TYPECLASS_COMPLEX, 16)).ID())
}

func TestValueIndex(t *testing.T) {
	assert.Equal(t, std.DOUBLE_INT, ValueIndex(double, integer).ID())
	assert.Nil(t, ValueIndex(integer, double))
	assert.Nil(t, ValueIndex(Dup(double), integer))
	pair := ValueIndex(char, Predefined(std.INT64_T))
	assert.Equal(t, both(0, 16), both(pair.Extent()))
	assert.Equal(t, []any{std.COMBINER_VALUE_INDEX, Envelope{Types: 2}}, []any{pair.Combiner(), pair.Envelope()})
	assert.Same(t, pair, ValueIndex(char, Predefined(std.INT64_T)))
}

func TestBadArguments(t *testing.T) {
	refused := func(class int, name string) func(any, error) {
		return func(_ any, err error) {
			t.Helper()
			require.Error(t, err)
			assert.Equal(t, class, errs.Class(err), err)
			assert.Equal(t, name, errs.From(err).Arg, err)
		}
	}
	darray := func(size, rank, distrib, darg int64) (*Type, error) {
		return Darray(form, size, rank, list{10}, list{distrib}, list{darg}, list{2}, std.ORDER_C, char)
	}
	refused(std.ERR_COUNT, "count")(Contiguous(form, -1, char))
	refused(std.ERR_ARG, "blocklength")(Vector(form, 1, -1, 1, char))
	refused(std.ERR_ARG, "blocklength")(IndexedBlock(form, -1, nil, char))
	refused(std.ERR_ARG, "array_of_blocklengths")(Indexed(form, list{1, -1}, list{0, 1}, char))
	refused(std.ERR_TYPE, "array_of_types")(Struct(form, list{1}, list{0}, []*Type{nil}))
	refused(std.ERR_DIMS, "ndims")(Subarray(form, nil, nil, nil, std.ORDER_C, char))
	refused(std.ERR_ARG, "array_of_sizes")(Subarray(form, list{0}, list{0}, list{0}, std.ORDER_C, char))
	refused(std.ERR_ARG, "array_of_subsizes")(Subarray(form, list{4}, list{5}, list{0}, std.ORDER_C, char))
	refused(std.ERR_ARG, "array_of_starts")(Subarray(form, list{4}, list{2}, list{3}, std.ORDER_C, char))
	refused(std.ERR_ARG, "order")(Subarray(form, list{4}, list{2}, list{0}, 0, char))
	refused(std.ERR_RANK, "rank")(darray(2, 2, std.DISTRIBUTE_BLOCK, 5))
	refused(std.ERR_ARG, "array_of_psizes")(darray(3, 0, std.DISTRIBUTE_BLOCK, 5))
	refused(std.ERR_ARG, "array_of_distribs")(darray(2, 0, 0, 5))
	refused(std.ERR_ARG, "array_of_dargs")(darray(2, 0, std.DISTRIBUTE_BLOCK, 4))
	refused(std.ERR_ARG, "array_of_dargs")(darray(2, 0, std.DISTRIBUTE_CYCLIC, 0))
	refused(std.ERR_ARG, "r")(F90Integer(39))
	refused(std.ERR_ARG, "p")(F90Real(34, 1))
	refused(std.ERR_ARG, "p")(F90Complex(std.UNDEFINED, std.UNDEFINED))
	refused(std.ERR_ARG, "size")(MatchSize(std.TYPECLASS_REAL, 3))
	refused(std.ERR_TYPE, "datatype")(integer.Contents())
	refused(std.ERR_COUNT, "count")(double.SizeOfElements(math.MaxInt64))
	refused(std.ERR_TRUNCATE, "outsize")(PackExternal(make([]byte, 3), Buffer{Count: 1, Type: integer}))

	tooLarge := refused(std.ERR_VALUE_TOO_LARGE, "")
	tooLarge(Contiguous(form, 1<<60, double))
	tooLarge(Vector(form, 1<<32, 1<<32, 0, char))
	tooLarge(Vector(form, 2, 1, math.MinInt64/4, double))
	tooLarge(Hindexed(form, list{1, 1}, list{-1 << 62, 1 << 62}, char))
	tooLarge(Resized(form, char, math.MaxInt64, 1))
	tooLarge(Subarray(form, list{1 << 32, 1 << 32}, list{1, 1}, list{0, 0}, std.ORDER_C, char))
	assert.True(t, double.Holds(1<<60-1))
	assert.False(t, double.Holds(1<<60) || double.Holds(-1) || must(Resized(form, char, 0, 1<<40)).Holds(1<<30))
}

func TestMemoryFollowsTheDescription(t *testing.T) {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	mixed := must(Struct(form, list{1, 1}, list{0, 8}, []*Type{char, double}))
	huge := must(Vector(form, 1<<31, 3, 5, must(Vector(form, 1<<20, 1, 2, mixed))))
	doubled := mixed
	for range 40 {
		doubled = must(Struct(form, list{1, 1, 1}, list{0, 1, 3}, []*Type{doubled, char, doubled}))
	}
	runtime.ReadMemStats(&after)
	assert.Less(t, after.TotalAlloc-before.TotalAlloc, uint64(100<<10))
	assert.EqualValues(t, 3<<51*2-1, huge.Elements(huge.Size()-8))
	assert.EqualValues(t, 3<<40-2, doubled.Elements(doubled.Size()-8))
}
