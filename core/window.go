package core

import (
	"cmp"
	"strconv"

	"dunlin/core/attr"
	"dunlin/core/check"
	"dunlin/core/errs"
	"dunlin/core/handle"
	"dunlin/core/info"
	"dunlin/core/rma"
	"dunlin/core/std"
	"dunlin/fabric/shm"
	"dunlin/fabric/sys/mem"
)

// A Win is a window, with all that a program can hang on one.
type Win struct {
	*rma.Window
	id         handle.ID
	comm       *Comm // what its requests hold on to
	name       string
	attributes attr.List
	predefined [5]attr.Value // from std.WIN_BASE on
	hints      *info.Info
	errhandler *Errhandler
}

// Handle returns the window's handle.
func (w *Win) Handle() handle.ID { return w.id }

// Label names the window in a message.
func (w *Win) Label() string { return label(w.name, w.id) }

func (p *Process) defineWindowKeys() {
	for id := handle.ID(std.WIN_BASE); id <= std.WIN_MODEL; id++ {
		p.Keys.Define(id, &attr.Key{ID: id, Kind: handle.Win})
	}
}

func (p *Process) newWin(c *Comm, spec rma.Spec, hints *Info) (*Win, error) {
	switch {
	case c.Inter:
		return nil, c.checkIntra("comm")
	case spec.Size < 0:
		return nil, errs.Arg(std.ERR_SIZE, "size", "it is negative")
	case spec.Unit <= 0:
		return nil, errs.Arg(std.ERR_DISP, "disp_unit", "it must be at least 1")
	}
	p.startService()
	w := &Win{errhandler: p.Errhandlers.Get(std.ERRORS_ARE_FATAL), hints: info.New()}
	made, err := rma.New(c.Comm, spec, rma.Config{
		Tolerate: func(m *check.Mistake, refusal error) error { return p.letPass(m, w.errhandler, refusal) },
		Engine:   p.engine, Process: &p.oneSided,
		SharedDomain: p.island(c), MayShare: p.connection.HasRings != nil, Network: p.connection.RDMA(),
		Lend: shm.Lend, Borrow: p.connection.Borrow, Share: p.connection.Share,
	})
	if err != nil {
		return nil, err
	}
	own := made.LocalMemory()
	w.Window, w.comm = made, &Comm{Comm: made.Comm}
	w.predefined = [...]attr.Value{
		0:                                    {Form: attr.Pointer, Word: int64(own.Base)},
		std.WIN_SIZE - std.WIN_BASE:          {Form: attr.Integer, Word: own.Size},
		std.WIN_DISP_UNIT - std.WIN_BASE:     {Form: attr.Integer, Word: own.Unit},
		std.WIN_CREATE_FLAVOR - std.WIN_BASE: {Form: attr.Flavor, Word: int64(spec.Flavor)},
		std.WIN_MODEL - std.WIN_BASE:         {Form: attr.Model, Word: std.WIN_UNIFIED},
	}
	w.id, w.comm.win = p.Wins.Add(w), w
	if spec.Flavor == std.WIN_FLAVOR_SHARED {
		err = w.hints.Set("alloc_shared_noncontig", strconv.FormatBool(!spec.Contiguous))
	}
	return w, firstError(err, p.WinSetInfo(w, hints))
}

// WinCreate implements MPI_Win_create.
func (p *Process) WinCreate(base uintptr, size, unit int64, hints *Info, c *Comm) (*Win, error) {
	// From MPI_BOTTOM, a window holds absolute addresses.
	if base < mem.FirstAddress && size > 0 && size <= mem.FirstAddress {
		if err := p.letPass(check.NullWindow, c.errhandler, errs.Arg(std.ERR_BASE, "base", "the memory is null, and should hold %d bytes", size)); err != nil {
			return nil, err
		}
		size = 0
	}
	return p.newWin(c, rma.Spec{Flavor: std.WIN_FLAVOR_CREATE, Base: base, Size: size, Unit: unit}, hints)
}

// WinCreateDynamic implements MPI_Win_create_dynamic.
func (p *Process) WinCreateDynamic(hints *Info, c *Comm) (*Win, error) {
	return p.newWin(c, rma.Spec{Flavor: std.WIN_FLAVOR_DYNAMIC, Unit: 1}, hints)
}

// WinAllocate implements MPI_Win_allocate.
func (p *Process) WinAllocate(size, unit int64, hints *Info, c *Comm) (uintptr, *Win, error) {
	return withBase(p.newWin(c, rma.Spec{Flavor: std.WIN_FLAVOR_ALLOCATE, Size: size, Unit: unit}, hints))
}

// WinAllocateShared implements MPI_Win_allocate_shared.
func (p *Process) WinAllocateShared(size, unit int64, hints *Info, c *Comm) (uintptr, *Win, error) {
	apart, _ := hints.get("alloc_shared_noncontig")
	return withBase(p.newWin(c, rma.Spec{Flavor: std.WIN_FLAVOR_SHARED, Size: size, Unit: unit, Contiguous: apart != "true"}, hints))
}

func withBase(w *Win, err error) (uintptr, *Win, error) {
	if err != nil {
		return 0, nil, err
	}
	return w.LocalMemory().Base, w, nil
}

// WinSharedQuery implements MPI_Win_shared_query.
func (p *Process) WinSharedQuery(w *Win, rank int) (size, unit int64, base uintptr, err error) {
	return w.SharedQuery(rank)
}

// WinAttach implements MPI_Win_attach.
func (p *Process) WinAttach(w *Win, base uintptr, size int64) error { return w.Attach(base, size) }

// WinDetach implements MPI_Win_detach.
func (p *Process) WinDetach(w *Win, base uintptr) error { return w.Detach(base) }

// WinFree implements MPI_Win_free.
func (p *Process) WinFree(w *Win) error {
	if err := w.PrepareFree(); err != nil {
		return err
	}
	if err := w.attributes.Clear(w.id); err != nil {
		return err
	}
	p.Wins.Remove(w.id)
	p.Page.SetName(int32(w.id), "")
	return firstError(w.Free(), p.ErrhandlerFree(w.errhandler))
}

// WinGetGroup implements MPI_Win_get_group.
func (p *Process) WinGetGroup(w *Win) (*Group, error) { return p.CommGroup(w.comm) }

// WinSetName implements MPI_Win_set_name.
func (p *Process) WinSetName(w *Win, name string) error {
	w.name = objectName(name)
	p.Page.SetName(int32(w.id), w.name)
	return nil
}

// WinGetName implements MPI_Win_get_name.
func (p *Process) WinGetName(w *Win) (string, error) {
	if w == nil {
		return "MPI_WIN_NULL", nil
	}
	return w.name, nil
}

// winHints are the hints that a window keeps, and their defaults. None changes how it works.
var winHints = [][2]string{
	{"no_locks", "false"}, {"accumulate_ordering", "rar,raw,war,waw"}, {"accumulate_ops", "same_op_no_op"},
	{"mpi_accumulate_granularity", "0"}, {"same_size", "false"}, {"same_disp_unit", "false"},
}

// WinSetInfo implements MPI_Win_set_info.
func (p *Process) WinSetInfo(w *Win, hints *Info) error {
	for _, hint := range winHints {
		given, _ := hints.get(hint[0])
		current, _ := w.hints.Get(hint[0])
		if err := w.hints.Set(hint[0], cmp.Or(given, current, hint[1])); err != nil {
			return err
		}
	}
	return nil
}

// WinGetInfo implements MPI_Win_get_info.
func (p *Process) WinGetInfo(w *Win) (*Info, error) { return p.newInfo(w.hints.Clone()), nil }
