package bind

import (
	"runtime"

	"dunlin/core"
	"dunlin/core/mem"
	"dunlin/core/std"
)

// callOnRequest calls a generalized request's function. Fortran takes everything by address, and then
// an error code. A status is an address in both languages.
func (f callback) callOnRequest(what string, hasStatus bool, cells ...int64) error {
	if f.address == 0 {
		return nil
	}
	if f.fortran {
		cells = append(cells, 0)
	}
	code := f.call(cells, func(cell int) bool { return f.fortran && (cell != 1 || !hasStatus) })
	if f.fortran {
		code = int32(cells[len(cells)-1])
	}
	return f.failure(code, "a generalized request's", what)
}

func (c *call) inQueryFunction(i int) core.QueryFunction {
	f := c.callback(i)
	return func(state int64) (core.Status, error) {
		room := make([]int64, 4) // for any ABI's status
		status := mem.Addr(room)
		f.abi.status.store(status, 0, core.Status{Source: int32(f.fromCore(setRank, std.ANY_SOURCE)), Tag: int32(f.fromCore(setTag, std.ANY_TAG))})
		err := f.callOnRequest("query", true, state, int64(status))
		result := f.abi.status.load(status)
		runtime.KeepAlive(room)
		result.Error, result.Verbatim = std.SUCCESS, true
		return result, err
	}
}

func (c *call) inFreeFunction(i int) core.FreeFunction {
	f := c.callback(i)
	return func(state int64) error { return f.callOnRequest("free", false, state) }
}

func (c *call) inCancelFunction(i int) core.CancelFunction {
	f := c.callback(i)
	return func(state int64, complete bool) error {
		return f.callOnRequest("cancel", false, state, number(complete))
	}
}
