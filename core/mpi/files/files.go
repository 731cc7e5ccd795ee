// Package files has the calls of MPI-IO. core/mpiio does their work.
package files

import (
	"fmt"

	"dunlin/core/args"
	"dunlin/core/errs"
	"dunlin/core/instance"
	"dunlin/core/mpiio"
	"dunlin/core/object"
	"dunlin/core/request"
	"dunlin/core/std"
	"dunlin/fabric/sys/freelist"
)

// A Part is one rank's share of this package.
type Part struct {
	inst     *instance.Instance
	objects  *object.Tables
	args     *args.Checker
	requests *request.Pool

	representations map[string]*mpiio.Representation
	failedOpen      error                    // the last call of MPI_File_open, if it failed
	splits          map[*object.File]*access // between a _begin and its _end
	freeAccesses    freelist.List[access]
}

// New returns a Part.
func New(inst *instance.Instance, objects *object.Tables, checker *args.Checker, requests *request.Pool) Part {
	return Part{inst: inst, objects: objects, args: checker, requests: requests,
		representations: mpiio.Representations(), splits: map[*object.File]*access{},
	}
}

// warnOnce speaks up about lost data, since errors on files return by default and many programs never look.
func (p *Part) warnOnce(f *object.File, err error, consequence string) {
	if !f.Warned && !f.ErrhandlerSet {
		f.Warned = true
		p.inst.Say(fmt.Sprintf("%v (%s); %s", err, std.ErrorName(errs.Class(err)), consequence))
	}
}

// NullFileUsed is told of a call that needs a file and got MPI_FILE_NULL.
func (p *Part) NullFileUsed() {
	if p.failedOpen != nil {
		p.warnOnce(p.objects.FileOrNull(nil), p.failedOpen, "the program goes on to use the file, and those calls do nothing")
	}
}

// AwaitAccesses waits for accesses that the program has not.
func (p *Part) AwaitAccesses() {
	for f := range p.objects.Files.All {
		f.WaitIdle()
	}
}

// FileOpen implements MPI_File_open.
func (p *Part) FileOpen(c *object.Comm, name string, mode int, hints *object.Info) (*object.File, error) {
	if err := c.CheckIntra("comm"); err != nil {
		return nil, err
	}
	p.inst.StartProgressThread()
	opened, err := mpiio.Open(p.inst.Engine, c.Comm, name, mode, hints.Contents(), p.inst.Host.Get)
	if p.failedOpen = err; err != nil {
		return nil, err
	}
	f := p.objects.NewFile(c, opened)
	f.OnWriteError = func(err error) { p.warnOnce(f, err, "the program gets an error code, and may not notice") }
	return f, nil
}

// FileClose implements MPI_File_close.
func (p *Part) FileClose(f *object.File) error {
	if split := p.splits[f]; split != nil {
		delete(p.splits, f)
		_ = split.Free() // which cannot fail
	}
	return p.objects.CloseFile(f)
}

// FileDelete implements MPI_File_delete.
func (p *Part) FileDelete(name string, _ *object.Info) (err error) {
	p.inst.Unlocked(func() { err = mpiio.Delete(name) })
	return err
}

// FileSetSize implements MPI_File_set_size.
func (p *Part) FileSetSize(f *object.File, size int64) error { return f.SetSize(size) }

// FilePreallocate implements MPI_File_preallocate.
func (p *Part) FilePreallocate(f *object.File, size int64) error { return f.Preallocate(size) }

// FileGetSize implements MPI_File_get_size.
func (p *Part) FileGetSize(f *object.File) (int64, error) { return f.Size() }

// FileGetGroup implements MPI_File_get_group.
func (p *Part) FileGetGroup(f *object.File) (*object.Group, error) {
	return p.objects.NewGroup(f.Owner.Session, f.Owner.Local.Group, nil)
}

// FileGetAmode implements MPI_File_get_amode.
func (p *Part) FileGetAmode(f *object.File) (int, error) { return f.Mode, nil }

// FileSetInfo implements MPI_File_set_info.
func (p *Part) FileSetInfo(f *object.File, hints *object.Info) error {
	f.SetHints(hints.Contents())
	return nil
}

// FileGetInfo implements MPI_File_get_info.
func (p *Part) FileGetInfo(f *object.File) (*object.Info, error) {
	used := f.Hints()
	return p.objects.NewInfo(used), used.Set("mpi_memory_alloc_kinds", object.MemoryKinds)
}

// FileSetAtomicity implements MPI_File_set_atomicity.
func (p *Part) FileSetAtomicity(f *object.File, atomic bool) error { return f.SetAtomic(atomic) }

// FileGetAtomicity implements MPI_File_get_atomicity.
func (p *Part) FileGetAtomicity(f *object.File) (bool, error) { return f.Atomic(), nil }

// FileSync implements MPI_File_sync.
func (p *Part) FileSync(f *object.File) error { return f.Sync() }
