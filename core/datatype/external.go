package datatype

import (
	"slices"

	"dunlin/core/errs"
	"dunlin/core/std"
)

// ExternalSize returns the bytes that one item takes in the external32 representation. It is never
// more than Size.
func (t *Type) ExternalSize() int64 { return t.externalSize }

// PackExternal writes b at the start of dst as external32, and returns the number of bytes.
func PackExternal(dst []byte, b Buffer) (int64, error) {
	return convertExternal(dst, "outsize", b, func(c *Cursor, scalar *Type, native, external []byte) {
		c.Pack(native)
		eachNumber(scalar, native, external, encodeNumber)
	})
}

// UnpackExternal fills b from the external32 data at the start of src, and returns the number of
// bytes that it has read.
func UnpackExternal(b Buffer, src []byte) (int64, error) {
	return convertExternal(src, "insize", b, decodeValues)
}

// UnpackExternalPrefix stores the values that src holds whole, which may be fewer than b has room for.
func UnpackExternalPrefix(b Buffer, src []byte) { convertValues(src, b, decodeValues) }

func decodeValues(c *Cursor, scalar *Type, native, external []byte) {
	eachNumber(scalar, native, external, decodeNumber)
	c.Unpack(native)
}

// A conversion moves the cursor's next values, all of one scalar type, by way of native.
type conversion func(c *Cursor, scalar *Type, native, external []byte)

func convertExternal(external []byte, sizeName string, b Buffer, convert conversion) (int64, error) {
	if b.Size() == 0 {
		return 0, nil
	}
	total := b.Count * b.Type.externalSize
	if total > int64(len(external)) {
		return 0, errs.Arg(std.ERR_TRUNCATE, sizeName, "the data takes %d bytes, and %d are left", total, len(external))
	}
	convertValues(external, b, convert)
	return total, nil
}

// convertValues stops at the first value that external has no room for.
func convertValues(external []byte, b Buffer, convert conversion) {
	var c Cursor
	c.Reset(b)
	s := stages.Get().(*stage)
	defer stages.Put(s)
	b.Type.eachScalarRun(b.Count, func(scalar *Type, count int64) {
		for count > 0 {
			n := min(count, int64(len(s))/scalar.size, int64(len(external))/scalar.externalSize)
			if n == 0 {
				external = nil
				return
			}
			convert(&c, scalar, s[:n*scalar.size], external[:n*scalar.externalSize])
			external = external[n*scalar.externalSize:]
			count -= n
		}
	})
}

// eachScalarRun spells out the signature of count items.
func (t *Type) eachScalarRun(count int64, visit func(scalar *Type, count int64)) {
	if t.basic != nil && t.basic.kind != Pair {
		visit(t.basic, count*t.elements)
		return
	}
	for range count {
		for member, n := range t.members {
			member.eachScalarRun(n, visit)
		}
	}
}

// eachNumber pairs up the two forms of each number. A complex value is two numbers.
func eachNumber(scalar *Type, native, external []byte, convert func(kind Kind, native, external []byte)) {
	size, externalSize := scalar.size, scalar.externalSize
	if scalar.kind.isComplex() {
		size, externalSize = size/2, externalSize/2
	}
	for ; len(native) > 0; native, external = native[size:], external[externalSize:] {
		convert(scalar.kind, native[:size], external[:externalSize])
	}
}

// encodeNumber keeps the low bytes of an integer that is narrower in external32. Like the rest of
// the library, it takes the host to be little-endian.
func encodeNumber(kind Kind, native, external []byte) {
	if kind == Extended || kind == ExtendedComplex {
		encodeExtended(native, external)
		return
	}
	copy(external, native)
	slices.Reverse(external)
}

func decodeNumber(kind Kind, native, external []byte) {
	if kind == Extended || kind == ExtendedComplex {
		decodeExtended(native, external)
		return
	}
	n := copy(native, external)
	slices.Reverse(native[:n])
	var fill byte
	if kind == Signed && int8(external[0]) < 0 {
		fill = 0xff
	}
	for i := n; i < len(native); i++ {
		native[i] = fill
	}
}
