package datatype

import "dunlin/core/std"

// A Kind is a way to represent values. With the size, it is all that a reduction or a conversion
// has to know about a predefined type.
type Kind uint8

// The kinds, as gcc and gfortran have them on x86-64.
const (
	Derived         Kind = iota // not a predefined type
	Signed                      // two's complement
	Unsigned                    // binary
	Logical                     // an integer; any but 0 is true
	Float                       // IEEE 754 binary16, 32, 64 or 128
	Complex                     // two of Float
	Extended                    // C's long double: the x87's 80 bits, in 16 bytes
	ExtendedComplex             // two of Extended
	Byte                        // bits without a meaning
	Opaque                      // packed data and wide characters
	Pair                        // a value and an index
	Marker                      // MPI_LB and MPI_UB
	BFloat                      // the upper half of a binary32
)

func (k Kind) isComplex() bool { return k == Complex || k == ExtendedComplex }

func (k Kind) isInteger() bool { return k == Signed || k == Unsigned }

// Predefined returns the type that a std constant names, or nil.
func Predefined(id int) *Type {
	if index := uint(id - std.DATATYPE_NULL); index < uint(len(named)) {
		return named[index]
	}
	return nil
}

var named = namedTypes()

var scalars = [...]struct {
	id                 int
	name               string
	kind               Kind
	size, externalSize int64
}{
	{std.AINT, "MPI_AINT", Signed, 8, 8},
	{std.COUNT, "MPI_COUNT", Signed, 8, 8},
	{std.OFFSET, "MPI_OFFSET", Signed, 8, 8},
	{std.BYTE, "MPI_BYTE", Byte, 1, 1},
	{std.PACKED, "MPI_PACKED", Opaque, 1, 1},
	{std.WCHAR, "MPI_WCHAR", Opaque, 4, 2},

	{std.CHAR, "MPI_CHAR", Signed, 1, 1},
	{std.SIGNED_CHAR, "MPI_SIGNED_CHAR", Signed, 1, 1},
	{std.SHORT, "MPI_SHORT", Signed, 2, 2},
	{std.INT, "MPI_INT", Signed, 4, 4},
	{std.LONG, "MPI_LONG", Signed, 8, 4},
	{std.LONG_LONG, "MPI_LONG_LONG", Signed, 8, 8},
	{std.INT8_T, "MPI_INT8_T", Signed, 1, 1},
	{std.INT16_T, "MPI_INT16_T", Signed, 2, 2},
	{std.INT32_T, "MPI_INT32_T", Signed, 4, 4},
	{std.INT64_T, "MPI_INT64_T", Signed, 8, 8},
	{std.UNSIGNED_CHAR, "MPI_UNSIGNED_CHAR", Unsigned, 1, 1},
	{std.UNSIGNED_SHORT, "MPI_UNSIGNED_SHORT", Unsigned, 2, 2},
	{std.UNSIGNED, "MPI_UNSIGNED", Unsigned, 4, 4},
	{std.UNSIGNED_LONG, "MPI_UNSIGNED_LONG", Unsigned, 8, 4},
	{std.UNSIGNED_LONG_LONG, "MPI_UNSIGNED_LONG_LONG", Unsigned, 8, 8},
	{std.UINT8_T, "MPI_UINT8_T", Unsigned, 1, 1},
	{std.UINT16_T, "MPI_UINT16_T", Unsigned, 2, 2},
	{std.UINT32_T, "MPI_UINT32_T", Unsigned, 4, 4},
	{std.UINT64_T, "MPI_UINT64_T", Unsigned, 8, 8},
	{std.C_BOOL, "MPI_C_BOOL", Logical, 1, 1},
	{std.FLOAT, "MPI_FLOAT", Float, 4, 4},
	{std.DOUBLE, "MPI_DOUBLE", Float, 8, 8},
	{std.LONG_DOUBLE, "MPI_LONG_DOUBLE", Extended, 16, 16},
	{std.C_FLOAT_COMPLEX, "MPI_C_FLOAT_COMPLEX", Complex, 8, 8},
	{std.C_DOUBLE_COMPLEX, "MPI_C_DOUBLE_COMPLEX", Complex, 16, 16},
	{std.C_LONG_DOUBLE_COMPLEX, "MPI_C_LONG_DOUBLE_COMPLEX", ExtendedComplex, 32, 32},

	{std.CXX_BOOL, "MPI_CXX_BOOL", Logical, 1, 1},
	{std.CXX_FLOAT_COMPLEX, "MPI_CXX_FLOAT_COMPLEX", Complex, 8, 8},
	{std.CXX_DOUBLE_COMPLEX, "MPI_CXX_DOUBLE_COMPLEX", Complex, 16, 16},
	{std.CXX_LONG_DOUBLE_COMPLEX, "MPI_CXX_LONG_DOUBLE_COMPLEX", ExtendedComplex, 32, 32},

	{std.CHARACTER, "MPI_CHARACTER", Signed, 1, 1},
	{std.INTEGER, "MPI_INTEGER", Signed, 4, 4},
	{std.INTEGER1, "MPI_INTEGER1", Signed, 1, 1},
	{std.INTEGER2, "MPI_INTEGER2", Signed, 2, 2},
	{std.INTEGER4, "MPI_INTEGER4", Signed, 4, 4},
	{std.INTEGER8, "MPI_INTEGER8", Signed, 8, 8},
	{std.INTEGER16, "MPI_INTEGER16", Signed, 16, 16},
	{std.LOGICAL, "MPI_LOGICAL", Logical, 4, 4},
	{std.LOGICAL1, "MPI_LOGICAL1", Logical, 1, 1},
	{std.LOGICAL2, "MPI_LOGICAL2", Logical, 2, 2},
	{std.LOGICAL4, "MPI_LOGICAL4", Logical, 4, 4},
	{std.LOGICAL8, "MPI_LOGICAL8", Logical, 8, 8},
	{std.LOGICAL16, "MPI_LOGICAL16", Logical, 16, 16},
	{std.REAL, "MPI_REAL", Float, 4, 4},
	{std.DOUBLE_PRECISION, "MPI_DOUBLE_PRECISION", Float, 8, 8},
	{std.REAL2, "MPI_REAL2", Float, 2, 2},
	{std.REAL4, "MPI_REAL4", Float, 4, 4},
	{std.REAL8, "MPI_REAL8", Float, 8, 8},
	{std.REAL16, "MPI_REAL16", Float, 16, 16},
	{std.COMPLEX, "MPI_COMPLEX", Complex, 8, 8},
	{std.DOUBLE_COMPLEX, "MPI_DOUBLE_COMPLEX", Complex, 16, 16},
	{std.COMPLEX4, "MPI_COMPLEX4", Complex, 4, 4},
	{std.COMPLEX8, "MPI_COMPLEX8", Complex, 8, 8},
	{std.COMPLEX16, "MPI_COMPLEX16", Complex, 16, 16},
	{std.COMPLEX32, "MPI_COMPLEX32", Complex, 32, 32},

	{std.C_FLOAT16, "MPIX_C_FLOAT16", Float, 2, 2},
	{std.BFLOAT16, "MPIX_BFLOAT16", BFloat, 2, 2},
	{std.C_BF16, "MPIX_C_BF16", BFloat, 2, 2},
	{std.SHORT_FLOAT, "MPIX_SHORT_FLOAT", Float, 2, 2},
	{std.C_SHORT_FLOAT_COMPLEX, "MPIX_C_SHORT_FLOAT_COMPLEX", Complex, 4, 4},
	{std.CXX_SHORT_FLOAT_COMPLEX, "MPIX_CXX_SHORT_FLOAT_COMPLEX", Complex, 4, 4},
}

var pairs = [...]struct {
	id           int
	name         string
	value, index int
}{
	{std.FLOAT_INT, "MPI_FLOAT_INT", std.FLOAT, std.INT},
	{std.DOUBLE_INT, "MPI_DOUBLE_INT", std.DOUBLE, std.INT},
	{std.LONG_INT, "MPI_LONG_INT", std.LONG, std.INT},
	{std.TWO_INT, "MPI_2INT", std.INT, std.INT},
	{std.SHORT_INT, "MPI_SHORT_INT", std.SHORT, std.INT},
	{std.LONG_DOUBLE_INT, "MPI_LONG_DOUBLE_INT", std.LONG_DOUBLE, std.INT},
	{std.TWO_REAL, "MPI_2REAL", std.REAL, std.REAL},
	{std.TWO_DOUBLE_PRECISION, "MPI_2DOUBLE_PRECISION", std.DOUBLE_PRECISION, std.DOUBLE_PRECISION},
	{std.TWO_INTEGER, "MPI_2INTEGER", std.INTEGER, std.INTEGER},
	{std.TWO_COMPLEX, "MPI_2COMPLEX", std.COMPLEX, std.COMPLEX},
	{std.TWO_DOUBLE_COMPLEX, "MPI_2DOUBLE_COMPLEX", std.DOUBLE_COMPLEX, std.DOUBLE_COMPLEX},
}

func namedTypes() (types [256]*Type) {
	const first = std.DATATYPE_NULL
	add := func(id int, name string, t *Type) {
		t.id, t.name, t.recipe.combiner = id, name, std.COMBINER_NAMED
		types[id-first] = t
	}
	for _, s := range scalars {
		add(s.id, s.name, newScalar(s.kind, s.size, s.externalSize))
	}
	for _, p := range pairs {
		add(p.id, p.name, newPair(types[p.value-first], types[p.index-first]))
	}
	add(std.LB, "MPI_LB", newPredefined(Marker, shape{marks: marks{lower: point(0)}}))
	add(std.UB, "MPI_UB", newPredefined(Marker, shape{marks: marks{upper: point(0)}}))
	return types
}

func newPredefined(kind Kind, s shape) *Type {
	t := &Type{kind: kind, shape: s}
	t.basic = t
	t.setBounds(new(arithmetic))
	return t
}

func newScalar(kind Kind, size, externalSize int64) *Type {
	align := size
	if kind.isComplex() {
		align /= 2
	}
	t := newPredefined(kind, shape{size: size, align: align, data: interval{0, size, true}, loop: run(0, size)})
	t.elements, t.externalSize = 1, externalSize
	return t
}

// newPair lays out a value and an index as a C structure.
func newPair(value, index *Type) *Type {
	var a arithmetic
	var fields shape
	var room storage
	fields.join(&a, &value.shape, 1, 0, 0, &room)
	fields.join(&a, &index.shape, 1, 0, a.roundUp(value.size, index.align), &room)
	room.finish(&fields.loop)
	t := newPredefined(Pair, fields)
	t.elements, t.externalSize = 2, value.externalSize+index.externalSize
	t.recipe.types = []*Type{value, index}
	return t
}

// Pair returns the two halves of a type of kind Pair, and the offset of the index.
func (t *Type) Pair() (value, index *Type, indexOffset int64) {
	value, index = t.recipe.types[0], t.recipe.types[1]
	return value, index, t.data.high - index.size
}
