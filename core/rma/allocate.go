package rma

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"
	"unsafe"

	"golang.org/x/sys/unix"

	"dunlin/core/coll"
	"dunlin/core/comm"
	"dunlin/core/datatype"
	"dunlin/core/errs"
	"dunlin/core/op"
	"dunlin/core/sched"
	"dunlin/core/std"
	"dunlin/fabric/sys/mem"
)

// allocate gives the window its memory: one mapping for the members on a host, with their controls
// and signals first.
func (w *Window) allocate(infos []memberInfo, config Config) error {
	var near []int32
	for rank, c := range infos {
		if int(c.domain) == config.SharedDomain {
			near = append(near, int32(rank))
		}
	}
	alone, mustShare := []int32{w.Comm.Rank}, w.Flavor == std.WIN_FLAVOR_SHARED
	if mustShare && len(near) < len(infos) {
		return errs.Arg(std.ERR_RMA_SHARED, "comm", "its ranks cannot all share memory: make one with MPI_Comm_split_type")
	}
	if !mustShare && !config.MayShare {
		near = alone
	}
	first := &infos[near[0]]
	if w.mapTogether(infos, near, func(size int) ([]byte, func(), error) {
		memory, err := config.MapFile(first.file, size)
		return memory, nil, err
	}) == nil {
		return nil
	}
	err := w.mapTogether(infos, near, func(size int) ([]byte, func(), error) {
		return config.MapByToken(string(first.token[:]), len(near), size)
	})
	if err == nil || mustShare {
		return err
	}
	return w.mapTogether(infos, alone, nil) // a limit on files, say, does not apply to this
}

// mapTogether succeeds on every member or on none. It calls share only if there are several near ranks.
func (w *Window) mapTogether(infos []memberInfo, near []int32, share func(size int) (memory []byte, done func(), err error)) error {
	contiguous := w.Flavor == std.WIN_FLAVOR_SHARED && slices.ContainsFunc(infos, func(c memberInfo) bool { return c.contiguous })
	offsets, size, err := layOut(infos, near, contiguous)
	switch {
	case err != nil:
	case len(near) == 1:
		w.mapping, err = unix.Mmap(-1, 0, int(size), unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANON)
	default:
		var done func()
		if w.mapping, done, err = share(int(size)); done != nil {
			defer done()
		}
	}
	if err == nil {
		w.useMapping(near, offsets, contiguous)
	}
	if failed, agreeErr := w.lastToFail(err != nil); failed >= 0 || agreeErr != nil {
		w.unmap()
		return errs.Arg(std.ERR_NO_MEM, "size", "the window cannot be allocated: %v", cmp.Or(err, agreeErr, fmt.Errorf("that failed on rank %d", failed)))
	}
	return nil
}

// layOut returns where each near rank's memory lies in the mapping, after the bias, the controls and the pairs.
func layOut(infos []memberInfo, near []int32, contiguous bool) (offsets []int64, size int64, err error) {
	page := int64(os.Getpagesize())
	var host unix.Sysinfo_t
	if err := unix.Sysinfo(&host); err != nil {
		return nil, 0, err
	}
	// Shared memory is not accounted for until it is touched, when it would be too late for an error.
	limit := int64(host.Totalram+host.Totalswap) * int64(host.Unit)
	size = int64(len(near))*int64(unsafe.Sizeof(control{})) + int64(pairsAmong(len(near)))*int64(unsafe.Sizeof(pair{})) + int64(unsafe.Sizeof(bias{}))
	for i, rank := range near {
		if i == 0 || !contiguous {
			size = (size + page - 1) &^ (page - 1)
		}
		if infos[rank].size > limit-size {
			return nil, 0, errors.New("it is larger than this host's memory")
		}
		offsets, size = append(offsets, size), size+infos[rank].size
	}
	return offsets, size, nil
}

func (w *Window) useMapping(near []int32, offsets []int64, contiguous bool) {
	start := mem.Addr(w.mapping)
	w.bias = mem.At[bias](start)
	controls := mem.Slice[control](start+unsafe.Sizeof(bias{}), len(near))
	w.pairs = mem.Slice[pair](mem.Addr(controls)+uintptr(len(near))*unsafe.Sizeof(control{}), pairsAmong(len(near)))
	for i, rank := range near {
		t := &w.targets[rank]
		t.Base, t.control = start+uintptr(offsets[i]), &controls[i]
		if t.Size == 0 && w.Flavor == std.WIN_FLAVOR_SHARED && !contiguous {
			t.Base = 0 // as in MPICH and Open MPI
		}
	}
	w.near, w.nearIndex = near, slices.Index(near, w.Comm.Rank)
	if w.own = &controls[w.nearIndex]; len(near) < len(w.targets) {
		w.bias = nil
	}
}

func (w *Window) unmap() {
	if w.mapping == nil {
		return
	}
	_ = unix.Munmap(w.mapping) // it cannot fail for a whole mapping
	for _, rank := range w.near {
		w.targets[rank].Base, w.targets[rank].control = 0, nil
	}
	w.mapping, w.own, w.pairs, w.bias = nil, nil, nil, nil
}

// lastToFail returns the highest rank that failed, or -1.
func (w *Window) lastToFail(failed bool) (int32, error) {
	rank := []int32{-1}
	if failed {
		rank[0] = w.Comm.Rank
	}
	err := w.Comm.Perform(func(s *sched.Schedule) {
		value := comm.Data(s, rank)
		value.Count, value.Type = 1, datatype.Predefined(std.INT32_T)
		coll.Allreduce(s.Local(), value, value, op.Predefined(std.MAX))
	})
	return rank[0], err
}

// SharedQuery implements MPI_Win_shared_query. Memory that loads cannot reach has size 0.
func (w *Window) SharedQuery(rank int) (size, unit int64, base uintptr, err error) {
	if w.Flavor == std.WIN_FLAVOR_DYNAMIC {
		return 0, 0, 0, errs.Arg(std.ERR_RMA_FLAVOR, "win", "a dynamic window has no memory to query")
	}
	if rank == std.PROC_NULL {
		rank = max(0, slices.IndexFunc(w.targets, func(t target) bool { return t.Size > 0 }))
	}
	if err := w.checkRank(rank, "rank"); err != nil {
		return 0, 0, 0, err
	}
	t := &w.targets[rank]
	if t.control == nil {
		return 0, t.Unit, 0, nil
	}
	return t.Size, t.Unit, t.Base, nil
}
