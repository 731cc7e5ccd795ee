package bind

import (
	"slices"

	"dunlin/capi/frame"
)

// communicating says for each function whether two threads need MPI_THREAD_MULTIPLE to be in it at once.
// The lock is enough for those that touch only local objects: datatypes, attributes, buffers.
var communicating = func() (table []bool) {
	has := func(f *function, sets ...set) bool {
		return slices.ContainsFunc(f.params, func(p param) bool { return slices.Contains(sets, p.set) })
	}
	for i := range functions {
		f := &functions[i]
		traffic := len(f.params) == 0 || has(f, setComm, setWin, setFile, setRequest, setMessage)
		table = append(table, traffic && !f.query && !has(f, setKeyval))
	}
	return table
}()

func communicates(function uint16) bool {
	return int(function) < len(communicating) && communicating[function]
}

func (b *Binding) checkThread(f *frame.Call) {
	if !b.process.Owns(f.Thread) && communicates(f.Function) {
		b.process.TakeOver(f.Thread, communicates)
	}
}
