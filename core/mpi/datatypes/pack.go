package datatypes

import (
	"fmt"

	"dunlin/core/args"
	"dunlin/core/datatype"
	"dunlin/core/errs"
	"dunlin/core/lenience"
	"dunlin/core/object"
	"dunlin/core/std"
	"dunlin/fabric/sys/mem"
)

// A packedSpace is the packed side of a pack or unpack call.
type packedSpace struct {
	addr           uintptr
	size, position int64
	addrName       string
	sizeName       string
}

// take returns the next n bytes.
func (s packedSpace) take(n int64) ([]byte, error) {
	switch {
	case s.size < 0:
		return nil, errs.Arg(std.ERR_COUNT, s.sizeName, "it is negative")
	case s.position < 0:
		return nil, errs.Arg(std.ERR_ARG, "position", "it is negative")
	case n > s.size-s.position:
		return nil, errs.Arg(std.ERR_TRUNCATE, s.sizeName, "the data takes %d bytes from position %d on", n, s.position)
	case n > 0 && s.addr < mem.FirstAddress:
		return nil, errs.Arg(std.ERR_BUFFER, s.addrName, "it is null")
	}
	return mem.Bytes(s.addr+uintptr(s.position), int(n)), nil
}

func checkDatarep(name string) error {
	if name != "external32" {
		return errs.Arg(std.ERR_UNSUPPORTED_DATAREP, "datarep", "the only representation is \"external32\"")
	}
	return nil
}

// convert moves data between its own layout and the packed space, and returns the new position.
func (p *Part) convert(data *args.Data, space packedSpace, size func(*datatype.Type) int64, move func(packed []byte, b datatype.Buffer) error) (int64, error) {
	b, err := p.args.Buffer(data)
	if err != nil {
		return 0, err
	}
	packed, err := space.take(b.Count * size(b.Type))
	if err == nil {
		err = errs.First(p.args.CheckMemory(space.addr, datatype.Bytes(packed), args.LargeData, &args.Names{space.addrName, space.sizeName}), p.args.CheckMemory(data.Addr, b, args.LargeData, data.Names))
	}
	if err != nil {
		return 0, err
	}
	return space.position + int64(len(packed)), move(packed, b)
}

// packPlainly does a pack or unpack in which nothing is unusual, and reports whether it has. It keeps
// nothing, so it does not pin the type.
func (p *Part) packPlainly(data *args.Data, packed uintptr, size, position int64, unpacking bool) (end int64, done bool) {
	t := p.objects.Datatypes.Get(data.Type)
	if !data.Plain(t) || !t.Holds(data.Count) || packed < mem.FirstAddress || p.args.HasCopies() {
		return 0, false
	}
	n := data.Count * t.Size()
	if n >= args.LargeData || size|position < 0 || n > size-position {
		return 0, false
	}
	datatype.Buffer{Addr: data.Addr, Count: data.Count, Type: t.Type}.Move(packed+uintptr(position), n, unpacking)
	return position + n, true
}

// Pack implements MPI_Pack.
func (p *Part) Pack(data *args.Data, out uintptr, size, position int64, _ *object.Comm) (int64, error) {
	if end, done := p.packPlainly(data, out, size, position, false); done {
		return end, nil
	}
	return p.convert(data, packedSpace{out, size, position, "outbuf", "outsize"}, (*datatype.Type).Size, func(packed []byte, b datatype.Buffer) error {
		b.Pack(packed)
		return nil
	})
}

// Unpack implements MPI_Unpack.
func (p *Part) Unpack(in uintptr, size, position int64, data *args.Data, c *object.Comm) (int64, error) {
	if end, done := p.packPlainly(data, in, size, position, true); done {
		return end, nil
	}
	space := packedSpace{in, size, position, "inbuf", "insize"}
	unpack := func(packed []byte, b datatype.Buffer) error {
		b.Unpack(packed)
		return nil
	}
	end, err := p.convert(data, space, (*datatype.Type).Size, unpack)
	if errs.Class(err) != std.ERR_TRUNCATE || position > size {
		return end, err
	} else if !p.inst.Tolerant && (size > 0 || !p.lenience.IgnoresErrors(c)) {
		return end, lenience.Tolerable(err)
	}
	// MPICH unpacks the elements that there are, and every vendor takes an empty buffer.
	p.lenience.Warn(c, "an unpacking%s finds less data than its count says", fmt.Sprintf("%d bytes", size-position))
	data.Count = (size - position) / p.objects.Datatypes.Get(data.Type).Size()
	return p.convert(data, space, (*datatype.Type).Size, unpack)
}

// PackExternal implements MPI_Pack_external.
func (p *Part) PackExternal(datarep string, data args.Data, out uintptr, size, position int64) (int64, error) {
	if err := checkDatarep(datarep); err != nil {
		return 0, err
	}
	return p.convert(&data, packedSpace{out, size, position, "outbuf", "outsize"}, (*datatype.Type).ExternalSize, func(packed []byte, b datatype.Buffer) error {
		_, err := datatype.PackExternal(packed, b)
		return err
	})
}

// UnpackExternal implements MPI_Unpack_external.
func (p *Part) UnpackExternal(datarep string, in uintptr, size, position int64, data args.Data) (int64, error) {
	if err := checkDatarep(datarep); err != nil {
		return 0, err
	}
	return p.convert(&data, packedSpace{in, size, position, "inbuf", "insize"}, (*datatype.Type).ExternalSize, func(packed []byte, b datatype.Buffer) error {
		_, err := datatype.UnpackExternal(b, packed)
		return err
	})
}

func errPackedCount() error {
	return errs.Arg(std.ERR_COUNT, "incount", "it is negative, or too large for memory")
}

// PackSize implements MPI_Pack_size.
func (p *Part) PackSize(count int64, t *object.Datatype, _ *object.Comm) (int64, error) {
	if !t.Holds(count) {
		return 0, errPackedCount()
	}
	return count * t.Size(), nil
}

// PackExternalSize implements MPI_Pack_external_size.
func (p *Part) PackExternalSize(datarep string, count int64, t *object.Datatype) (int64, error) {
	_, err := p.PackSize(count, t, nil)
	return count * t.ExternalSize(), errs.First(checkDatarep(datarep), err)
}
