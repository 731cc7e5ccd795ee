package bind

import (
	"math"

	"dunlin/core/args"
	"dunlin/core/attr"
	"dunlin/core/errs"
	"dunlin/core/handle"
	"dunlin/core/object"
	"dunlin/core/request"
	"dunlin/core/std"
	"dunlin/fabric/sys/freelist"
	"dunlin/fabric/sys/mem"
)

// A callback is a function of the program's. It outlives the call that passed it.
type callback struct {
	*Binding
	*dialect
	address uintptr
	set     set // of the handle that it takes
	fortran bool
	narrow  bool // it works on default Fortran integers
}

func (c *call) callback(i int) callback {
	return callback{c.Binding, c.dialect, c.address(i), c.params[i].set, c.fortran(), false}
}

// cells are a callback's arguments. One serves any narrower integer too, since the machine is little-endian.
type cells [7]int64

// callbacks is what a Binding keeps for them, under the process's lock.
type callbacks struct {
	freeCells freelist.List[cells] // on the heap, where they do not move
	copier    remembered[attr.CopyFunction]
	deleter   remembered[attr.DeleteFunction]
	query     remembered[request.QueryFunction]
	free      remembered[request.FreeFunction]
	cancel    remembered[request.CancelFunction]
	reducer   remembered[reducer]
}

type reducer = func(in, inout uintptr, count int64, t handle.ID)

// A remembered is the last closure of its kind, which serves again for the same function of the program's.
type remembered[F any] struct {
	of      callback
	closure F
}

// get returns the closure that method makes of a parameter's function.
func (r *remembered[F]) get(c *call, i int, narrow bool, method func(*callback) F) F {
	if f := &r.of; f.address != c.address(i) || f.dialect != c.dialect || f.set != c.params[i].set || f.narrow != narrow {
		*f = c.callback(i)
		f.narrow = narrow
		r.closure = method(new(*f))
	}
	return r.closure
}

// callWith passes the addresses of the cells from firstByAddress on, and the values of those before.
func (f *callback) callWith(c *cells, firstByAddress int) (result int32) {
	var args [7]uintptr
	addr := mem.Addr(c[:])
	args[0], args[1], args[2], args[3], args[4], args[5], args[6] = addr, addr+8, addr+16, addr+24, addr+32, addr+40, addr+48
	for i, value := range c[:firstByAddress] {
		args[i] = uintptr(value)
	}
	f.process.Unlocked(func() { result = f.invoke(f.address, args) })
	return result
}

// call passes the addresses of the values that byAddress names, and the others themselves.
func (f *callback) call(values []int64, byAddress func(cell int) bool) (result int32) {
	var args [7]uintptr
	c := f.callbacks.freeCells.Take()
	for i, value := range values {
		if c[i], args[i] = value, uintptr(value); byAddress(i) {
			args[i] = mem.Addr(c[i:])
		}
	}
	f.process.Unlocked(func() { result = f.invoke(f.address, args) })
	for i := range values {
		values[i] = c[i]
	}
	f.callbacks.freeCells.Put(c)
	return result
}

func (c *call) requireFunction(i int) {
	if c.address(i) == 0 {
		c.fail(i, std.ERR_ARG, "it must be a function")
	}
}

func (c *call) inErrorFunction(i int) object.ErrorFunction {
	c.requireFunction(i)
	return object.ErrorFunction{Address: c.address(i), Fortran: c.fortran()}
}

func (c *call) inUserFunction(i int) object.UserFunction {
	c.requireFunction(i)
	reduce := c.callbacks.reducer.get(c, i, false, func(f *callback) reducer { return f.reduce })
	function := object.UserFunction{MaxCount: math.MaxInt32, Call: reduce}
	if c.form() {
		function.MaxCount = math.MaxInt64
	}
	return function
}

func (f *callback) reduce(in, inout uintptr, count int64, t handle.ID) {
	c := f.callbacks.freeCells.Take()
	c[0], c[1], c[2], c[3] = int64(in), int64(inout), count, f.fromCore(setDatatype, int64(t))
	f.callWith(c, 2)
	f.callbacks.freeCells.Put(c)
}

// callOnAttribute calls a copy or delete function of n arguments. Fortran takes everything by address, and then
// an error code. C takes only those after the first four by address, and returns the code.
func (f *callback) callOnAttribute(a *attr.Call, c *cells, n int, what string) error {
	c[0], c[1], c[4], c[5], c[6] = f.fromCore(f.set, int64(a.Object)), f.fromCore(setKeyval, int64(a.Key)), 0, 0, 0
	var code int32
	if f.fortran {
		f.callWith(c, 0)
		code = int32(c[n])
	} else {
		code = f.callWith(c, 4)
	}
	if code == 0 {
		return nil
	}
	return f.failure(code, "an attribute's", what)
}

// failure turns what a callback returned into an error.
func (f *callback) failure(code int32, whose, what string) error {
	if code == 0 {
		return nil
	}
	class := int(f.toCore(setError, int64(code)))
	if class == args.Invalid {
		class = std.ERR_OTHER
	}
	return errs.New(class, "%s %s function returned %d", whose, what, code)
}

func (c *call) inCopyFunction(i int) attr.CopyFunction { return c.copier(i, false) }

func (c *call) inOldCopyFunction(i int) attr.CopyFunction { return c.copier(i, c.fortran()) }

// standardDupFunction is MPI_COMM_DUP_FN and its like in the standard ABI.
const standardDupFunction = 1

func (c *call) copier(i int, narrow bool) attr.CopyFunction {
	switch c.address(i) {
	case 0:
		return nil
	case standardDupFunction:
		return func(a attr.Call) (*attr.Value, error) { return a.Value, nil }
	}
	return c.callbacks.copier.get(c, i, narrow, func(f *callback) attr.CopyFunction { return f.copyAttribute })
}

func (f *callback) copyAttribute(a attr.Call) (*attr.Value, error) {
	c, seen := f.callbacks.freeCells.Take(), f.view(a.Value, f.fortran)
	c[2], c[3] = a.State, seen
	err := f.callOnAttribute(&a, c, 6, "copy")
	copied, flag := c[4], int32(c[5])
	if f.callbacks.freeCells.Put(c); f.narrow {
		copied = int64(int32(copied))
	}
	switch {
	case err != nil || flag == 0:
		return nil, err
	case copied == seen: // it keeps its form, whichever language copied it
		return a.Value, nil
	}
	return new(newValue(copied, f.fortran)), nil
}

func (c *call) inDeleteFunction(i int) attr.DeleteFunction {
	if c.address(i) == 0 {
		return nil
	}
	return c.callbacks.deleter.get(c, i, false, func(f *callback) attr.DeleteFunction { return f.deleteAttribute })
}

func (f *callback) deleteAttribute(a attr.Call) error {
	c := f.callbacks.freeCells.Take()
	c[2], c[3] = f.view(a.Value, f.fortran), a.State
	err := f.callOnAttribute(&a, c, 4, "delete")
	f.callbacks.freeCells.Put(c)
	return err
}

func newValue(word int64, fortran bool) attr.Value {
	if fortran {
		return attr.Value{Word: word, Form: attr.Integer}
	}
	return attr.Value{Word: word, Form: attr.Pointer}
}

// view returns an attribute's value as a language sees it.
func (d *dialect) view(v *attr.Value, fortran bool) int64 {
	if v.Form == attr.Pointer {
		return v.Word
	}
	return d.viewInteger(v, fortran)
}

func (d *dialect) viewInteger(v *attr.Value, fortran bool) int64 {
	switch v.Cell = v.Word; v.Form {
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
