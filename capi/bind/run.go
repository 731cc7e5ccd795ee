package bind

import (
	"fmt"

	"dunlin/capi/frame"
	"dunlin/core"
	"dunlin/core/args"
	"dunlin/core/errs"
	"dunlin/core/object"
	"dunlin/core/request"
	"dunlin/fabric/sys/mem"
)

// A call is one MPI call in progress.
type call struct {
	*Binding
	frame *frame.Call

	// These are the binding's, one load nearer.
	process   *core.Process
	direct    []runner
	languages [frame.Bindings]*dialect

	// These are valid only after prepare.
	*function
	*dialect // of the caller's language

	// irregular is set with any of the next four, which conclude then clears.
	irregular bool
	err       error        // the first bad argument
	comm      *object.Comm // whose handler gets any error, if the arguments will no longer tell
	win       *object.Win  // likewise
	copies    []*args.SectionCopy

	requests   []*request.Request
	passedOver int // requests of the program's array before those
	lastString int // the length of the string that was stored last
	scratch    scratch
}

// A runner is a generated function. It gets the call's frame and process too, which saves loading them.
type runner func(c *call, f *frame.Call, p *core.Process) error

// A Caller runs calls, one at a time.
type Caller struct{ call }

// NewCaller returns a Caller.
func (b *Binding) NewCaller() *Caller {
	return &Caller{call{Binding: b, process: b.process, direct: b.direct, languages: b.dialects}}
}

// Run runs one call from the front end.
func (c *Caller) Run(f *frame.Call) {
	p, direct, number := c.process, c.direct, int(f.Function)
	// Conditions that are joined by || or && would cost this path more jumps.
	if number >= len(direct) {
		c.runWithChecks(f)
		return
	}
	if !p.TryEnter(f.Thread) {
		c.runWithChecks(f)
		return
	}
	if p.Calling == &c.call {
		if c.frame == f {
			if err := direct[number](&c.call, f, p); err != nil {
				c.concludeAndLeave(err)
			} else if c.irregular {
				c.concludeAndLeave(nil)
			} else if !p.TryLeave() {
				p.Leave()
			}
			return
		}
	}
	c.runAfresh(f)
}

// runAfresh is the rest of Run after another Caller's call, or with another frame.
//
//go:noinline
func (c *Caller) runAfresh(f *frame.Call) {
	c.frame, c.process.Calling = f, &c.call
	c.concludeAndLeave(runners[f.Function](&c.call, f, c.process))
}

func (c *call) concludeAndLeave(err error) {
	if err != nil || c.irregular {
		c.conclude(err)
	}
	c.process.Leave()
}

// runWithChecks is Run for any function, on any thread and in any phase of the process.
//
//go:noinline
func (c *Caller) runWithChecks(f *frame.Call) {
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
	c.frame, c.process.Calling = f, &c.call
	c.concludeAndLeave(c.perform())
}

// Interruption runs a call from a signal handler. The call that it interrupted may hold the lock,
// and may be anywhere in its work, so only MPI_Abort and queries can go ahead.
func (c *Caller) Interruption(f *frame.Call) {
	if c.begin(f); !c.query {
		c.process.Die(c.name + ": called from a signal handler that interrupted another MPI call: only MPI_Abort and local queries may be")
	}
	c.performAlone()
}

func (c *call) begin(f *frame.Call) {
	c.frame = f
	c.prepare()
}

// prepare comes before any method that takes a parameter's index.
func (c *call) prepare() { c.function, c.dialect = functionOf(c.frame), c.language(c.frame) }

// performAlone follows begin, and leaves the lock to its caller.
func (c *call) performAlone() {
	if err := c.perform(); err != nil || c.irregular {
		c.conclude(err)
	}
}

func (c *call) perform() error {
	switch c.frame.Function {
	case frame.Exit:
		return c.process.Exit()
	case frame.Extension:
		return errNotOffered
	}
	if options := &functionRows[c.frame.Function].options; !options.anytime {
		if err := c.process.CheckRunning(options.query); err != nil {
			return err
		}
	}
	if c.link.Wide != 0 && c.fortran() {
		c.prepare()
		c.warnOfWideTypes()
	}
	return runners[c.frame.Function](c, c.frame, c.process)
}

// conclude ends a call that has failed or is irregular.
func (c *call) conclude(err error) {
	if c.copies != nil {
		c.process.Args.ReturnSections(c.copies)
	}
	if err != nil || c.err != nil { // an output array may have been null
		c.prepare()
		c.raise(c.cause(err))
	}
	c.irregular, c.err, c.comm, c.win, c.copies = false, nil, nil, nil, nil
}

// Contain keeps a Go panic from the program. The core's state is unknown after one, so the job ends.
func (c *Caller) Contain(cause any) {
	name := "MPI"
	if c.frame != nil {
		name = functionOf(c.frame).name
	}
	switch cause := cause.(type) {
	case *errs.Error:
		c.process.Die(name + ": " + cause.Error())
	case mem.Exhausted:
		c.process.Die(fmt.Sprintf("%s: %v (MPI_ERR_NO_MEM)", name, cause))
	default:
		c.process.Die(fmt.Sprintf("%s: internal error in Dunlin, which is worth reporting: %v, at %s", name, cause, panicSite()))
	}
}
