package datatype

import (
	"encoding/hex"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"dunlin/core/mem"
	"dunlin/core/std"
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
		"7ffe ffffffffffffffff ffffffffffff": "0000000000000080 ff7f", // to infinity
		"7fff 0000000000000000 000000000001": "00000000000000c0 ff7f", // a NaN stays one
	} {
		assert.Equal(t, fromHex(native), unpackOne(std.LONG_DOUBLE, external)[:10], external)
	}
}
