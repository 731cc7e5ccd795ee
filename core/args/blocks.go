package args

import (
	"math/bits"

	"dunlin/core/datatype"
	"dunlin/core/errs"
	"dunlin/core/handle"
	"dunlin/core/std"
)

// Blocks is a buffer with a count and a displacement for each rank. With Types, each has its own
// datatype too, and displacements count bytes.
type Blocks struct {
	Addr           uintptr
	Counts, Displs Array
	Type           handle.ID
	Types          Array
	Names          *Names
}

// Blocks checks the first n blocks, and returns them in the memory of space. If there are peers, the
// block of one that is MPI_PROC_NULL is not significant.
func (p *Checker) Blocks(b *Blocks, n int, peers []int, large int64, space *[]datatype.Buffer) ([]datatype.Buffer, error) {
	names := Names{b.Names[0], b.Names[1], b.Names[3]}
	*space = (*space)[:0]
	for i := range n {
		block := datatype.Bytes(nil)
		if peers == nil || peers[i] != std.PROC_NULL {
			err := b.Counts.Check(n, b.Names[1])
			if err == nil && b.Counts.At(i) != 0 { // programs leave an empty block's datatype null
				if block, err = p.block(b, i, n, &names); err == nil {
					err = p.CheckMemory(b.Addr, block, large, &names)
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

func (p *Checker) block(b *Blocks, i, n int, names *Names) (datatype.Buffer, error) {
	count, id, typed := b.Counts.At(i), b.Type, b.Types.Width != 0
	if count < 0 {
		return datatype.Buffer{}, errs.Arg(std.ERR_COUNT, names[1], "element %d is %d", i, count)
	}
	if err := b.Displs.Check(n, b.Names[2]); err != nil {
		return datatype.Buffer{}, err
	}
	if typed {
		if err := b.Types.Check(n, names[2]); err != nil {
			return datatype.Buffer{}, err
		}
		id = handle.ID(b.Types.At(i))
	}
	t, err := p.objects.Datatypes.Find(id, names[2])
	if err != nil {
		return datatype.Buffer{}, err
	}
	displacement, unit := b.Displs.At(i), int64(1)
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
	return CheckBuffer(b.Addr+uintptr(displacement*unit), count, t, names)
}
