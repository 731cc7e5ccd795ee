package mpiio

import (
	"hash/crc32"

	"dunlin/core/datatype"
	"dunlin/core/std"
)

// A View is the arguments of MPI_File_set_view.
type View struct {
	Disp            int64
	Etype, Filetype *datatype.Type
	Rep             *Representation
}

type view struct {
	View
	unit int64          // the bytes of an etype in the file
	tile *datatype.Type // the filetype as it lies there
}

func wholeFile() view {
	bytes := datatype.Predefined(std.BYTE)
	return view{View{0, bytes, bytes, native}, 1, bytes}
}

// View implements MPI_File_get_view.
func (f *File) View() View { return f.view.View }

// SetView implements MPI_File_set_view. A rank whose arguments are no View passes the reason, for the others to hear.
func (f *File) SetView(given View, refusal error) error {
	f.WaitIdle()
	var v view
	var name int64
	if refusal == nil {
		v, refusal = f.checkView(given)
		name = int64(crc32.ChecksumIEEE([]byte(given.Rep.Name)))
	}
	if err := f.agreeOn(refusal, name, "datarep"); err != nil {
		return err
	}
	reached := f.shared.position
	f.shared.position = 0
	reached, err := broadcast(f, reached) // which also keeps the others from the pointer until now
	if err == nil && v.Disp == std.DISPLACEMENT_CURRENT {
		v.Disp, err = f.byteOffset(reached)
	}
	if err == nil {
		f.view, f.position = v, 0
	}
	return err
}

func (f *File) checkView(given View) (view, error) {
	if given.Disp == std.DISPLACEMENT_CURRENT && !f.has(std.MODE_SEQUENTIAL) {
		return view{}, f.refuse(std.ERR_ARG, "disp", "MPI_DISPLACEMENT_CURRENT needs MPI_MODE_SEQUENTIAL")
	}
	if given.Disp < 0 && given.Disp != std.DISPLACEMENT_CURRENT || given.Disp > maxOffset {
		return view{}, f.refuse(std.ERR_ARG, "disp", "it is negative, or beyond the end of any file")
	}
	etype, err := f.checkViewType(given.Etype, given.Rep, "etype")
	if err != nil {
		return view{}, err
	}
	tile, err := f.checkViewType(given.Filetype, given.Rep, "filetype")
	switch {
	case err != nil:
	case etype.Size() == 0 && tile.Size() > 0:
		err = f.refuse(std.ERR_TYPE, "etype", "it has no data")
	case tile.Size()%max(etype.Size(), 1) != 0:
		err = f.refuse(std.ERR_TYPE, "filetype", "its %d bytes are not a whole number of etypes of %d", tile.Size(), etype.Size())
	}
	return view{given, max(etype.Size(), 1), tile}, err
}

// checkViewType returns a type as it lies in the file. A bad layout is MPI_ERR_IO, as programs know it from ROMIO.
func (f *File) checkViewType(t *datatype.Type, rep *Representation, name string) (*datatype.Type, error) {
	stored, err := rep.stored(t)
	if err != nil {
		return nil, err
	}
	switch summary := (datatype.Buffer{Count: 1, Type: stored}).RunSummary(); {
	case summary.Low < 0:
		err = f.refuse(std.ERR_IO, name, "it has the displacement %d, and a view's cannot be negative", summary.Low)
	case summary.Order == datatype.Unordered:
		err = f.refuse(std.ERR_IO, name, "its displacements decrease, and a view's must not")
	case summary.Order == datatype.Overlapping && !f.has(std.MODE_RDONLY):
		err = f.refuse(std.ERR_IO, name, "its data overlaps, which only MPI_MODE_RDONLY allows")
	}
	return stored, err
}

// tiles returns the view up to its byte end, or a little further.
func (f *File) tiles(end int64) (datatype.Buffer, error) {
	v := &f.view
	tiles := datatype.Buffer{Addr: uintptr(v.Disp), Count: (end-1)/v.tile.Size() + 1, Type: v.tile}
	if 0 < end && end <= maxOffset && v.tile.Holds(tiles.Count) {
		if low, length := tiles.Span(); low >= -v.Disp && low+length <= maxOffset-v.Disp {
			return tiles, nil
		}
	}
	return tiles, f.outsideAnyFile()
}

func (f *File) outsideAnyFile() error {
	return f.refuse(std.ERR_ARG, "", "this place in the view lies outside any file")
}

// region returns where n bytes of the view lie, from position on. An empty view ends at once.
func (f *File) region(position, n int64) (datatype.Buffer, error) {
	if n == 0 || f.view.tile.Size() == 0 {
		return datatype.Bytes(nil), nil
	}
	tiles, err := f.tiles(position + n)
	if err != nil {
		return tiles, err
	}
	return tiles.Part(position, n), nil
}

func (f *File) byteOffset(position int64) (int64, error) {
	region, err := f.region(position, 1)
	if err != nil || region.Size() == 0 {
		return f.view.Disp, err
	}
	return int64(region.AddrOf(0)), nil
}

// ByteOffset implements MPI_File_get_byte_offset.
func (f *File) ByteOffset(offset int64) (int64, error) {
	position, err := f.moved(0, offset)
	if err != nil {
		return 0, err
	}
	return f.byteOffset(position)
}

// moved returns the position that lies some etypes after another.
func (f *File) moved(position, etypes int64) (int64, error) {
	switch unit := f.view.unit; {
	case etypes < -position/unit:
		return 0, f.refuse(std.ERR_ARG, "offset", "it leads to before the start of the view")
	case etypes > (maxOffset-position)/unit:
		return 0, f.refuse(std.ERR_ARG, "offset", "it leads beyond the end of any file")
	}
	return position + etypes*f.view.unit, nil
}

// etypes rounds a position up.
func (v *view) etypes(position int64) int64 { return position/v.unit + min(position%v.unit, 1) }

// end returns the position of the first etype that lies past the file's end.
func (f *File) end() (int64, error) {
	size, err := f.Size()
	v := &f.view
	if err != nil || v.tile.Size() == 0 || size <= v.Disp {
		return 0, err
	}
	count := int64(1)
	if _, extent := v.tile.Extent(); extent > 0 {
		count += (size - v.Disp) / extent
	}
	if !v.tile.Holds(count) {
		return 0, f.outsideAnyFile()
	}
	tiles, err := f.tiles(count * v.tile.Size())
	if err != nil {
		return 0, err
	}
	return v.etypes(tiles.BytesBefore(uintptr(size))) * v.unit, nil
}

// TypeExtent implements MPI_File_get_type_extent.
func (f *File) TypeExtent(t *datatype.Type) (int64, error) {
	stored, err := f.view.Rep.stored(t)
	if err != nil {
		return 0, err
	}
	_, extent := stored.Extent()
	return extent, nil
}
