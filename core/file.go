package core

import (
	"fmt"

	"dunlin/core/errs"
	"dunlin/core/handle"
	"dunlin/core/info"
	"dunlin/core/mpiio"
	"dunlin/core/std"
)

// A File is an open file, or what holds MPI_FILE_NULL's error handler.
type File struct {
	*mpiio.File
	id            handle.ID
	comm          *Comm // what its requests hold on to
	errhandler    *Errhandler
	errhandlerSet bool // by the program, which therefore knows that calls can fail
	warned        bool
	split         *Request // between a _begin and its _end
}

// files is a process's state for MPI-IO.
type files struct {
	null            *File
	representations map[string]*mpiio.Representation
	failedOpen      error // the last call of MPI_File_open, if it failed
}

// Handle returns the file's handle.
func (f *File) Handle() handle.ID { return f.id }

func (p *Process) defineFiles() {
	p.Files.Kind = handle.Kind{Number: handle.File, Noun: "file", Null: std.FILE_NULL, Class: std.ERR_FILE}
	null := &File{id: std.FILE_NULL, errhandler: p.Errhandlers.Get(std.ERRORS_RETURN).retain()}
	null.comm = &Comm{file: null}
	p.files = files{null: null, representations: mpiio.Representations()}
}

func (p *Process) orNull(f *File) *File {
	if f == nil {
		return p.files.null
	}
	return f
}

// ErrorsOf returns the communicator that stands for a file, or for MPI_FILE_NULL, when an error is raised.
func (p *Process) ErrorsOf(f *File) *Comm { return p.orNull(f).comm }

// warnOnce speaks up about lost data, since errors on files return by default and many programs never look.
func (p *Process) warnOnce(f *File, err error, consequence string) {
	if !f.warned && !f.errhandlerSet {
		f.warned = true
		p.say(fmt.Sprintf("%v (%s); %s", err, std.ErrorName(errs.Class(err)), consequence))
	}
}

// NullFileUsed is told of a call that needs a file and got MPI_FILE_NULL.
func (p *Process) NullFileUsed() {
	if p.files.failedOpen != nil {
		p.warnOnce(p.files.null, p.files.failedOpen, "the program goes on to use the file, and those calls do nothing")
	}
}

// settleFiles waits for accesses that the program has not.
func (p *Process) settleFiles() {
	for f := range p.Files.All {
		f.WaitIdle()
	}
}

func (i *Info) contents() *info.Info {
	if i == nil {
		return nil
	}
	return i.Info
}

// FileOpen implements MPI_File_open.
func (p *Process) FileOpen(c *Comm, name string, mode int, hints *Info) (*File, error) {
	if err := c.checkIntra("comm"); err != nil {
		return nil, err
	}
	p.startService()
	opened, err := mpiio.Open(p.engine, c.Comm, name, mode, hints.contents(), p.host.Get)
	if p.files.failedOpen = err; err != nil {
		return nil, err
	}
	f := &File{File: opened, errhandler: p.files.null.errhandler.retain(), errhandlerSet: p.files.null.errhandlerSet}
	f.id, f.comm = p.Files.Add(f), &Comm{Comm: opened.Comm, file: f, session: c.session}
	f.OnWriteError = func(err error) { p.warnOnce(f, err, "the program gets an error code, and may not notice") }
	return f, nil
}

// FileClose implements MPI_File_close.
func (p *Process) FileClose(f *File) error {
	if f.split != nil {
		f.split.file.Abandon()
		p.abandon(f.split)
	}
	p.Files.Remove(f.id)
	return firstError(f.Close(), p.ErrhandlerFree(f.errhandler))
}

// FileDelete implements MPI_File_delete.
func (p *Process) FileDelete(name string, _ *Info) (err error) {
	p.Unlocked(func() { err = mpiio.Delete(name) })
	return err
}

// FileSetSize implements MPI_File_set_size.
func (p *Process) FileSetSize(f *File, size int64) error { return f.SetSize(size) }

// FilePreallocate implements MPI_File_preallocate.
func (p *Process) FilePreallocate(f *File, size int64) error { return f.Preallocate(size) }

// FileGetSize implements MPI_File_get_size.
func (p *Process) FileGetSize(f *File) (int64, error) { return f.Size() }

// FileGetGroup implements MPI_File_get_group.
func (p *Process) FileGetGroup(f *File) (*Group, error) { return p.CommGroup(f.comm) }

// FileGetAmode implements MPI_File_get_amode.
func (p *Process) FileGetAmode(f *File) (int, error) { return f.Mode, nil }

// FileSetInfo implements MPI_File_set_info.
func (p *Process) FileSetInfo(f *File, hints *Info) error {
	f.SetHints(hints.contents())
	return nil
}

// FileGetInfo implements MPI_File_get_info.
func (p *Process) FileGetInfo(f *File) (*Info, error) {
	used := f.Hints()
	return p.newInfo(used), used.Set("mpi_memory_alloc_kinds", memoryKinds)
}

// FileSetAtomicity implements MPI_File_set_atomicity.
func (p *Process) FileSetAtomicity(f *File, atomic bool) error { return f.SetAtomic(atomic) }

// FileGetAtomicity implements MPI_File_get_atomicity.
func (p *Process) FileGetAtomicity(f *File) (bool, error) { return f.Atomic(), nil }

// FileSync implements MPI_File_sync.
func (p *Process) FileSync(f *File) error { return f.Sync() }

// FileCreateErrhandler implements MPI_File_create_errhandler.
func (p *Process) FileCreateErrhandler(function ErrorFunction) (*Errhandler, error) {
	return p.createErrhandler(function, p.Files.Noun)
}

// FileSetErrhandler implements MPI_File_set_errhandler.
func (p *Process) FileSetErrhandler(f *File, h *Errhandler) error {
	f = p.orNull(f)
	err := p.setErrhandler(&f.errhandler, h, p.Files.Noun)
	f.errhandlerSet = f.errhandlerSet || err == nil
	return err
}

// FileGetErrhandler implements MPI_File_get_errhandler.
func (p *Process) FileGetErrhandler(f *File) (*Errhandler, error) {
	return p.orNull(f).errhandler.retain(), nil
}

// FileCallErrhandler implements MPI_File_call_errhandler.
func (p *Process) FileCallErrhandler(_ *File, code int) error { return p.CommCallErrhandler(nil, code) }
