package op

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"dunlin/core/datatype"
	"dunlin/core/std"
	"dunlin/fabric/sys/mem"
)

// awkward returns random bytes, in which many values are zeros, infinities, NaNs or the ends of a range.
func awkward(random *rand.Rand, n int) []byte {
	words := make([]uint64, n/8+1)
	special := []uint64{0, 1 << 63, 1<<63 | 1<<31, math.MaxUint64, math.MaxInt64, 0x7ff0 << 48, 0xfff0 << 48, 0x7ff8 << 48, 0x7f800000ff800000, 1}
	for i := range words {
		if words[i] = random.Uint64(); random.IntN(2) == 0 {
			words[i] = special[random.IntN(len(special))]
		}
	}
	return slices.Clone(mem.Bytes(mem.Addr(words), 8*len(words))[:n])
}

// The compiler may swap a sum's operands, and that decides which of two NaNs comes out.
func forgetPayloads(t *datatype.Type, data []byte) {
	size := t.Size()
	if t.Kind() == datatype.Complex {
		size /= 2
	} else if t.Kind() != datatype.Float {
		return
	}
	for at := mem.Addr(data); at < mem.Addr(data)+uintptr(len(data)); at += uintptr(size) {
		if size == 4 && math.IsNaN(float64(*mem.At[float32](at))) {
			*mem.At[uint32](at) = math.MaxUint32
		} else if size == 8 && math.IsNaN(*mem.At[float64](at)) {
			*mem.At[uint64](at) = math.MaxUint64
		}
	}
}

func TestVectorKernelsAgreeWithThePortableOnes(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 0))
	for _, id := range []int{std.INT8_T, std.INT16_T, std.INT32_T, std.INT64_T, std.UINT8_T, std.UINT16_T, std.UINT32_T, std.UINT64_T,
		std.BYTE, std.C_BOOL, std.LOGICAL, std.INTEGER16, std.FLOAT, std.DOUBLE, std.C_FLOAT_COMPLEX, std.C_DOUBLE_COMPLEX} {
		basic := datatype.Predefined(id)
		for i := range predefined {
			o := &predefined[i]
			if o.id == 0 || o.OneSidedOnly() || o.Check(basic) != nil {
				continue
			}
			for _, bytes := range []int{64, 1008, 8240} /* the last is for AVX-512 */ {
				in, got := awkward(random, bytes+1)[1:], awkward(random, bytes+3+64)
				want, n := slices.Clone(got), bytes/int(basic.Size())
				o.ApplyValues(basic, mem.Addr(in), mem.Addr(got[3:]), n)
				formatOf(basic).apply(o.id, mem.Addr(in), mem.Addr(want[3:]), n)
				forgetPayloads(basic, got[3:][:bytes])
				forgetPayloads(basic, want[3:][:bytes])
				require.Equal(t, want, got, "%v on %d bytes of %v", o, bytes, basic)
			}
		}
	}
}

func TestNativePairsAgreeWithTheGeneralLoop(t *testing.T) {
	random := rand.New(rand.NewPCG(2, 0))
	for _, id := range []int{std.DOUBLE_INT, std.FLOAT_INT, std.LONG_INT, std.TWO_INT, std.TWO_INTEGER, std.SHORT_INT, std.TWO_REAL, std.TWO_DOUBLE_PRECISION} {
		pair := datatype.Predefined(id)
		value, index, indexOffset := pair.Pair()
		_, extent := pair.Extent()
		for _, o := range []int{std.MINLOC, std.MAXLOC} {
			const n = 4000
			in, got := awkward(random, n*int(extent)), awkward(random, n*int(extent))
			want := slices.Clone(got)
			Predefined(o).ApplyValues(pair, mem.Addr(in), mem.Addr(got), n)
			locateAny(o, value, index, spacing{uintptr(indexOffset), uintptr(extent)}, mem.Addr(in), mem.Addr(want), n)
			require.Equal(t, want, got, "%v on %v", Predefined(o), pair)
		}
	}
}
