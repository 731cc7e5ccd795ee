package op

import (
	"math/bits"

	"dunlin/core/datatype"
	"dunlin/core/std"
)

// A format is the arithmetic of one way to represent numbers.
type format struct {
	// loops are for a format that Go has. For any other, reduce applies the operation with a std id to n values.
	loops  loops
	reduce func(id int, in, inout uintptr, n int)
	// compare orders two values, with NaN first. Complex numbers have no order.
	compare func(a, b uintptr) int
}

// A formatsBySize is indexed by the logarithm of a value's size.
type formatsBySize [6]format

var unsignedFormats = formatsBySize{
	{loops: integerLoops[uint8, uint8](), compare: compare[uint8]},
	{loops: integerLoops[uint16, uint16](), compare: compare[uint16]},
	{loops: integerLoops[uint32, uint32](), compare: compare[uint32]},
	{loops: integerLoops[uint64, uint64](), compare: compare[uint64]},
}

var signedFormats = formatsBySize{
	{loops: integerLoops[int8, uint8](), compare: compare[int8]},
	{loops: integerLoops[int16, uint16](), compare: compare[int16]},
	{loops: integerLoops[int32, uint32](), compare: compare[int32]},
	{loops: integerLoops[int64, uint64](), compare: compare[int64]},
	{reduce: reduceInt128, compare: compareInt128},
}

var formats = [...]*formatsBySize{
	datatype.Signed:   &signedFormats,
	datatype.Logical:  &signedFormats,
	datatype.Unsigned: &unsignedFormats,
	datatype.Byte:     &unsignedFormats,
	datatype.Float: {
		1: {reduce: reduceHalves[binary16], compare: compareHalves[binary16]},
		2: {loops: orderedLoops[float32](), compare: compare[float32]},
		3: {loops: orderedLoops[float64](), compare: compare[float64]},
		4: {reduce: reduceQuads, compare: compareQuads},
	},
	datatype.Complex: {
		2: {reduce: reduceComplexHalves},
		3: {loops: complexLoops[complex64]()},
		4: {loops: complexLoops[complex128]()},
		5: {reduce: reduceComplexQuads},
	},
	datatype.BFloat:          {1: {reduce: reduceHalves[bfloat16], compare: compareHalves[bfloat16]}},
	datatype.Extended:        {4: {reduce: reduceExtended, compare: compareExtended}},
	datatype.ExtendedComplex: {5: {reduce: reduceComplexExtended}},
}

func formatOf(t *datatype.Type) *format {
	return &formats[t.Kind()][bits.TrailingZeros64(uint64(t.Size()))]
}

func (f *format) apply(id int, in, inout uintptr, n int) {
	if f.reduce != nil {
		f.reduce(id, in, inout, n)
	} else {
		f.loops[id-std.SUM](in, inout, n)
	}
}
