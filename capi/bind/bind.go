// Package bind turns a front end's call into a call of the core, and back. It translates between
// the program's ABI and language and the core's one numbering. calls_gen.go has a function for
// each MPI call, built from the in and out methods here.
package bind

import (
	"fmt"
	"slices"

	"dunlin/capi/frame"
	"dunlin/core"
	"dunlin/core/errs"
	"dunlin/core/mem"
	"dunlin/core/std"
)

// An Invoker calls a C function with up to seven integer arguments.
type Invoker func(function uintptr, args [7]uintptr) int32

// A Binding serves one front end.
type Binding struct {
	process     *core.Process
	abi         *dialect
	invoke      Invoker
	translators [sets]func(int64) int64 // for the arrays that the core reads
	spare       []*call                 // under the process's lock
}

// New returns the binding for the named ABI.
func New(abi string, process *core.Process, invoke Invoker) *Binding {
	i := slices.IndexFunc(dialects, func(d *dialect) bool { return d.name == abi })
	if i < 0 {
		process.Die(fmt.Sprintf("libdunlin.so does not know the %s ABI: it is from another release than the MPI library that loaded it", abi))
	}
	b := &Binding{process: process, abi: dialects[i], invoke: invoke}
	for s := noSet + 1; s < sets; s++ {
		b.translators[s] = func(value int64) int64 { return b.abi.toCore(s, value) }
	}
	return b
}

// A function describes one MPI function.
type function struct {
	name                 string
	run                  func(*call) error
	anytime, query, lane bool
	params               []param
}

// A call is one MPI call in progress.
type call struct {
	*Binding
	*function
	frame *frame.Call
	err   error      // the first bad argument
	comm  *core.Comm // the first communicator, whose handler gets any error

	requests     []*core.Request
	lastString   int // the length of the string that was stored last
	statusCameIn bool
}

// Call runs one call from the front end.
func (b *Binding) Call(f *frame.Call) {
	b.process.Lock()
	var c *call
	if last := len(b.spare) - 1; last >= 0 {
		c, b.spare = b.spare[last], b.spare[:last]
	} else {
		c = &call{Binding: b}
	}
	c.function, c.frame, c.err, c.comm, c.statusCameIn = &functions[f.Function], f, nil, nil, false
	defer c.contain()
	if err := c.perform(); err != nil {
		c.raise(err)
	} else if c.lane && b.process.LaneMissed() {
		c.teachLane()
	}
	b.spare = append(b.spare, c)
	b.process.Unlock()
}

// Interruption runs a call from a signal handler. The call that it interrupted may hold the lock,
// and may be anywhere in its work, so only MPI_Abort and queries can go ahead.
func (b *Binding) Interruption(f *frame.Call) {
	c := &call{Binding: b, function: &functions[f.Function], frame: f}
	defer c.contain()
	if !c.query {
		b.process.Die(c.name + ": called from a signal handler that interrupted another MPI call: only MPI_Abort and local queries may be")
	}
	if err := c.perform(); err != nil {
		c.raise(err)
	}
}

func (c *call) perform() error {
	if !c.anytime {
		if err := c.process.CheckRunning(); err != nil {
			return err
		}
	}
	if !c.query {
		c.process.Resume()
	}
	for i := range c.params {
		if c.frame.Args[i] == 0 && c.params[i].shape == reference && c.width(i) != absent {
			c.fail(i, std.ERR_ARG, "it must point to a variable")
		}
	}
	if err := c.run(c); err != nil {
		return err
	}
	return c.err // an output array may have been null
}

// contain keeps a Go panic from the program. The core's state is unknown after one, so the job ends.
func (c *call) contain() {
	switch cause := recover().(type) {
	case nil:
	case *errs.Error:
		c.process.Die(c.name + ": " + cause.Error())
	case mem.Exhausted:
		c.process.Die(fmt.Sprintf("%s: %v (MPI_ERR_NO_MEM)", c.name, cause))
	default:
		c.process.Die(fmt.Sprintf("%s: internal error in Dunlin, which is worth reporting: %v, at %s", c.name, cause, panicSite()))
	}
}
