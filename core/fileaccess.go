package core

import (
	"dunlin/core/errs"
	"dunlin/core/mpiio"
	"dunlin/core/std"
)

// fileAccess returns the request for a read or write.
func (p *Process) fileAccess(f *File, kind mpiio.Kind, offset int64, data *Data) (*Request, error) {
	b, err := p.buffer(data)
	if f.split != nil && kind&mpiio.All != 0 {
		err = errs.New(std.ERR_OTHER, "a split collective access is under way on this file: call its _end first")
	}
	callsProgram := f.View().Rep.Read.Call != nil
	if data.Section != nil && callsProgram {
		err = errs.Arg(std.ERR_BUFFER, "buf", "a conversion function cannot be given an array section with gaps: pass a contiguous copy")
	}
	access, err := f.Prepare(mpiio.Spec{Kind: kind, Offset: offset, Data: b, Type: data.Type}, err)
	if err != nil {
		return nil, err
	}
	r := p.newRequest(filing, f.comm)
	r.file, access.OnDone = access, r
	if t := p.Datatypes.Get(data.Type); t != nil && callsProgram {
		r.shown = t
		t.reductions++
	}
	return r, nil
}

// performAccess is Perform for a read or write.
func (p *Process) performAccess(r *Request) (Status, error) {
	r.file.Perform()
	defer p.recycle(r)
	return r.outcome()
}

func (p *Process) beginSplit(f *File, kind mpiio.Kind, offset int64, data *Data) error {
	r, err := p.fileAccess(f, kind, offset, data)
	if err != nil {
		return err
	}
	f.split = r
	return p.start(r)
}

func (p *Process) endSplit(f *File, kind mpiio.Kind) (Status, error) {
	r := f.split
	if r == nil || r.file.Kind != kind {
		return Status{}, errs.New(std.ERR_OTHER, "this call's _begin has not been made on this file")
	}
	f.split = nil
	_, status, err := p.Wait(r)
	return status, err
}

// FileReadAt implements MPI_File_read_at.
func (p *Process) FileReadAt(f *File, offset int64, data Data) (*Request, error) {
	return p.fileAccess(f, mpiio.Read|mpiio.At, offset, &data)
}

// FileWriteAt implements MPI_File_write_at.
func (p *Process) FileWriteAt(f *File, offset int64, data Data) (*Request, error) {
	return p.fileAccess(f, mpiio.Write|mpiio.At, offset, &data)
}

// FileReadAtAll implements MPI_File_read_at_all.
func (p *Process) FileReadAtAll(f *File, offset int64, data Data) (*Request, error) {
	return p.fileAccess(f, mpiio.Read|mpiio.At|mpiio.All, offset, &data)
}

// FileReadAtAllBegin implements MPI_File_read_at_all_begin.
func (p *Process) FileReadAtAllBegin(f *File, offset int64, data Data) error {
	return p.beginSplit(f, mpiio.Read|mpiio.At|mpiio.All, offset, &data)
}

// FileReadAtAllEnd implements MPI_File_read_at_all_end.
func (p *Process) FileReadAtAllEnd(f *File, _ uintptr) (Status, error) {
	return p.endSplit(f, mpiio.Read|mpiio.At|mpiio.All)
}

// FileWriteAtAll implements MPI_File_write_at_all.
func (p *Process) FileWriteAtAll(f *File, offset int64, data Data) (*Request, error) {
	return p.fileAccess(f, mpiio.Write|mpiio.At|mpiio.All, offset, &data)
}

// FileWriteAtAllBegin implements MPI_File_write_at_all_begin.
func (p *Process) FileWriteAtAllBegin(f *File, offset int64, data Data) error {
	return p.beginSplit(f, mpiio.Write|mpiio.At|mpiio.All, offset, &data)
}

// FileWriteAtAllEnd implements MPI_File_write_at_all_end.
func (p *Process) FileWriteAtAllEnd(f *File, _ uintptr) (Status, error) {
	return p.endSplit(f, mpiio.Write|mpiio.At|mpiio.All)
}

// FileRead implements MPI_File_read.
func (p *Process) FileRead(f *File, data Data) (*Request, error) {
	return p.fileAccess(f, mpiio.Read, 0, &data)
}

// FileWrite implements MPI_File_write.
func (p *Process) FileWrite(f *File, data Data) (*Request, error) {
	return p.fileAccess(f, mpiio.Write, 0, &data)
}

// FileReadAll implements MPI_File_read_all.
func (p *Process) FileReadAll(f *File, data Data) (*Request, error) {
	return p.fileAccess(f, mpiio.Read|mpiio.All, 0, &data)
}

// FileReadAllBegin implements MPI_File_read_all_begin.
func (p *Process) FileReadAllBegin(f *File, data Data) error {
	return p.beginSplit(f, mpiio.Read|mpiio.All, 0, &data)
}

// FileReadAllEnd implements MPI_File_read_all_end.
func (p *Process) FileReadAllEnd(f *File, _ uintptr) (Status, error) {
	return p.endSplit(f, mpiio.Read|mpiio.All)
}

// FileWriteAll implements MPI_File_write_all.
func (p *Process) FileWriteAll(f *File, data Data) (*Request, error) {
	return p.fileAccess(f, mpiio.Write|mpiio.All, 0, &data)
}

// FileWriteAllBegin implements MPI_File_write_all_begin.
func (p *Process) FileWriteAllBegin(f *File, data Data) error {
	return p.beginSplit(f, mpiio.Write|mpiio.All, 0, &data)
}

// FileWriteAllEnd implements MPI_File_write_all_end.
func (p *Process) FileWriteAllEnd(f *File, _ uintptr) (Status, error) {
	return p.endSplit(f, mpiio.Write|mpiio.All)
}

// FileReadShared implements MPI_File_read_shared.
func (p *Process) FileReadShared(f *File, data Data) (*Request, error) {
	return p.fileAccess(f, mpiio.Read|mpiio.Shared, 0, &data)
}

// FileWriteShared implements MPI_File_write_shared.
func (p *Process) FileWriteShared(f *File, data Data) (*Request, error) {
	return p.fileAccess(f, mpiio.Write|mpiio.Shared, 0, &data)
}

// FileReadOrdered implements MPI_File_read_ordered.
func (p *Process) FileReadOrdered(f *File, data Data) (*Request, error) {
	return p.fileAccess(f, mpiio.Read|mpiio.Ordered, 0, &data)
}

// FileReadOrderedBegin implements MPI_File_read_ordered_begin.
func (p *Process) FileReadOrderedBegin(f *File, data Data) error {
	return p.beginSplit(f, mpiio.Read|mpiio.Ordered, 0, &data)
}

// FileReadOrderedEnd implements MPI_File_read_ordered_end.
func (p *Process) FileReadOrderedEnd(f *File, _ uintptr) (Status, error) {
	return p.endSplit(f, mpiio.Read|mpiio.Ordered)
}

// FileWriteOrdered implements MPI_File_write_ordered.
func (p *Process) FileWriteOrdered(f *File, data Data) (*Request, error) {
	return p.fileAccess(f, mpiio.Write|mpiio.Ordered, 0, &data)
}

// FileWriteOrderedBegin implements MPI_File_write_ordered_begin.
func (p *Process) FileWriteOrderedBegin(f *File, data Data) error {
	return p.beginSplit(f, mpiio.Write|mpiio.Ordered, 0, &data)
}

// FileWriteOrderedEnd implements MPI_File_write_ordered_end.
func (p *Process) FileWriteOrderedEnd(f *File, _ uintptr) (Status, error) {
	return p.endSplit(f, mpiio.Write|mpiio.Ordered)
}
