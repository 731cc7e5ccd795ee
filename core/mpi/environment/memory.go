package environment

import (
	"dunlin/core/check"
	"dunlin/core/errs"
	"dunlin/core/object"
	"dunlin/core/std"
)

// allocations is the memory from MPI_Alloc_mem. A few small blocks are kept when they are freed, since a
// call of C's allocator costs more than the rest of MPI_Alloc_mem.
type allocations struct {
	few    [8]allocation
	others map[uintptr]bool
}

type allocation struct {
	address uintptr
	size    int32
	inUse   bool
}

const largestCached = 64 << 10

// AllocMem implements MPI_Alloc_mem.
func (p *Part) AllocMem(size int64, _ *object.Info) (uintptr, error) {
	if size < 0 {
		return 0, errs.Arg(std.ERR_ARG, "size", "it is negative")
	}
	size = max(size, 1)
	var vacant *allocation
	for i := range p.allocations.few {
		switch a := &p.allocations.few[i]; {
		case a.inUse || size > largestCached:
		case int64(a.size) >= size && int64(a.size) < 2*size:
			a.inUse = true
			return a.address, nil
		case vacant == nil || vacant.address != 0 && a.address == 0:
			vacant = a
		}
	}
	address := p.inst.Host.Allocate(size)
	if address == 0 {
		return 0, errs.Arg(std.ERR_NO_MEM, "size", "there is not that much memory")
	}
	switch p.allocations.forget(address); {
	case vacant != nil:
		p.releaseCached(vacant)
		*vacant = allocation{address, int32(size), true}
	case p.allocations.others == nil:
		p.allocations.others = map[uintptr]bool{address: true}
	default:
		p.allocations.others[address] = true
	}
	return address, nil
}

// forget drops any older block at an address that C's allocator has just returned. The program has given that one
// to free, which other MPIs allow.
func (all *allocations) forget(address uintptr) {
	for i := range all.few {
		if all.few[i].address == address {
			all.few[i] = allocation{}
		}
	}
}

// FreeMem implements MPI_Free_mem.
func (p *Part) FreeMem(base uintptr) error {
	if base == 0 {
		return nil
	}
	for i := range p.allocations.few {
		if a := &p.allocations.few[i]; a.address == base {
			if !a.inUse {
				return p.notAllocated()
			}
			a.inUse = false
			return nil
		}
	}
	if !p.allocations.others[base] {
		if err := p.notAllocated(); err != nil {
			return err
		}
	}
	delete(p.allocations.others, base)
	p.inst.Host.Release(base)
	return nil
}

func (p *Part) notAllocated() error {
	return p.lenience.Tolerate(check.NotFromAllocMem, nil, errs.Arg(std.ERR_BASE, "base", "it is not from MPI_Alloc_mem, or has been freed"))
}

func (p *Part) releaseCached(a *allocation) {
	if a.address != 0 && !a.inUse {
		p.inst.Host.Release(a.address)
		*a = allocation{}
	}
}

// ReleaseCache leaves no block for a leak checker to find but the program's own.
func (p *Part) ReleaseCache() {
	for i := range p.allocations.few {
		p.releaseCached(&p.allocations.few[i])
	}
}
