package bind

import (
	"math"

	"dunlin/capi/frame"
	"dunlin/core/errs"
	"dunlin/core/handle"
	"dunlin/core/mpi/files"
	"dunlin/core/mpiio"
	"dunlin/core/object"
	"dunlin/core/std"
)

// inFile gives the call's errors to the file's handler, or if there is no such file to MPI_FILE_NULL's.
func (c *call) inFile(i int) *object.File {
	id := c.inID(i)
	f := find(c, i, id, &c.process.Objects.Files)
	if c.raiseOnComm(c.process.Objects.FileOrNull(f).Owner); id == std.FILE_NULL && !c.params[i].nullable {
		c.process.Files.NullFileUsed()
	}
	return f
}

func (c *call) outBits(i, bits int) {
	var translated int64
	for ; bits != 0; bits &= bits - 1 {
		translated |= c.fromCore(c.params[i].set, int64(bits&-bits))
	}
	store(c.address(i), c.width(i), translated)
}

func (c *call) inDisplacement(i int) int64 {
	if disp := c.raw(i); disp >= 0 {
		return disp
	}
	return c.toCore(setDisplacement, c.raw(i))
}

// callOnFile calls a function of a data representation. Fortran takes everything but buffers by address, and
// then an error code. C takes only the output by address, and returns the code.
func (f callback) callOnFile(cells []int64, isBuffer func(cell int) bool, output int) (_ []int64, code int32) {
	if !f.fortran {
		return cells, f.call(cells, func(cell int) bool { return cell == output })
	}
	cells = append(cells, 0)
	f.call(cells, func(cell int) bool { return !isBuffer(cell) })
	return cells, int32(cells[len(cells)-1])
}

func conversionError(what string, code int32) error {
	if code == 0 {
		return nil
	}
	return errs.New(std.ERR_CONVERSION, "the data representation's %s function returned %d", what, code)
}

func (c *call) inExtentFunction(i int) files.ExtentFunction {
	c.requireFunction(i)
	f := c.callback(i)
	return func(t handle.ID, state int64) (int64, error) {
		const extent = 1
		cells, code := f.callOnFile([]int64{f.fromCore(setDatatype, int64(t)), 0, state}, func(int) bool { return false }, extent)
		return cells[extent], conversionError("extent", code)
	}
}

func (c *call) inConversionFunction(i int) files.ConversionFunction {
	f, maxCount := c.callback(i), int64(math.MaxInt32)
	if c.form() {
		maxCount = math.MaxInt64
	}
	return func(state int64) mpiio.Converter {
		return mpiio.Converter{MaxCount: maxCount, Call: func(buffer uintptr, t handle.ID, count int64, stored uintptr, position int64) (bool, error) {
			if f.address == 0 {
				return false, nil
			}
			_, code := f.callOnFile([]int64{int64(buffer), f.fromCore(setDatatype, int64(t)), count, int64(stored), position, state},
				func(cell int) bool { return cell == 0 || cell == 3 }, unlimited)
			if code == frame.NoConversion {
				return false, nil
			}
			return true, conversionError("conversion", code)
		}}
	}
}
