package op

import (
	"fmt"
	"math"
	"math/big"
	"runtime"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"dunlin/core/datatype"
	"dunlin/core/errs"
	"dunlin/core/std"
)

// applied returns the packed result of an operation on packed operands, which it lays out by two types.
func applied(t require.TestingT, id int, inType, inoutType *datatype.Type, in, inout []byte) []byte {
	require.NoError(t, Predefined(id).Check(inoutType))
	left, leftMemory := misaligned(inType, in)
	right, rightMemory := misaligned(inoutType, inout)
	before := slices.Clone(leftMemory)
	Predefined(id).Apply(left, right)
	require.Equal(t, before, leftMemory, "in has changed")

	result := make([]byte, len(inout))
	datatype.Copy(datatype.Bytes(result), right)
	_, clean := misaligned(inoutType, result)
	require.Equal(t, clean, rightMemory, "a gap has changed")
	return result
}

// checkValues holds an operation to single results, on a random number of values in random layouts.
func checkValues(t *rapid.T, id int, basic *datatype.Type, draw func() (in, inout, want []byte)) {
	var in, inout, want []byte
	for range rapid.IntRange(1, 9).Draw(t, "values") {
		a, b, c := draw()
		in, inout, want = append(in, a...), append(inout, b...), append(want, c...)
	}
	times := rapid.SampledFrom([]int{1, 1, 1, 301}).Draw(t, "times")
	in, inout, want = slices.Repeat(in, times), slices.Repeat(inout, times), slices.Repeat(want, times)
	n := basic.Count(int64(len(in)))
	layouts := rapid.SampledFrom([]*datatype.Type{
		basic, basic,
		must(new(datatype.Type).AsContiguous(datatype.Ordinary, n, basic).Build()),
		must(new(datatype.Type).AsVector(datatype.Ordinary, n, 1, -2, basic).Build()),
	})
	got := applied(t, id, layouts.Draw(t, "in"), layouts.Draw(t, "inout"), in, inout)
	require.Equal(t, want, got, "%v on %v", Predefined(id), basic)
}

// forEachDefined checks a property for each of the operations on each of the types that it takes.
func forEachDefined(t *testing.T, ids []int, types []*datatype.Type, property func(*rapid.T, int, *datatype.Type)) {
	for _, basic := range types {
		defined := slices.DeleteFunc(slices.Clone(ids), func(id int) bool { return Predefined(id).Check(basic) != nil })
		rapid.Check(t, func(t *rapid.T) { property(t, rapid.SampledFrom(defined).Draw(t, "op"), basic) })
	}
}

func boolean(b bool) *big.Int {
	if b {
		return big.NewInt(1)
	}
	return big.NewInt(0)
}

func TestIntegersAndLogicalsAgainstBigIntegers(t *testing.T) {
	ids := []int{std.SUM, std.PROD, std.MIN, std.MAX, std.BAND, std.BOR, std.BXOR, std.LAND, std.LOR, std.LXOR}
	types := namedTypes(datatype.Signed, datatype.Unsigned, datatype.Logical, datatype.Byte)
	forEachDefined(t, ids, types, func(t *rapid.T, id int, basic *datatype.Type) {
		size := basic.Size()
		draw := func() *big.Int {
			digits := rapid.OneOf(rapid.Just(byte(0)), rapid.Just(byte(0xff)), rapid.Byte())
			b := rapid.OneOf(rapid.Just(make([]byte, size)), rapid.SliceOfN(digits, int(size), int(size))).Draw(t, "bytes")
			x := new(big.Int).SetBytes(b)
			if basic.Kind() == datatype.Signed && b[0] >= 0x80 {
				x.Sub(x, new(big.Int).Lsh(big.NewInt(1), uint(8*size)))
			}
			return x
		}
		checkValues(t, id, basic, func() (in, inout, want []byte) {
			x, y := draw(), draw()
			p, q, sorted := x.Sign() != 0, y.Sign() != 0, slices.SortedFunc(slices.Values([]*big.Int{x, y}), (*big.Int).Cmp)
			return encodeInteger(x, size), encodeInteger(y, size), encodeInteger(map[int]*big.Int{
				std.SUM: new(big.Int).Add(x, y), std.PROD: new(big.Int).Mul(x, y), std.MIN: sorted[0], std.MAX: sorted[1],
				std.BAND: new(big.Int).And(x, y), std.BOR: new(big.Int).Or(x, y), std.BXOR: new(big.Int).Xor(x, y),
				std.LAND: boolean(p && q), std.LOR: boolean(p || q), std.LXOR: boolean(p != q),
			}[id], size)
		})
	})
}

func TestRealAndComplexAgainstPlainArithmetic(t *testing.T) {
	ids := []int{std.SUM, std.PROD, std.MIN, std.MAX, std.REPLACE, std.NO_OP}
	types := namedTypes(datatype.Float, datatype.Extended, datatype.Complex, datatype.ExtendedComplex)
	forEachDefined(t, ids, types, func(t *rapid.T, id int, basic *datatype.Type) {
		draw := func() float64 { return float64(rapid.IntRange(-30, 30).Draw(t, "number")) }
		checkValues(t, id, basic, func() (in, inout, want []byte) {
			x, y := complex(draw(), draw()), complex(draw(), draw())
			product := x * y
			if basic.Kind() == datatype.Float || basic.Kind() == datatype.Extended {
				product = complex(real(x)*real(y), 0)
			}
			return encode(basic, x), encode(basic, y), encode(basic, map[int]complex128{
				std.SUM: x + y, std.PROD: product, std.REPLACE: x, std.NO_OP: y,
				std.MIN: complex(min(real(x), real(y)), 0), std.MAX: complex(max(real(x), real(y)), 0),
			}[id])
		})
	})
}

func TestLocationsPreferTheLowerIndex(t *testing.T) {
	types := namedTypes(datatype.Pair)
	for _, value := range []int{std.REAL2, std.REAL16, std.INTEGER16, std.SIGNED_CHAR} {
		types = append(types, datatype.ValueIndex(datatype.Predefined(value), datatype.Predefined(std.INT64_T)))
	}
	forEachDefined(t, []int{std.MINLOC, std.MAXLOC}, types, func(t *rapid.T, id int, pair *datatype.Type) {
		value, index, _ := pair.Pair()
		pack := func(p []int) []byte {
			return append(encode(value, complex(float64(p[0]), 0)), encode(index, complex(float64(p[1]), 0))...)
		}
		draw := rapid.SliceOfN(rapid.IntRange(-2, 2), 2, 2)
		checkValues(t, id, pair, func() (in, inout, want []byte) {
			x, y := draw.Draw(t, "x"), draw.Draw(t, "y")
			best := y
			if x[0] == y[0] && x[1] < y[1] || id == std.MINLOC && x[0] < y[0] || id == std.MAXLOC && x[0] > y[0] {
				best = x
			}
			return pack(x), pack(y), pack(best)
		})
	})
}

func TestMinAndMaxCommuteOnZerosAndNaN(t *testing.T) {
	for _, basic := range namedTypes(datatype.Float, datatype.Extended) {
		of := func(x float64) []byte { return encode(basic, complex(x, 0)) }
		zero, minusZero, nan := of(0), of(math.Copysign(0, -1)), of(math.Float64frombits(0x7ff8<<48))
		for id, want := range map[int][]byte{std.MIN: minusZero, std.MAX: zero} {
			assert.Equal(t, want, applied(t, id, basic, basic, zero, minusZero), basic)
			assert.Equal(t, want, applied(t, id, basic, basic, minusZero, zero), basic)
			result := applied(t, id, basic, basic, nan, of(1))
			assert.Equal(t, result, applied(t, id, basic, basic, of(1), nan), basic)
			assert.NotEqual(t, of(1), result, basic)
		}
	}
}

func TestWideFormatsKeepTheirPrecision(t *testing.T) {
	for id, tiny := range map[int]float64{std.LONG_DOUBLE: 0x1p-63, std.REAL16: 0x1p-112} {
		basic := datatype.Predefined(id)
		want := encode(basic, 1)
		want[0] = 1 // the last place
		assert.Equal(t, want, applied(t, std.SUM, basic, basic, encode(basic, complex(tiny, 0)), encode(basic, 1)))
	}
}

func TestHalvesRoundToNearestEven(t *testing.T) {
	testRounding(t, 0x7c00, map[binary16]float32{1: 0x1p-24, 0x400: 0x1p-14, 0xbc00: -1, 0x7bff: 65504})
	testRounding(t, 0x7f80, map[bfloat16]float32{1: 0x1p-133, 0x80: 0x1p-126, 0xbf80: -1, 0x7f7f: 0x1.fep127})
}

func testRounding[T half[T]](t *testing.T, infinity T, known map[T]float32) {
	for h, x := range known {
		assert.Equal(t, x, h.float())
	}
	assert.True(t, math.IsNaN(float64(infinity.nearest(math.Float32frombits(0x7fffffff)).float())))
	step := T(1).float()
	for h := T(0); h < infinity; h++ {
		if h+1 < infinity {
			step = (h + 1).float() - h.float()
		}
		middle := h.float() + step/2
		got := [...]T{h.nearest(-h.float()), h.nearest(math.Nextafter32(middle, 0)), h.nearest(middle), h.nearest(math.Nextafter32(middle, math.MaxFloat32))}
		if want := [...]T{h | 0x8000, h, h + h&1, h + 1}; got != want {
			require.Equal(t, want, got)
		}
	}
}

func TestCheckNamesTheOperationAndTheType(t *testing.T) {
	for _, c := range [][2]int{
		{std.BAND, std.DOUBLE}, {std.LAND, std.FLOAT}, {std.MAX, std.COMPLEX}, {std.SUM, std.LOGICAL},
		{std.SUM, std.BYTE}, {std.BOR, std.PACKED}, {std.SUM, std.TWO_INT}, {std.MINLOC, std.INT}, {std.MAX, std.WCHAR},
		{std.MAXLOC, std.TWO_COMPLEX},
	} {
		o, basic := Predefined(c[0]), datatype.Predefined(c[1])
		err := o.Check(must(new(datatype.Type).AsDup(basic).Build()))
		assert.Equal(t, std.ERR_OP, errs.Class(err))
		assert.EqualError(t, err, "op: "+o.String()+" is not defined on "+basic.String())
	}
	draft := new(datatype.Type).AsStruct(datatype.Ordinary, []int64{1, 1}, []int64{0, 4})
	copy(draft.Members(), []*datatype.Type{datatype.Predefined(std.INT), datatype.Predefined(std.FLOAT)})
	mixed := must(draft.Build())
	assert.Equal(t, std.ERR_OP, errs.Class(Predefined(std.SUM).Check(mixed)))
	assert.NoError(t, User(func(_, _ uintptr, _ int64, _ *datatype.Type) {}, true).Check(mixed))
	assert.Nil(t, Predefined(std.OP_NULL))
}

func TestEveryPairThatTheStandardDefinesIsAccepted(t *testing.T) {
	const signed, unsigned = datatype.Signed, datatype.Unsigned
	for _, c := range []struct {
		ids   []int
		types []*datatype.Type
	}{
		{[]int{std.MIN, std.MAX, std.SUM, std.PROD}, namedTypes(signed, unsigned, datatype.Float, datatype.Extended)},
		{[]int{std.SUM, std.PROD}, namedTypes(datatype.Complex, datatype.ExtendedComplex)},
		{[]int{std.LAND, std.LOR, std.LXOR}, namedTypes(signed, unsigned, datatype.Logical)},
		{[]int{std.BAND, std.BOR, std.BXOR}, namedTypes(signed, unsigned, datatype.Byte)},
		{[]int{std.MINLOC, std.MAXLOC}, namedTypes(datatype.Pair)},
	} {
		for _, id := range c.ids {
			assert.True(t, Predefined(id).Commutative())
			for _, basic := range c.types {
				assert.NoError(t, Predefined(id).Check(basic))
			}
		}
	}
}

func TestAUserOperationSeesTheBuffersAsTheyAre(t *testing.T) {
	strided := must(new(datatype.Type).AsVector(datatype.Ordinary, 2, 1, 2, datatype.Predefined(std.INT)).Build())
	var calls [][]any
	o := User(func(in, inout uintptr, count int64, t *datatype.Type) {
		calls = append(calls, []any{in, inout, count, t})
	}, false)
	o.Apply(datatype.Buffer{Addr: 16, Count: 3, Type: strided}, datatype.Buffer{Addr: 64, Count: 3, Type: strided})
	assert.Equal(t, [][]any{{uintptr(16), uintptr(64), int64(3), strided}}, calls)
	assert.True(t, o.IsUser() && !o.Commutative())
}

func TestApplyAllocatesNothing(t *testing.T) {
	for basic, id := range map[int]int{std.DOUBLE: std.SUM, std.LONG_DOUBLE: std.MAX, std.DOUBLE_INT: std.MINLOC} {
		named := datatype.Predefined(basic)
		for _, layout := range []*datatype.Type{named, must(new(datatype.Type).AsVector(datatype.Ordinary, 1000, 1, 2, named).Build())} {
			in, inMemory := misaligned(layout, make([]byte, 1000*named.Size()))
			inout, inoutMemory := misaligned(layout, make([]byte, 1000*named.Size()))
			assert.Zero(t, testing.AllocsPerRun(20, func() { Predefined(id).Apply(in, inout) }), named)
			runtime.KeepAlive([][]byte{inMemory, inoutMemory})
		}
	}
}

func BenchmarkApply(b *testing.B) {
	for _, c := range [][3]int{
		{std.SUM, std.DOUBLE, 1}, {std.SUM, std.DOUBLE, 4096}, {std.MAX, std.DOUBLE, 4096},
		{std.LOR, std.INT, 4096}, {std.MINLOC, std.DOUBLE_INT, 4096},
	} {
		o, basic := Predefined(c[0]), datatype.Predefined(c[1])
		in, inMemory := misaligned(basic, make([]byte, c[2]*int(basic.Size())))
		inout, inoutMemory := misaligned(basic, make([]byte, c[2]*int(basic.Size())))
		b.Run(fmt.Sprint(o, "/", basic, "/", c[2]), func(b *testing.B) {
			for b.Loop() {
				o.Apply(in, inout)
			}
		})
		runtime.KeepAlive([][]byte{inMemory, inoutMemory})
	}
}
