package request

import (
	"dunlin/core/check"
	"dunlin/core/p2p"
)

// An Operation is what a request stands for: a send, a collective, a write to a file.
//
// To add a kind, make a type that embeds Base and has the methods that Base lacks. Pass each new object
// to Pool.Init, and call Open each time that it is used.
type Operation interface {
	// Start begins the operation. A persistent one is started many times.
	Start(form check.Form) error
	// Done reports whether it has ended. It makes no progress.
	Done() bool
	// Needs states what it is waiting for, while it is not done.
	Needs(*p2p.Needs)
	// Outcome returns the result of one that is done. It may run the program's code.
	Outcome() (Status, error)
	// Release follows the end of the request, and may recycle the object. It may run the program's code.
	Release() error

	// Base has a default for each of the rest.

	// Perform runs the operation from start to end, and ends the request.
	Perform() (Status, error)
	// Spin waits for a moment, with the lock held, and then returns Done.
	Spin() bool
	// Persist prepares for being started many times.
	Persist() error
	// Cancel is MPI_Cancel, and Free is MPI_Request_free.
	Cancel() error
	Free() error
}

// Traits tell the Pool which shortcuts an operation allows. The zero Traits allow none.
type Traits struct {
	// Transfer is set if the operation is done exactly when this one send or receive is.
	Transfer *p2p.Request
	// Receives says that the transfer is a receive, whose status is the outcome unless data was dropped.
	Receives bool
	// Notifies says that the request's RequestDone or ScheduleDone is called whenever the operation may have
	// ended. The Pool sees to that for a Transfer. Without it, a wait for any of many requests must keep asking Done.
	Notifies bool
}

// Base is the start of every Operation.
type Base struct{ Request }

// Perform implements Operation.
func (b *Base) Perform() (Status, error) {
	r, e := &b.Request, b.pool.inst.Engine
	if err := r.Launch(check.Blocking); err != nil {
		return Status{}, Refusal(err)
	}
	if waits := !r.done(); !waits || r.spin() {
		e.Flush(!waits)
	} else {
		e.WaitFor(r.done, r.needs)
	}
	return r.End()
}

// Spin implements Operation.
func (b *Base) Spin() bool { return b.done() }

// Persist implements Operation.
func (b *Base) Persist() error { return nil }

// Cancel implements Operation. It does nothing, as the standard allows.
func (b *Base) Cancel() error { return nil }

// Free implements Operation. It lets the operation finish without the program.
func (b *Base) Free() error { return b.Abandon() }
