package bind

import (
	"dunlin/core/request"
	"dunlin/core/std"
	"dunlin/fabric/sys/mem"
)

// A requestState is a generalized request's extra state. Other MPIs give a Fortran function the program's own
// variable, and programs update it there. The standard promises only its value, so a variable that has changed
// otherwise, and may be gone, is left alone.
type requestState struct {
	value    int64
	variable uintptr // 0 in C
}

func (c *call) inRequestState(i int) *requestState {
	if c.fortran() {
		return &requestState{*mem.At[int64](c.address(i)), c.address(i)}
	}
	return &requestState{value: c.raw(i)}
}

// callOnRequest calls a generalized request's function. Fortran takes everything by address, and then
// an error code. A status is an address in both languages.
func (f *callback) callOnRequest(what string, hasStatus bool, extra any, rest ...int64) error {
	if f.address == 0 {
		return nil
	}
	state := extra.(*requestState)
	cells := append(make([]int64, 0, 3), state.value)
	cells = append(cells, rest...)
	inVariable := state.variable != 0 && *mem.At[int64](state.variable) == state.value
	if inVariable {
		cells[0] = int64(state.variable)
	}
	if f.fortran {
		cells = append(cells, 0)
	}
	code := f.call(cells, func(cell int) bool { return f.fortran && (cell != 0 || !inVariable) && (cell != 1 || !hasStatus) })
	if f.fortran {
		code, state.value = int32(cells[len(cells)-1]), cells[0]
	}
	if inVariable {
		state.value = *mem.At[int64](state.variable)
	}
	return f.failure(code, "a generalized request's", what)
}

func (c *call) inQueryFunction(i int) request.QueryFunction {
	return c.callbacks.query.get(c, i, false, func(f *callback) request.QueryFunction { return f.queryRequest })
}

func (f *callback) queryRequest(state any) (request.Status, error) {
	room := f.callbacks.freeCells.Take() // enough for any ABI's status
	*room = cells{}
	status := mem.Addr(room[:])
	f.abi.status.store(status, request.Status{Source: int32(f.fromCore(setRank, std.ANY_SOURCE)), Tag: int32(f.fromCore(setTag, std.ANY_TAG))})
	err := f.callOnRequest("query", true, state, int64(status))
	result := f.abi.status.load(status)
	f.callbacks.freeCells.Put(room)
	result.Error, result.Verbatim = std.SUCCESS, true
	return result, err
}

func (c *call) inFreeFunction(i int) request.FreeFunction {
	return c.callbacks.free.get(c, i, false, func(f *callback) request.FreeFunction { return f.freeRequest })
}

func (f *callback) freeRequest(state any) error { return f.callOnRequest("free", false, state) }

func (c *call) inCancelFunction(i int) request.CancelFunction {
	return c.callbacks.cancel.get(c, i, false, func(f *callback) request.CancelFunction { return f.cancelRequest })
}

func (f *callback) cancelRequest(state any, complete bool) error {
	return f.callOnRequest("cancel", false, state, number(complete))
}
