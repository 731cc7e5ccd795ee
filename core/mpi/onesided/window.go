package onesided

import (
	"cmp"
	"strconv"

	"dunlin/core/attr"
	"dunlin/core/check"
	"dunlin/core/errs"
	"dunlin/core/info"
	"dunlin/core/object"
	"dunlin/core/rma"
	"dunlin/core/std"
	"dunlin/fabric/sys/mem"
)

func (p *Part) newWin(c *object.Comm, spec rma.Spec, hints *object.Info) (*object.Win, error) {
	switch {
	case c.Inter:
		return nil, c.CheckIntra("comm")
	case spec.Size < 0:
		return nil, errs.Arg(std.ERR_SIZE, "size", "it is negative")
	case spec.Unit <= 0:
		return nil, errs.Arg(std.ERR_DISP, "disp_unit", "it must be at least 1")
	}
	p.inst.StartProgressThread()
	w := &object.Win{Errhandler: p.objects.Errhandlers.Get(std.ERRORS_ARE_FATAL), Hints: info.New()}
	made, err := rma.New(c.Comm, spec, rma.Config{
		Tolerate: func(m *check.Mistake, refusal error) error { return p.lenience.Tolerate(m, w.Errhandler, refusal) },
		Engine:   p.inst.Engine, Process: &p.shared,
		SharedDomain: p.inst.MemoryDomain(c.Comm), MayShare: p.inst.Connection.UsesSharedMemory, Network: p.inst.Connection.RDMA(),
		CreateFile: p.inst.Connection.CreateFile, MapFile: p.inst.Connection.MapFile, MapByToken: p.inst.Connection.MapByToken,
	})
	if err != nil {
		return nil, err
	}
	own := made.LocalMemory()
	w.Predefined = [...]attr.Value{
		0:                                    {Form: attr.Pointer, Word: int64(own.Base)},
		std.WIN_SIZE - std.WIN_BASE:          {Form: attr.Integer, Word: own.Size},
		std.WIN_DISP_UNIT - std.WIN_BASE:     {Form: attr.Integer, Word: own.Unit},
		std.WIN_CREATE_FLAVOR - std.WIN_BASE: {Form: attr.Flavor, Word: int64(spec.Flavor)},
		std.WIN_MODEL - std.WIN_BASE:         {Form: attr.Model, Word: std.WIN_UNIFIED},
	}
	p.objects.AddWin(w, made)
	if spec.Flavor == std.WIN_FLAVOR_SHARED {
		err = w.Hints.Set("alloc_shared_noncontig", strconv.FormatBool(!spec.Contiguous))
	}
	return w, errs.First(err, p.WinSetInfo(w, hints))
}

// WinCreate implements MPI_Win_create.
func (p *Part) WinCreate(base uintptr, size, unit int64, hints *object.Info, c *object.Comm) (*object.Win, error) {
	// From MPI_BOTTOM, a window holds absolute addresses.
	if base < mem.FirstAddress && size > 0 && size <= mem.FirstAddress {
		if err := p.lenience.Tolerate(check.NullWindow, c.Errhandler, errs.Arg(std.ERR_BASE, "base", "the memory is null, and should hold %d bytes", size)); err != nil {
			return nil, err
		}
		size = 0
	}
	return p.newWin(c, rma.Spec{Flavor: std.WIN_FLAVOR_CREATE, Base: base, Size: size, Unit: unit}, hints)
}

// WinCreateDynamic implements MPI_Win_create_dynamic.
func (p *Part) WinCreateDynamic(hints *object.Info, c *object.Comm) (*object.Win, error) {
	return p.newWin(c, rma.Spec{Flavor: std.WIN_FLAVOR_DYNAMIC, Unit: 1}, hints)
}

// WinAllocate implements MPI_Win_allocate.
func (p *Part) WinAllocate(size, unit int64, hints *object.Info, c *object.Comm) (uintptr, *object.Win, error) {
	return withBase(p.newWin(c, rma.Spec{Flavor: std.WIN_FLAVOR_ALLOCATE, Size: size, Unit: unit}, hints))
}

// WinAllocateShared implements MPI_Win_allocate_shared.
func (p *Part) WinAllocateShared(size, unit int64, hints *object.Info, c *object.Comm) (uintptr, *object.Win, error) {
	apart, _ := hints.Hint("alloc_shared_noncontig")
	return withBase(p.newWin(c, rma.Spec{Flavor: std.WIN_FLAVOR_SHARED, Size: size, Unit: unit, Contiguous: apart != "true"}, hints))
}

func withBase(w *object.Win, err error) (uintptr, *object.Win, error) {
	if err != nil {
		return 0, nil, err
	}
	return w.LocalMemory().Base, w, nil
}

// WinSharedQuery implements MPI_Win_shared_query.
func (p *Part) WinSharedQuery(w *object.Win, rank int) (size, unit int64, base uintptr, err error) {
	return w.SharedQuery(rank)
}

// WinAttach implements MPI_Win_attach.
func (p *Part) WinAttach(w *object.Win, base uintptr, size int64) error { return w.Attach(base, size) }

// WinDetach implements MPI_Win_detach.
func (p *Part) WinDetach(w *object.Win, base uintptr) error { return w.Detach(base) }

// WinFree implements MPI_Win_free.
func (p *Part) WinFree(w *object.Win) error {
	if err := w.PrepareFree(); err != nil {
		return err
	}
	return p.objects.FreeWin(w)
}

// WinGetGroup implements MPI_Win_get_group.
func (p *Part) WinGetGroup(w *object.Win) (*object.Group, error) {
	return p.objects.NewGroup(w.Owner.Session, w.Owner.Local.Group, nil)
}

// WinSetName implements MPI_Win_set_name.
func (p *Part) WinSetName(w *object.Win, name string) error {
	p.objects.NameWin(w, name)
	return nil
}

// WinGetName implements MPI_Win_get_name.
func (p *Part) WinGetName(w *object.Win) (string, error) {
	if w == nil {
		return "MPI_WIN_NULL", nil
	}
	return w.Name, nil
}

// winHints are the hints that a window keeps, and their defaults. None changes how it works.
var winHints = [][2]string{
	{"no_locks", "false"}, {"accumulate_ordering", "rar,raw,war,waw"}, {"accumulate_ops", "same_op_no_op"},
	{"mpi_accumulate_granularity", "0"}, {"same_size", "false"}, {"same_disp_unit", "false"},
}

// WinSetInfo implements MPI_Win_set_info.
func (p *Part) WinSetInfo(w *object.Win, hints *object.Info) error {
	for _, hint := range winHints {
		given, _ := hints.Hint(hint[0])
		current, _ := w.Hints.Get(hint[0])
		if err := w.Hints.Set(hint[0], cmp.Or(given, current, hint[1])); err != nil {
			return err
		}
	}
	return nil
}

// WinGetInfo implements MPI_Win_get_info.
func (p *Part) WinGetInfo(w *object.Win) (*object.Info, error) {
	return p.objects.NewInfo(w.Hints.Clone()), nil
}
