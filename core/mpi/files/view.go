package files

import (
	"dunlin/core/datatype"
	"dunlin/core/errs"
	"dunlin/core/handle"
	"dunlin/core/mpiio"
	"dunlin/core/object"
	"dunlin/core/std"
)

// FileSetView implements MPI_File_set_view.
func (p *Part) FileSetView(f *object.File, disp int64, etypeID, filetypeID handle.ID, datarep string, hints *object.Info) error {
	etype, etypeErr := p.objects.Datatypes.Find(etypeID, "etype")
	filetype, filetypeErr := p.objects.Datatypes.Find(filetypeID, "filetype")
	view := mpiio.View{Disp: disp, Rep: p.representations[datarep]}
	err := errs.First(etypeErr, filetypeErr)
	switch {
	case err != nil:
	case view.Rep == nil:
		err = errs.Arg(std.ERR_UNSUPPORTED_DATAREP, "datarep", `it is not "native", "internal", "external32" or a name from MPI_Register_datarep`)
	case !etype.Committed:
		err = errs.Arg(std.ERR_TYPE, "etype", "the datatype needs MPI_Type_commit first")
	case !filetype.Committed:
		err = errs.Arg(std.ERR_TYPE, "filetype", "the datatype needs MPI_Type_commit first")
	default:
		view.Etype, view.Filetype = etype.Pin(), filetype.Pin()
	}
	if err := f.SetView(view, err); err != nil {
		return err
	}
	return p.FileSetInfo(f, hints)
}

// FileGetView implements MPI_File_get_view.
func (p *Part) FileGetView(f *object.File) (disp int64, etype, filetype *object.Datatype, datarep string, _ error) {
	view := f.View()
	etype, _ = p.objects.NewDatatype(view.Etype, nil)
	filetype, _ = p.objects.NewDatatype(view.Filetype, nil)
	return view.Disp, etype, filetype, view.Rep.Name, nil
}

// FileGetTypeExtent implements MPI_File_get_type_extent.
func (p *Part) FileGetTypeExtent(f *object.File, t *object.Datatype) (int64, error) {
	return f.TypeExtent(t.Pin())
}

// FileGetByteOffset implements MPI_File_get_byte_offset.
func (p *Part) FileGetByteOffset(f *object.File, offset int64) (int64, error) {
	return f.ByteOffset(offset)
}

// FileSeek implements MPI_File_seek.
func (p *Part) FileSeek(f *object.File, offset int64, whence int) error {
	return f.MoveTo(offset, whence)
}

// FileGetPosition implements MPI_File_get_position.
func (p *Part) FileGetPosition(f *object.File) (int64, error) { return f.Position() }

// FileSeekShared implements MPI_File_seek_shared.
func (p *Part) FileSeekShared(f *object.File, offset int64, whence int) error {
	return f.MoveSharedTo(offset, whence)
}

// FileGetPositionShared implements MPI_File_get_position_shared.
func (p *Part) FileGetPositionShared(f *object.File) (int64, error) { return f.SharedPosition(), nil }

// A ConversionFunction is a program's function between its own representation and memory's, with its extra state.
type ConversionFunction func(state int64) mpiio.Converter

// An ExtentFunction is a program's function that gives a predefined datatype's bytes in a file.
type ExtentFunction func(t handle.ID, state int64) (int64, error)

// RegisterDatarep implements MPI_Register_datarep.
func (p *Part) RegisterDatarep(name string, read, write ConversionFunction, extent ExtentFunction, state int64) error {
	switch {
	case name == "" || len(name) >= std.MAX_DATAREP_STRING:
		return errs.Arg(std.ERR_ARG, "datarep", "a name has 1 to %d characters", std.MAX_DATAREP_STRING-1)
	case p.representations[name] != nil:
		return errs.Arg(std.ERR_DUP_DATAREP, "datarep", "there is a representation of this name already")
	}
	p.representations[name] = &mpiio.Representation{Name: name, Read: read(state), Write: write(state),
		SizeOf: func(scalar *datatype.Type) (int64, error) {
			t, _ := p.objects.NewDatatype(scalar, nil)
			size, err := extent(t.Handle(), state)
			if err == nil && size <= 0 {
				err = errs.New(std.ERR_CONVERSION, "the extent function of %q gives %v the extent %d", name, scalar, size)
			}
			return size, err
		}}
	return nil
}
