package files

import (
	"dunlin/core/args"
	"dunlin/core/mpiio"
	"dunlin/core/object"
	"dunlin/core/request"
)

// FileReadAt implements MPI_File_read_at.
func (p *Part) FileReadAt(f *object.File, offset int64, data args.Data) (*request.Request, error) {
	return p.fileAccess(f, mpiio.Read|mpiio.At, offset, &data)
}

// FileWriteAt implements MPI_File_write_at.
func (p *Part) FileWriteAt(f *object.File, offset int64, data args.Data) (*request.Request, error) {
	return p.fileAccess(f, mpiio.Write|mpiio.At, offset, &data)
}

// FileReadAtAll implements MPI_File_read_at_all.
func (p *Part) FileReadAtAll(f *object.File, offset int64, data args.Data) (*request.Request, error) {
	return p.fileAccess(f, mpiio.Read|mpiio.At|mpiio.All, offset, &data)
}

// FileReadAtAllBegin implements MPI_File_read_at_all_begin.
func (p *Part) FileReadAtAllBegin(f *object.File, offset int64, data args.Data) error {
	return p.beginSplit(f, mpiio.Read|mpiio.At|mpiio.All, offset, &data)
}

// FileReadAtAllEnd implements MPI_File_read_at_all_end.
func (p *Part) FileReadAtAllEnd(f *object.File, _ uintptr) (request.Status, error) {
	return p.endSplit(f, mpiio.Read|mpiio.At|mpiio.All)
}

// FileWriteAtAll implements MPI_File_write_at_all.
func (p *Part) FileWriteAtAll(f *object.File, offset int64, data args.Data) (*request.Request, error) {
	return p.fileAccess(f, mpiio.Write|mpiio.At|mpiio.All, offset, &data)
}

// FileWriteAtAllBegin implements MPI_File_write_at_all_begin.
func (p *Part) FileWriteAtAllBegin(f *object.File, offset int64, data args.Data) error {
	return p.beginSplit(f, mpiio.Write|mpiio.At|mpiio.All, offset, &data)
}

// FileWriteAtAllEnd implements MPI_File_write_at_all_end.
func (p *Part) FileWriteAtAllEnd(f *object.File, _ uintptr) (request.Status, error) {
	return p.endSplit(f, mpiio.Write|mpiio.At|mpiio.All)
}

// FileRead implements MPI_File_read.
func (p *Part) FileRead(f *object.File, data args.Data) (*request.Request, error) {
	return p.fileAccess(f, mpiio.Read, 0, &data)
}

// FileWrite implements MPI_File_write.
func (p *Part) FileWrite(f *object.File, data args.Data) (*request.Request, error) {
	return p.fileAccess(f, mpiio.Write, 0, &data)
}

// FileReadAll implements MPI_File_read_all.
func (p *Part) FileReadAll(f *object.File, data args.Data) (*request.Request, error) {
	return p.fileAccess(f, mpiio.Read|mpiio.All, 0, &data)
}

// FileReadAllBegin implements MPI_File_read_all_begin.
func (p *Part) FileReadAllBegin(f *object.File, data args.Data) error {
	return p.beginSplit(f, mpiio.Read|mpiio.All, 0, &data)
}

// FileReadAllEnd implements MPI_File_read_all_end.
func (p *Part) FileReadAllEnd(f *object.File, _ uintptr) (request.Status, error) {
	return p.endSplit(f, mpiio.Read|mpiio.All)
}

// FileWriteAll implements MPI_File_write_all.
func (p *Part) FileWriteAll(f *object.File, data args.Data) (*request.Request, error) {
	return p.fileAccess(f, mpiio.Write|mpiio.All, 0, &data)
}

// FileWriteAllBegin implements MPI_File_write_all_begin.
func (p *Part) FileWriteAllBegin(f *object.File, data args.Data) error {
	return p.beginSplit(f, mpiio.Write|mpiio.All, 0, &data)
}

// FileWriteAllEnd implements MPI_File_write_all_end.
func (p *Part) FileWriteAllEnd(f *object.File, _ uintptr) (request.Status, error) {
	return p.endSplit(f, mpiio.Write|mpiio.All)
}

// FileReadShared implements MPI_File_read_shared.
func (p *Part) FileReadShared(f *object.File, data args.Data) (*request.Request, error) {
	return p.fileAccess(f, mpiio.Read|mpiio.Shared, 0, &data)
}

// FileWriteShared implements MPI_File_write_shared.
func (p *Part) FileWriteShared(f *object.File, data args.Data) (*request.Request, error) {
	return p.fileAccess(f, mpiio.Write|mpiio.Shared, 0, &data)
}

// FileReadOrdered implements MPI_File_read_ordered.
func (p *Part) FileReadOrdered(f *object.File, data args.Data) (*request.Request, error) {
	return p.fileAccess(f, mpiio.Read|mpiio.Ordered, 0, &data)
}

// FileReadOrderedBegin implements MPI_File_read_ordered_begin.
func (p *Part) FileReadOrderedBegin(f *object.File, data args.Data) error {
	return p.beginSplit(f, mpiio.Read|mpiio.Ordered, 0, &data)
}

// FileReadOrderedEnd implements MPI_File_read_ordered_end.
func (p *Part) FileReadOrderedEnd(f *object.File, _ uintptr) (request.Status, error) {
	return p.endSplit(f, mpiio.Read|mpiio.Ordered)
}

// FileWriteOrdered implements MPI_File_write_ordered.
func (p *Part) FileWriteOrdered(f *object.File, data args.Data) (*request.Request, error) {
	return p.fileAccess(f, mpiio.Write|mpiio.Ordered, 0, &data)
}

// FileWriteOrderedBegin implements MPI_File_write_ordered_begin.
func (p *Part) FileWriteOrderedBegin(f *object.File, data args.Data) error {
	return p.beginSplit(f, mpiio.Write|mpiio.Ordered, 0, &data)
}

// FileWriteOrderedEnd implements MPI_File_write_ordered_end.
func (p *Part) FileWriteOrderedEnd(f *object.File, _ uintptr) (request.Status, error) {
	return p.endSplit(f, mpiio.Write|mpiio.Ordered)
}
