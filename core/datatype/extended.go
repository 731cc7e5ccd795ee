package datatype

import "encoding/binary"

// The x87's format and IEEE binary128 have the same sign and exponent. The former then has an
// explicit leading bit and 63 bits of fraction, the latter 112 bits of fraction.
const (
	exponentMask = 0x7fff
	leadingBit   = 1 << 63
	quietBit     = 1 << 62
	surplusBits  = 112 - 63
)

// encodeExtended writes an x87 number as big-endian binary128, which is exact.
func encodeExtended(native, external []byte) {
	fraction := binary.LittleEndian.Uint64(native) &^ leadingBit
	signAndExponent := uint64(binary.LittleEndian.Uint16(native[8:]))
	binary.BigEndian.PutUint64(external, signAndExponent<<48|fraction>>(64-surplusBits))
	binary.BigEndian.PutUint64(external[8:], fraction<<surplusBits)
}

// decodeExtended rounds big-endian binary128 to the nearest x87 number, or on a tie the even one.
func decodeExtended(native, external []byte) {
	const half = 1 << (surplusBits - 1)
	high, low := binary.BigEndian.Uint64(external), binary.BigEndian.Uint64(external[8:])
	signAndExponent := high >> 48
	fraction := (high<<(64-surplusBits) | low>>surplusBits) &^ leadingBit
	switch surplus := low % (2 * half); {
	case signAndExponent&exponentMask == exponentMask:
		if surplus != 0 { // a NaN must not become an infinity
			fraction |= quietBit
		}
	case surplus > half || surplus == half && fraction&1 == 1:
		if fraction++; fraction == leadingBit {
			fraction = 0
			signAndExponent++
		}
	}
	if signAndExponent&exponentMask != 0 {
		fraction |= leadingBit
	}
	binary.LittleEndian.PutUint64(native, fraction)
	binary.LittleEndian.PutUint64(native[8:], signAndExponent)
}
