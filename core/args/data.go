package args

import (
	"dunlin/core/datatype"
	"dunlin/core/errs"
	"dunlin/core/handle"
	"dunlin/core/object"
	"dunlin/core/std"
	"dunlin/fabric/sys/mem"
)

// Data is a buffer, count and datatype as the program passed them.
type Data struct {
	Addr  uintptr
	Count int64
	Type  handle.ID
	Names *Names
	// Section is set if the buffer is a Fortran array with gaps.
	Section *datatype.Section
}

// InPlace reports whether the buffer is MPI_IN_PLACE.
func (d *Data) InPlace() bool { return d.Addr == std.IN_PLACE }

// Plain reports whether data of datatype t passes Buffer's checks at once, given that t holds its count.
func (d *Data) Plain(t *object.Datatype) bool {
	return t != nil && t.Committed && d.Section == nil && (d.Addr >= mem.FirstAddress || d.Count == 0)
}

// Borrow is Buffer for a call that is done with the data before it lets go of the lock. It fails
// for anything unusual, and under DUNLIN_CHECK, which needs a request.
func (p *Checker) Borrow(d *Data) (_ datatype.Buffer, ok bool) {
	if t := p.objects.Datatypes.Get(d.Type); d.Plain(t) && t.Holds(d.Count) && !p.inst.Thorough {
		return datatype.Buffer{Addr: d.Addr, Count: d.Count, Type: t.Type}, true
	}
	return datatype.Buffer{}, false
}

// Buffer checks message data.
func (p *Checker) Buffer(d *Data) (datatype.Buffer, error) {
	t := p.objects.Datatypes.Get(d.Type)
	switch {
	case d.Plain(t) && t.Holds(d.Count):
		return datatype.Buffer{Addr: d.Addr, Count: d.Count, Type: t.Pin()}, nil
	case d.Count == 0 && (t == nil || !t.Committed): // MPICH does not look at the datatype then
		return datatype.Bytes(nil), nil
	case t != nil && d.Section != nil:
		return sectionBuffer(d, t)
	case t != nil:
		return CheckBuffer(d.Addr, d.Count, t, d.Names)
	}
	return datatype.Buffer{}, p.objects.Datatypes.Invalid(d.Type, d.Names[2])
}

// DataFor checks the data of a collective, which has a block for each of n ranks. If n is 0, the
// arguments are not significant. It returns the first block.
func (p *Checker) DataFor(n int, d *Data, large int64) (datatype.Buffer, error) {
	if n == 0 {
		return datatype.Buffer{}, nil
	}
	b, err := p.Buffer(d)
	if err == nil {
		err = p.checkBlocksMemory(b, n, large, d.Names)
	}
	return b, err
}

// Operand checks a reduction's buffer.
func (p *Checker) Operand(addr uintptr, count int64, t *object.Datatype, names *Names) (datatype.Buffer, error) {
	b, err := CheckBuffer(addr, count, t, names)
	if err == nil {
		err = p.CheckMemory(addr, b, LargeData, names)
	}
	if t.Handle() == std.CHARACTER && p.inst.ABI == "openmpi" { // the standard gives these no order, and MPICH's is signed
		b.Type = datatype.Predefined(std.UNSIGNED_CHAR)
	}
	return b, err
}

// CheckBuffer checks data whose datatype has been looked up, and pins that.
func CheckBuffer(addr uintptr, count int64, t *object.Datatype, names *Names) (datatype.Buffer, error) {
	b := datatype.Buffer{Addr: addr, Count: count, Type: t.Pin()}
	var err error
	switch {
	case count < 0:
		err = errs.Arg(std.ERR_COUNT, names[1], "it is negative")
	case !t.Committed:
		err = errs.Arg(std.ERR_TYPE, names[2], "the datatype needs MPI_Type_commit first")
	case count > 1 && !t.Holds(count):
		err = errs.Arg(std.ERR_COUNT, names[1], "that many elements of %d bytes do not fit in memory", t.Size())
	case addr < mem.FirstAddress && b.Size() > 0:
		err = checkLowAddress(b, names[0])
	}
	return b, err
}

// checkLowAddress lets only MPI_BOTTOM through, with a datatype of absolute addresses.
func checkLowAddress(b datatype.Buffer, name string) error {
	switch start, _ := b.Type.TrueExtent(); {
	case b.Addr == std.IN_PLACE:
		return errs.Arg(std.ERR_BUFFER, name, "MPI_IN_PLACE is not allowed here")
	case b.Addr+uintptr(start) < mem.FirstAddress:
		return errs.Arg(std.ERR_BUFFER, name, "the buffer is null, and should hold %d bytes", b.Size())
	}
	return nil
}
