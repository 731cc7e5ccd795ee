package core

import (
	"math"

	"dunlin/core/datatype"
	"dunlin/core/errs"
	"dunlin/core/handle"
	"dunlin/core/mem"
	"dunlin/core/std"
)

// Invalid stands for a value that is none of the constants that its parameter takes.
const Invalid = math.MinInt32 + 1

// Names are the names of the parameters in a Data or Blocks, in their order.
type Names [4]string

// Data is a buffer, count and datatype as the program passed them.
type Data struct {
	Addr  uintptr
	Count int64
	Type  handle.ID
	Names *Names
	// Section is set if the buffer is a Fortran array with gaps.
	Section *datatype.Section
}

func (d *Data) inPlace() bool { return d.Addr == std.IN_PLACE }

// Blocks is a buffer with a count and a displacement for each rank. With Types, each has its own
// datatype too, and displacements count bytes.
type Blocks struct {
	Addr           uintptr
	Counts, Displs Array
	Type           handle.ID
	Types          Array
	Names          *Names
}

// An Array is a program's array of integers whose length only the core knows.
type Array struct {
	Addr  uintptr
	Width uintptr // of an element; 0 if there is no such array
	// Translate, if set, gives an element's value in the core's numbering.
	Translate func(int64) int64
}

func (a *Array) at(i int) int64 {
	value := mem.Integer(a.Addr+uintptr(i)*a.Width, a.Width)
	if a.Translate != nil {
		return a.Translate(value)
	}
	return value
}

// check refuses a null array that should have n elements.
func (a *Array) check(n int, name string) error {
	if n > 0 && a.Addr < firstAddress {
		return errs.Arg(std.ERR_ARG, name, "it must be an array of %d elements", n)
	}
	return nil
}

func (a *Array) ints(n int, name string) ([]int, error) {
	if err := a.check(n, name); err != nil {
		return nil, err
	}
	values := make([]int, n)
	for i := range values {
		values[i] = int(a.at(i))
	}
	return values, nil
}

// firstAddress is the lowest address that a program's data can have.
const firstAddress = 4096

// buffer checks message data.
func (p *Process) buffer(d *Data) (datatype.Buffer, error) {
	t := p.Datatypes.Get(d.Type)
	switch {
	case t != nil && d.Section != nil:
		return sectionBuffer(d, t)
	case t != nil:
		return checkBuffer(d.Addr, d.Count, t, d.Names)
	case d.Count == 0 && d.Type == std.DATATYPE_NULL: // programs get away with this on MPICH
		return datatype.Bytes(nil), nil
	}
	return datatype.Buffer{}, p.Datatypes.Invalid(d.Type, d.Names[2])
}

func checkBuffer(addr uintptr, count int64, t *Datatype, names *Names) (datatype.Buffer, error) {
	b := datatype.Buffer{Addr: addr, Count: count, Type: t.Type}
	var err error
	switch {
	case count < 0:
		err = errs.Arg(std.ERR_COUNT, names[1], "it is negative")
	case !t.Committed():
		err = errs.Arg(std.ERR_TYPE, names[2], "the datatype needs MPI_Type_commit first")
	case count > 1 && !t.Holds(count):
		err = errs.Arg(std.ERR_COUNT, names[1], "that many elements of %d bytes do not fit in memory", t.Size())
	case addr < firstAddress && b.Size() > 0:
		err = checkLowAddress(b, names[0])
	}
	return b, err
}

// checkLowAddress lets only MPI_BOTTOM through, with a datatype of absolute addresses.
func checkLowAddress(b datatype.Buffer, name string) error {
	switch start, _ := b.Type.TrueExtent(); {
	case b.Addr == std.IN_PLACE:
		return errs.Arg(std.ERR_BUFFER, name, "MPI_IN_PLACE is not allowed here")
	case b.Addr+uintptr(start) < firstAddress:
		return errs.Arg(std.ERR_BUFFER, name, "the buffer is null, and should hold %d bytes", b.Size())
	}
	return nil
}

// blocks checks the first n blocks, and returns them in the memory of space.
func (p *Process) blocks(b *Blocks, n int, space *[]datatype.Buffer) ([]datatype.Buffer, error) {
	names := Names{b.Names[0], b.Names[1], b.Names[3]}
	typed := b.Types.Width != 0
	err := firstError(b.Counts.check(n, b.Names[1]), b.Displs.check(n, b.Names[2]))
	if typed {
		err = firstError(err, b.Types.check(n, b.Names[3]))
	}
	*space = (*space)[:0]
	for i := 0; i < n && err == nil; i++ {
		count, id := b.Counts.at(i), b.Type
		if count == 0 { // programs leave such a block's datatype null
			*space = append(*space, datatype.Bytes(nil))
			continue
		}
		if typed {
			id = handle.ID(b.Types.at(i))
		}
		var block datatype.Buffer
		if block, err = p.block(b, i, count, id, names); err == nil {
			*space = append(*space, block)
		}
	}
	return *space, err
}

func (p *Process) block(b *Blocks, i int, count int64, id handle.ID, names Names) (datatype.Buffer, error) {
	if count < 0 {
		return datatype.Buffer{}, errs.Arg(std.ERR_COUNT, names[1], "element %d is %d", i, count)
	}
	t, err := p.Datatypes.Find(id, names[2])
	if err != nil {
		return datatype.Buffer{}, err
	}
	offset := b.Displs.at(i)
	if b.Types.Width == 0 {
		_, extent := t.Extent()
		offset *= extent
	}
	if b.Addr == std.IN_PLACE {
		offset = 0 // so that the check sees it
	}
	return checkBuffer(b.Addr+uintptr(offset), count, t, &names)
}

func firstError(errors ...error) error {
	for _, err := range errors {
		if err != nil {
			return err
		}
	}
	return nil
}
