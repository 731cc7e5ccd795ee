package op

import (
	"math/bits"

	"dunlin/core/datatype"
)

// A format is the arithmetic of one way to represent numbers.
type format struct {
	// reduce applies the operation with a std id to n values.
	reduce func(id int, in, inout uintptr, n int)
	// compare orders two values, with NaN first. Complex numbers have no order.
	compare func(a, b uintptr) int
}

// A formatsBySize is indexed by the logarithm of a value's size.
type formatsBySize [6]format

var unsignedFormats = formatsBySize{
	{reduceIntegers[uint8], compare[uint8]},
	{reduceIntegers[uint16], compare[uint16]},
	{reduceIntegers[uint32], compare[uint32]},
	{reduceIntegers[uint64], compare[uint64]},
}

var signedFormats = formatsBySize{
	{reduceIntegers[int8], compare[int8]},
	{reduceIntegers[int16], compare[int16]},
	{reduceIntegers[int32], compare[int32]},
	{reduceIntegers[int64], compare[int64]},
	{reduceInt128, compareInt128},
}

var formats = [...]*formatsBySize{
	datatype.Signed:   &signedFormats,
	datatype.Logical:  &signedFormats,
	datatype.Unsigned: &unsignedFormats,
	datatype.Byte:     &unsignedFormats,
	datatype.Float: {
		1: {reduceHalves[binary16], compareHalves[binary16]},
		2: {reduceOrdered[float32], compare[float32]},
		3: {reduceOrdered[float64], compare[float64]},
		4: {reduceQuads, compareQuads},
	},
	datatype.Complex: {
		2: {reduce: reduceComplexHalves},
		3: {reduce: reduceNumbers[complex64]},
		4: {reduce: reduceNumbers[complex128]},
		5: {reduce: reduceComplexQuads},
	},
	datatype.BFloat:          {1: {reduceHalves[bfloat16], compareHalves[bfloat16]}},
	datatype.Extended:        {4: {reduceExtended, compareExtended}},
	datatype.ExtendedComplex: {5: {reduce: reduceComplexExtended}},
}

func formatOf(t *datatype.Type) *format {
	return &formats[t.Kind()][bits.TrailingZeros64(uint64(t.Size()))]
}
