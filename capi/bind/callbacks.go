package bind

import (
	"math"
	"runtime"

	"dunlin/core"
	"dunlin/core/attr"
	"dunlin/core/errs"
	"dunlin/core/handle"
	"dunlin/core/mem"
	"dunlin/core/std"
)

// A callback is a function of the program's. It outlives the call that passed it.
type callback struct {
	*Binding
	*dialect
	address uintptr
	set     set // of the handle that it takes
	fortran bool
}

func (c *call) callback(i int) callback {
	return callback{c.Binding, c.dialect, c.address(i), c.params[i].set, c.fortran()}
}

// call passes the addresses of the cells that byAddress names, and the values of the others.
// A cell serves any narrower integer too, since the machine is little-endian.
func (f callback) call(cells []int64, byAddress func(cell int) bool) (result int32) {
	var args [7]uintptr
	for i, value := range cells {
		if args[i] = uintptr(value); byAddress(i) {
			args[i] = mem.Addr(cells[i:])
		}
	}
	f.process.Unlocked(func() { result = f.invoke(f.address, args) })
	runtime.KeepAlive(cells)
	return result
}

func (c *call) requireFunction(i int) {
	if c.address(i) == 0 {
		c.fail(i, std.ERR_ARG, "it must be a function")
	}
}

func (c *call) inErrorFunction(i int) core.ErrorFunction {
	c.requireFunction(i)
	return core.ErrorFunction{Address: c.address(i), Fortran: c.fortran()}
}

func (c *call) inUserFunction(i int) core.UserFunction {
	c.requireFunction(i)
	f := c.callback(i)
	var spare []int64 // nil while a thread is using it
	function := core.UserFunction{MaxCount: math.MaxInt32, Call: func(in, inout uintptr, count int64, t handle.ID) {
		cells := append(spare[:0], int64(in), int64(inout), count, f.fromCore(setDatatype, int64(t)))
		spare = nil
		f.call(cells, func(cell int) bool { return cell >= 2 })
		spare = cells
	}}
	if c.form() {
		function.MaxCount = math.MaxInt64
	}
	return function
}

// callOnAttribute calls a copy or delete function. Fortran takes everything by address, and then
// an error code. C takes only the cells from firstOutput on by address, and returns the code.
func (f callback) callOnAttribute(a attr.Call, rest []int64, firstOutput int, what string) ([]int64, error) {
	cells := append([]int64{f.fromCore(f.set, int64(a.Object)), f.fromCore(setKeyval, int64(a.Key))}, rest...)
	if f.fortran {
		cells = append(cells, 0)
	}
	code := f.call(cells, func(cell int) bool { return f.fortran || cell >= firstOutput })
	if f.fortran {
		code = int32(cells[len(cells)-1])
	}
	return cells, f.failure(code, "an attribute's", what)
}

// failure turns what a callback returned into an error.
func (f callback) failure(code int32, whose, what string) error {
	if code == 0 {
		return nil
	}
	class := int(f.toCore(setError, int64(code)))
	if class == core.Invalid {
		class = std.ERR_OTHER
	}
	return errs.New(class, "%s %s function returned %d", whose, what, code)
}

func (c *call) inCopyFunction(i int) attr.CopyFunction { return c.callback(i).copier(false) }

func (c *call) inOldCopyFunction(i int) attr.CopyFunction { return c.callback(i).copier(c.fortran()) }

// standardDupFunction is MPI_COMM_DUP_FN and its like in the standard ABI.
const standardDupFunction = 1

// copier makes a copy function. A narrow one works on default Fortran integers.
func (f callback) copier(narrow bool) attr.CopyFunction {
	switch f.address {
	case 0:
		return nil
	case standardDupFunction:
		return func(a attr.Call) (*attr.Value, error) { return a.Value, nil }
	}
	return func(a attr.Call) (*attr.Value, error) {
		const copied, flag = 4, 5
		seen := f.view(a.Value, f.fortran)
		cells, err := f.callOnAttribute(a, []int64{a.State, seen, 0, 0}, copied, "copy")
		if err != nil || int32(cells[flag]) == 0 {
			return nil, err
		}
		if narrow {
			cells[copied] = int64(int32(cells[copied]))
		}
		if cells[copied] == seen { // it keeps its form, whichever language copied it
			return a.Value, nil
		}
		return newValue(cells[copied], f.fortran), nil
	}
}

func (c *call) inDeleteFunction(i int) attr.DeleteFunction {
	f := c.callback(i)
	if f.address == 0 {
		return nil
	}
	return func(a attr.Call) error {
		_, err := f.callOnAttribute(a, []int64{f.view(a.Value, f.fortran), a.State}, unlimited, "delete")
		return err
	}
}

func newValue(word int64, fortran bool) *attr.Value {
	if fortran {
		return &attr.Value{Word: word, Form: attr.Integer}
	}
	return &attr.Value{Word: word, Form: attr.Pointer}
}

// view returns an attribute's value as a language sees it.
func (d *dialect) view(v *attr.Value, fortran bool) int64 {
	switch v.Cell = v.Word; v.Form {
	case attr.Pointer:
		return v.Word
	case attr.Rank:
		v.Cell = d.fromCore(setRank, v.Word)
	case attr.Code:
		v.Cell = d.fromCore(setError, v.Word)
	case attr.Flavor:
		v.Cell = d.fromCore(setWinFlavor, v.Word)
	case attr.Model:
		v.Cell = d.fromCore(setWinModel, v.Word)
	}
	if fortran {
		return v.Cell
	}
	return int64(mem.StaticAddr(&v.Cell))
}

func (c *call) inAttribute(i int) *attr.Value { return newValue(c.raw(i), c.fortran()) }

func (c *call) outAttribute(i int, v *attr.Value) { c.putAt(i, 0, c.view(v, c.fortran())) }
