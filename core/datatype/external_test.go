package datatype

import (
	"encoding/hex"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"dunlin/core/errs"
	"dunlin/core/std"
	"dunlin/fabric/sys/mem"
)

func fromHex(s string) []byte { return must(hex.DecodeString(strings.ReplaceAll(s, " ", ""))) }

func unpackOne(id int, external string) []byte {
	native := make([]byte, Predefined(id).Size())
	must(UnpackExternal(Buffer{mem.Addr(native), 1, Predefined(id)}, fromHex(external)))
	return native
}

func TestExternal32BytePatterns(t *testing.T) {
	for _, c := range []struct {
		id               int
		native, external string
	}{
		{std.INT, "04030201", "01020304"},
		{std.LONG, "feffffffffffffff", "fffffffe"},
		{std.UNSIGNED_LONG, "feffffff00000000", "fffffffe"},
		{std.AINT, "0100000000000080", "8000000000000001"},
		{std.WCHAR, "fdff0000", "fffd"},
		{std.DOUBLE, "000000000000f03f", "3ff0000000000000"},
		{std.COMPLEX, "0000803f 000000c0", "3f800000 c0000000"},
		{std.LONG_INT, "0100000000000000 02000000", "00000001 00000002"},
		{std.LONG_DOUBLE, "35c26821a2da0fc9 0040 000000000000", "4000 921fb54442d1846a 000000000000"}, // pi
		{std.LONG_DOUBLE, "0100000000000000 0000 000000000000", "0000 0000000000000002 000000000000"}, // subnormal
		{std.C_LONG_DOUBLE_COMPLEX, // 1.5, minus infinity
			"00000000000000c0 ff3f 000000000000 0000000000000080 ffff 000000000000",
			"3fff 8000000000000000 000000000000 ffff 0000000000000000 000000000000"},
	} {
		native, external := fromHex(c.native), make([]byte, Predefined(c.id).ExternalSize())
		must(PackExternal(external, Buffer{mem.Addr(native), 1, Predefined(c.id)}))
		assert.Equal(t, fromHex(c.external), external, Predefined(c.id))
		assert.Equal(t, native, unpackOne(c.id, c.external), Predefined(c.id))
	}
}

func TestBinary128RoundsToLongDouble(t *testing.T) {
	for external, native := range map[string]string{
		"4000 921fb54442d18469 898cc51701b8": "35c26821a2da0fc9 0040", // pi
		"3fff 0000000000000001 000000000000": "0000000000000080 ff3f", // a tie, down to even
		"3fff 0000000000000003 000000000000": "0200000000000080 ff3f", // a tie, up to even
		"3fff ffffffffffffffff ffffffffffff": "0000000000000080 0040", // into the next exponent
		"0000 ffffffffffffffff ffffffffffff": "0000000000000080 0100", // out of the subnormals
		"7fff 0000000000000000 000000000001": "00000000000000c0 ff7f", // a NaN stays one
	} {
		assert.Equal(t, fromHex(native), unpackOne(std.LONG_DOUBLE, external)[:10], external)
	}
}

func TestExternal32RefusesWhatItCannotHold(t *testing.T) {
	for _, c := range []struct {
		id                int
		fits, misfit, say string
	}{
		{std.LONG, "ffffff7f00000000", "00f2052a01000000", "element 1 of the data (MPI_LONG) is 5000000000,"},
		{std.LONG, "ffffff7f00000000", "0000008000000000", "is 2147483648,"},
		{std.LONG, "00000080ffffffff", "ffffff7fffffffff", "is -2147483649,"},
		{std.UNSIGNED_LONG, "ffffffff00000000", "ffffffffffffffff", "is 18446744073709551615,"},
		{std.WCHAR, "ffff0000", "00f60100", "is U+1F600,"},
		{std.LONG_INT, "0100000000000000 02000000 00000000", "0000000001000000 02000000 00000000", "element 2 of the data (MPI_LONG) is 4294967296,"},
	} {
		native, size := fromHex(c.fits+c.misfit+c.fits), Predefined(c.id).ExternalSize()
		external := make([]byte, 3*size)
		_, err := PackExternal(external, Buffer{mem.Addr(native), 3, Predefined(c.id)})
		assert.Equal(t, std.ERR_CONVERSION, errs.Class(err), c.say)
		assert.ErrorContains(t, err, c.say)
		assert.Equal(t, make([]byte, 2*size), external[size:], c.say)
		assert.Equal(t, native[:Predefined(c.id).Size()], unpackOne(c.id, hex.EncodeToString(external[:size])))
	}
}

func TestBinary128OutsideLongDoubleIsRefused(t *testing.T) {
	for external, say := range map[string]string{
		"fffe ffffffffffffffff ffffffffffff": "is -0x1.ffffffffffffffffffffffffffffp+16383 ",
		"0000 0000000000000000 000000000001": "is 0x0.0000000000000000000000000001p-16382 ",
	} {
		native := make([]byte, 32)
		_, err := UnpackExternal(Buffer{mem.Addr(native), 1, Predefined(std.C_LONG_DOUBLE_COMPLEX)}, fromHex("3fff 0000000000000000 000000000000"+external))
		assert.Equal(t, std.ERR_CONVERSION, errs.Class(err))
		assert.ErrorContains(t, err, say)
		assert.Equal(t, make([]byte, 32), native)
	}
}

func TestOddLongDoublesKeepTheirMeaning(t *testing.T) {
	for native, want := range map[string]string{
		"0000000000000080 0000 000000000000": "0001 0000000000000000 000000000000",
		"0000000000000020 ff3f 000000000000": "7fff c000000000000000 000000000000",
	} {
		external := make([]byte, 16)
		encodeExtended(fromHex(native), external)
		assert.Equal(t, fromHex(want), external)
	}
}
