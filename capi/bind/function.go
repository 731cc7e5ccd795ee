package bind

import (
	"sync/atomic"

	"dunlin/capi/frame"
)

// A function describes one MPI function.
type function struct {
	name string
	options
	params []param
}

// options are those of the function's row in tools/api/functions.txt.
type options struct {
	anytime, query, local bool
	tool, optional, files bool
	// communicates is set if two threads need MPI_THREAD_MULTIPLE to be in it at once.
	communicates bool
}

// The generated tables have no pointers. The loader would have to relocate those, which takes time and makes
// their pages private.
type (
	functionRow struct {
		name         label // "_c" follows it
		first, count uint16
		options      options
	}
	paramRow struct {
		name   label
		traits traits
	}
	// A label is a part of the constant labels.
	label struct{ start, end uint16 }
)

func (l label) String() string { return labels[l.start:l.end] }

// described has the functions that have needed a description so far.
var described [len(functionRows)]atomic.Pointer[function]

var exit = function{name: "exit", options: options{anytime: true}}

func functionOf(f *frame.Call) *function {
	if int(f.Function) < len(described) {
		if known := described[f.Function].Load(); known != nil {
			return known
		}
	}
	return describeFunction(f)
}

func describeFunction(f *frame.Call) *function {
	switch f.Function {
	case frame.Exit:
		return &exit
	case frame.Extension:
		return extension(f)
	}
	row := &functionRows[f.Function]
	made := &function{name: row.name.String(), options: row.options, params: make([]param, row.count)}
	for i, p := range paramRows[row.first:][:row.count] {
		made.params[i] = param{p.name.String(), p.traits}
	}
	described[f.Function].Store(made)
	return made
}
