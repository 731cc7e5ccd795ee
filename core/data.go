package core

import (
	"math"
	"math/bits"

	"dunlin/core/datatype"
	"dunlin/core/errs"
	"dunlin/core/handle"
	"dunlin/core/std"
	"dunlin/fabric/sys/mem"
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
	if n > 0 && a.Addr < mem.FirstAddress {
		return errs.Arg(std.ERR_ARG, name, "it must be an array of %d elements", n)
	}
	return nil
}

func (a *Array) ints(n int, name string) ([]int, error) {
	if err := firstError(a.check(n, name), CheckArray(a.Addr, a.Width, n, name)); err != nil {
		return nil, err
	}
	values := make([]int, n)
	for i := range values {
		values[i] = int(a.at(i))
	}
	return values, nil
}

// plainly reports whether it takes only a glance to see that data of datatype t passes buffer's checks.
func (d *Data) plainly(t *Datatype) bool {
	return t != nil && t.committed && d.Section == nil && (d.Addr >= mem.FirstAddress || d.Count == 0)
}

// borrow is buffer for a call that is done with the data before it lets go of the lock. It fails
// for anything unusual, and under DUNLIN_CHECK, which needs a Request.
func (p *Process) borrow(d *Data) (_ datatype.Buffer, ok bool) {
	if t := p.Datatypes.Get(d.Type); d.plainly(t) && t.Holds(d.Count) && !p.thorough {
		return datatype.Buffer{Addr: d.Addr, Count: d.Count, Type: t.Type}, true
	}
	return datatype.Buffer{}, false
}

// buffer checks message data.
func (p *Process) buffer(d *Data) (datatype.Buffer, error) {
	t := p.Datatypes.Get(d.Type)
	switch {
	case d.plainly(t) && t.Holds(d.Count):
		return datatype.Buffer{Addr: d.Addr, Count: d.Count, Type: t.pin()}, nil
	case d.Count == 0 && (t == nil || !t.Committed()): // MPICH does not look at the datatype then
		return datatype.Bytes(nil), nil
	case t != nil && d.Section != nil:
		return sectionBuffer(d, t)
	case t != nil:
		return checkBuffer(d.Addr, d.Count, t, d.Names)
	}
	return datatype.Buffer{}, p.Datatypes.Invalid(d.Type, d.Names[2])
}

// dataFor checks the data of a collective, which has a block for each of n ranks. If n is 0, the
// arguments are not significant. It returns the first block.
func (p *Process) dataFor(n int, d *Data, large int64) (datatype.Buffer, error) {
	if n == 0 {
		return datatype.Buffer{}, nil
	}
	b, err := p.buffer(d)
	if err == nil {
		err = p.useBlocks(b, n, large, d.Names)
	}
	return b, err
}

// operand checks a reduction's buffer.
func (p *Process) operand(addr uintptr, count int64, t *Datatype, names *Names) (datatype.Buffer, error) {
	b, err := checkBuffer(addr, count, t, names)
	if err == nil {
		err = p.use(addr, b, largeData, names)
	}
	if t.id == std.CHARACTER && p.ABI == "openmpi" { // the standard gives these no order, and MPICH's is signed
		b.Type = datatype.Predefined(std.UNSIGNED_CHAR)
	}
	return b, err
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

// blocks checks the first n blocks, and returns them in the memory of space. If there are peers, the
// block of one that is MPI_PROC_NULL is not significant.
func (p *Process) blocks(b *Blocks, n int, peers []int, large int64, space *[]datatype.Buffer) ([]datatype.Buffer, error) {
	names := Names{b.Names[0], b.Names[1], b.Names[3]}
	*space = (*space)[:0]
	for i := range n {
		block := datatype.Bytes(nil)
		if peers == nil || peers[i] != std.PROC_NULL {
			err := b.Counts.check(n, b.Names[1])
			if err == nil && b.Counts.at(i) != 0 { // programs leave an empty block's datatype null
				if block, err = p.block(b, i, n, &names); err == nil {
					err = p.use(b.Addr, block, large, &names)
				}
			}
			if err != nil {
				return nil, err
			}
		}
		*space = append(*space, block)
	}
	return *space, nil
}

func (p *Process) block(b *Blocks, i, n int, names *Names) (datatype.Buffer, error) {
	count, id, typed := b.Counts.at(i), b.Type, b.Types.Width != 0
	if count < 0 {
		return datatype.Buffer{}, errs.Arg(std.ERR_COUNT, names[1], "element %d is %d", i, count)
	}
	if err := b.Displs.check(n, b.Names[2]); err != nil {
		return datatype.Buffer{}, err
	}
	if typed {
		if err := b.Types.check(n, names[2]); err != nil {
			return datatype.Buffer{}, err
		}
		id = handle.ID(b.Types.at(i))
	}
	t, err := p.Datatypes.Find(id, names[2])
	if err != nil {
		return datatype.Buffer{}, err
	}
	displacement, unit := b.Displs.at(i), int64(1)
	if !typed {
		_, unit = t.Extent()
	}
	const addressSpace = 1 << 57
	if high, low := bits.Mul64(uint64(max(displacement, -displacement)), uint64(max(unit, -unit))); high != 0 || low >= addressSpace {
		return datatype.Buffer{}, errs.Arg(std.ERR_ARG, b.Names[2], "element %d is %d, which in units of %d bytes is beyond any memory", i, displacement, unit)
	}
	if b.Addr == std.IN_PLACE {
		displacement = 0 // so that the check sees it
	}
	return checkBuffer(b.Addr+uintptr(displacement*unit), count, t, names)
}

func firstError(errors ...error) error {
	for _, err := range errors {
		if err != nil {
			return err
		}
	}
	return nil
}
