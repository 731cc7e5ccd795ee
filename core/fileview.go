package core

import (
	"dunlin/core/datatype"
	"dunlin/core/errs"
	"dunlin/core/handle"
	"dunlin/core/mpiio"
	"dunlin/core/std"
)

// FileSetView implements MPI_File_set_view.
func (p *Process) FileSetView(f *File, disp int64, etypeID, filetypeID handle.ID, datarep string, hints *Info) error {
	etype, etypeErr := p.Datatypes.Find(etypeID, "etype")
	filetype, filetypeErr := p.Datatypes.Find(filetypeID, "filetype")
	view := mpiio.View{Disp: disp, Rep: p.files.representations[datarep]}
	err := firstError(etypeErr, filetypeErr)
	switch {
	case err != nil:
	case view.Rep == nil:
		err = errs.Arg(std.ERR_UNSUPPORTED_DATAREP, "datarep", `it is not "native", "internal", "external32" or a name from MPI_Register_datarep`)
	case !etype.Committed():
		err = errs.Arg(std.ERR_TYPE, "etype", "the datatype needs MPI_Type_commit first")
	case !filetype.Committed():
		err = errs.Arg(std.ERR_TYPE, "filetype", "the datatype needs MPI_Type_commit first")
	default:
		view.Etype, view.Filetype = etype.Type, filetype.Type
	}
	if err := f.SetView(view, err); err != nil {
		return err
	}
	return p.FileSetInfo(f, hints)
}

// FileGetView implements MPI_File_get_view.
func (p *Process) FileGetView(f *File) (disp int64, etype, filetype *Datatype, datarep string, _ error) {
	view := f.View()
	etype, _ = p.newDatatype(view.Etype, nil)
	filetype, _ = p.newDatatype(view.Filetype, nil)
	return view.Disp, etype, filetype, view.Rep.Name, nil
}

// FileGetTypeExtent implements MPI_File_get_type_extent.
func (p *Process) FileGetTypeExtent(f *File, t *Datatype) (int64, error) {
	return f.TypeExtent(t.pin())
}

// FileGetByteOffset implements MPI_File_get_byte_offset.
func (p *Process) FileGetByteOffset(f *File, offset int64) (int64, error) {
	return f.ByteOffset(offset)
}

// FileSeek implements MPI_File_seek.
func (p *Process) FileSeek(f *File, offset int64, whence int) error { return f.MoveTo(offset, whence) }

// FileGetPosition implements MPI_File_get_position.
func (p *Process) FileGetPosition(f *File) (int64, error) { return f.Position() }

// FileSeekShared implements MPI_File_seek_shared.
func (p *Process) FileSeekShared(f *File, offset int64, whence int) error {
	return f.MoveSharedTo(offset, whence)
}

// FileGetPositionShared implements MPI_File_get_position_shared.
func (p *Process) FileGetPositionShared(f *File) (int64, error) { return f.SharedPosition(), nil }

// A ConversionFunction is a program's function between its own representation and memory's, with its extra state.
type ConversionFunction func(state int64) mpiio.Converter

// An ExtentFunction is a program's function that gives a predefined datatype's bytes in a file.
type ExtentFunction func(t handle.ID, state int64) (int64, error)

// RegisterDatarep implements MPI_Register_datarep.
func (p *Process) RegisterDatarep(name string, read, write ConversionFunction, extent ExtentFunction, state int64) error {
	switch {
	case name == "" || len(name) >= std.MAX_DATAREP_STRING:
		return errs.Arg(std.ERR_ARG, "datarep", "a name has 1 to %d characters", std.MAX_DATAREP_STRING-1)
	case p.files.representations[name] != nil:
		return errs.Arg(std.ERR_DUP_DATAREP, "datarep", "there is a representation of this name already")
	}
	p.files.representations[name] = &mpiio.Representation{Name: name, Read: read(state), Write: write(state),
		SizeOf: func(scalar *datatype.Type) (int64, error) {
			t, _ := p.newDatatype(scalar, nil)
			size, err := extent(t.id, state)
			if err == nil && size <= 0 {
				err = errs.New(std.ERR_CONVERSION, "the extent function of %q gives %v the extent %d", name, scalar, size)
			}
			return size, err
		}}
	return nil
}
