// Package bind turns a front end's call into a call of the core, and back. It translates between
// the program's ABI and language and the core's one numbering. calls_gen.go has a function for
// each MPI call, built from the in and out methods here.
package bind

import (
	"fmt"
	"slices"

	"golang.org/x/sys/unix"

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
	process  *core.Process
	link     *frame.Link
	abi      *abi
	dialects [frame.Bindings]*dialect
	invoke   Invoker
	chooser  core.Chooser // under the process's lock
	forking
}

// New returns the binding for a front end.
func New(link *frame.Link, process *core.Process, invoke Invoker) *Binding {
	name, objects := unix.BytePtrToString(mem.At[byte](link.ABI)), mem.Slice[frame.Object](link.Objects, int(link.ObjectCount))
	i := slices.IndexFunc(abis, func(a *abi) bool { return a.name == name })
	if i < 0 {
		process.Die(fmt.Sprintf("libdunlin.so does not know the %s ABI: it is from another release than the MPI library that loaded it", name))
	}
	process.ABI = name
	abis[i].numberHandles(process)
	inC, inFortran := abis[i].numbers.with(abis[i].handleValues(true), objects), abis[i].numbers.with(abis[i].handleValues(false), nil)
	return &Binding{process: process, link: link, abi: abis[i], invoke: invoke,
		dialects: [...]*dialect{frame.C: inC, frame.LargeC: inC, frame.Fortran: inFortran, frame.LargeFortran: inFortran}}
}

// A function describes one MPI function.
type function struct {
	name, largeName string
	run             func(*call) error
	anytime, query  bool
	local           bool
	tool, optional  bool
	params          []param
}

// A call is one MPI call in progress.
type call struct {
	*Binding
	*function
	*dialect // of the caller's language
	frame    *frame.Call
	err      error      // the first bad argument
	comm     *core.Comm // the first communicator, whose handler gets any error
	win      *core.Win  // or the window's

	requests     []*core.Request
	passedOver   int // requests of the program's array before those
	copies       []*core.SectionCopy
	lastString   int // the length of the string that was stored last
	statusCameIn bool
}

func functionOf(f *frame.Call) *function {
	if f.Function < frame.Exit {
		return &functions[f.Function]
	} else if f.Function == frame.Exit {
		return &exit
	}
	return extension(f)
}

var exit = function{name: "exit", anytime: true, run: func(c *call) error { return c.process.Exit() }}

// A Caller runs calls, one at a time.
type Caller struct{ call }

// NewCaller returns a Caller.
func (b *Binding) NewCaller() *Caller { return &Caller{call{Binding: b}} }

// Run runs one call from the front end.
func (c *Caller) Run(f *frame.Call) {
	switch {
	case f.Function == frame.Fork:
		c.fork(f)
		return
	case c.stoppedBy != 0:
		c.runWhileStopped(f)
		return
	}
	c.checkThread(f)
	c.process.Enter(f.Thread)
	c.begin(f)
	c.process.Calling = &c.call
	c.performAlone()
	c.process.Calling = nil
	c.process.Leave()
}

func (c *call) begin(f *frame.Call) {
	c.function, c.dialect, c.frame = functionOf(f), c.dialects[f.Binding], f
	c.err, c.comm, c.win, c.statusCameIn = nil, nil, nil, false
}

// Interruption runs a call from a signal handler. The call that it interrupted may hold the lock,
// and may be anywhere in its work, so only MPI_Abort and queries can go ahead.
func (c *Caller) Interruption(f *frame.Call) {
	if c.begin(f); !c.query {
		c.process.Die(c.name + ": called from a signal handler that interrupted another MPI call: only MPI_Abort and local queries may be")
	}
	c.performAlone()
}

func (c *call) performAlone() {
	if err := c.perform(); err != nil {
		c.raise(err)
	}
}

func (c *call) perform() error {
	if !c.anytime {
		if err := c.process.CheckRunning(c.query); err != nil {
			return err
		}
	}
	for i := range c.params {
		if c.frame.Args[i] == 0 && c.params[i].shape == reference && c.width(i) != absent && !c.optional {
			c.fail(i, std.ERR_ARG, "it must point to a variable")
		}
	}
	err := c.run(c)
	if c.copies != nil {
		c.process.ReturnSections(c.copies)
		c.copies = nil
	}
	if err != nil {
		return err
	}
	return c.err // an output array may have been null
}

// Contain keeps a Go panic from the program. The core's state is unknown after one, so the job ends.
func (c *Caller) Contain(cause any) {
	switch cause := cause.(type) {
	case *errs.Error:
		c.process.Die(c.name + ": " + cause.Error())
	case mem.Exhausted:
		c.process.Die(fmt.Sprintf("%s: %v (MPI_ERR_NO_MEM)", c.name, cause))
	default:
		c.process.Die(fmt.Sprintf("%s: internal error in Dunlin, which is worth reporting: %v, at %s", c.name, cause, panicSite()))
	}
}
