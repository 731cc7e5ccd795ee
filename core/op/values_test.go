package op

import (
	"cmp"
	"encoding/binary"
	"flag"
	"math"
	"math/big"
	"os"
	"slices"

	"dunlin/core/datatype"
	"dunlin/core/std"
	"dunlin/fabric/sys/mem"
)

func init() { must(0, flag.Set("rapid.seed", cmp.Or(os.Getenv("RAPID_SEED"), "1"))) }

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// namedTypes returns the named types of some kinds.
func namedTypes(kinds ...datatype.Kind) (types []*datatype.Type) {
	for id := std.DATATYPE_NULL; id <= std.UB; id++ {
		if t := datatype.Predefined(id); t != nil && slices.Contains(kinds, t.Kind()) && !unordered(t) {
			types = append(types, t)
		}
	}
	return types
}

// encodeInteger returns the low bytes of x in two's complement.
func encodeInteger(x *big.Int, size int64) []byte {
	b := new(big.Int).Mod(x, new(big.Int).Lsh(big.NewInt(1), uint(8*size))).FillBytes(make([]byte, size))
	slices.Reverse(b)
	return b
}

// encodeFloat returns a number that the format holds exactly, and not as a subnormal one.
func encodeFloat(x float64, size int64, extended bool) []byte {
	b := make([]byte, 16)
	bits := math.Float64bits(x)
	sign, exponent, fraction := bits>>63, bits>>52&0x7ff, bits<<12
	rebias := func(bias uint64) uint64 {
		switch exponent {
		case 0:
			return 0
		case 0x7ff:
			return 2*bias + 1
		}
		return exponent - 1023 + bias
	}
	switch put := binary.LittleEndian.PutUint64; {
	case size == 2:
		put(b, sign<<15|rebias(15)<<10|fraction>>54)
	case size == 4:
		put(b, uint64(math.Float32bits(float32(x))))
	case size == 8:
		put(b, bits)
	case extended:
		put(b, min(exponent, 1)<<63|fraction>>1)
		put(b[8:], sign<<15|rebias(16383))
	default:
		put(b, fraction<<48)
		put(b[8:], sign<<63|rebias(16383)<<48|fraction>>16)
	}
	return b[:size]
}

// encode returns a small whole number as a value of any numeric type.
func encode(t *datatype.Type, x complex128) []byte {
	extended := t.Kind() == datatype.Extended || t.Kind() == datatype.ExtendedComplex
	switch t.Kind() {
	case datatype.Float, datatype.Extended:
		return encodeFloat(real(x), t.Size(), extended)
	case datatype.Complex, datatype.ExtendedComplex:
		return append(encodeFloat(real(x), t.Size()/2, extended), encodeFloat(imag(x), t.Size()/2, extended)...)
	}
	return encodeInteger(big.NewInt(int64(real(x))), t.Size())
}

// misaligned unpacks data into a new buffer of t at an odd address, and also returns its memory.
func misaligned(t *datatype.Type, packed []byte) (datatype.Buffer, []byte) {
	b := datatype.Buffer{Count: t.Count(int64(len(packed))), Type: t}
	offset, length := b.Span()
	memory := make([]byte, length+2)
	b.Addr = mem.Addr(memory) + 1 - uintptr(offset)
	datatype.Copy(b, datatype.Bytes(packed))
	return b, memory
}
