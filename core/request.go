package core

import (
	"dunlin/core/check"
	"dunlin/core/datatype"
	"dunlin/core/errs"
	"dunlin/core/handle"
	"dunlin/core/mpiio"
	"dunlin/core/p2p"
	"dunlin/core/rma"
	"dunlin/core/sched"
	"dunlin/core/std"
)

type operation uint8

const (
	unused operation = iota
	sending
	buffering
	receiving
	exchanging
	collective
	accessing
	filing
	delegated // to an activity
)

// An activity is an operation that is too rare to have its state in every Request.
type activity interface {
	start()
	done() bool
	// outcome and release may run the program's code.
	outcome() (Status, error)
	release() error
	cancel() error
	needs(*p2p.Needs)
}

// A Request is an operation in any of its forms. An operation's method returns one that has not
// started, and Perform, Begin or Keep makes it the blocking, nonblocking or persistent call.
// Requests are recycled.
type Request struct {
	id        handle.ID
	process   *Process
	comm      *Comm
	operation operation

	persistent bool
	active     bool // started, and the program has not yet seen it complete
	inFlight   bool // DUNLIN_CHECK is watching its buffers
	awaited    bool // a call that waits for any of several has seen it unfinished
	common     bool // it stands for many operations that ended at once, and is never freed
	abandoned  bool // the program has no handle; it goes away when it is done

	transfer p2p.Request
	second   *p2p.Request    // the send of an exchange
	schedule *sched.Schedule // of a collective
	plan     *callPlan       // that a collective and its schedule are part of
	message  *Message        // that a receive is for, until it starts
	staging  []byte          // a copy of the data to send
	account  *bufferEpoch    // that pays for staging
	activity activity
	sections []*SectionCopy
	access   rma.Completion
	flight   check.BufferUse
	file     *mpiio.Access
	shown    *Datatype // whose handle a user's reduction or conversion function gets
}

// Handle returns the request's handle.
func (r *Request) Handle() handle.ID {
	if r == nil {
		return std.REQUEST_NULL
	}
	return r.id
}

// Live reports whether the program may hold the request's handle.
func (r *Request) Live() bool { return r.operation != unused }

func (p *Process) newRequest(o operation, c *Comm) *Request {
	r := p.spareRequests.Take()
	r.process = p
	return r.use(o, c)
}

func (p *Process) newActivity(a activity, c *Comm) *Request {
	r := p.newRequest(delegated, c)
	r.activity = a
	return r
}

// endActivity recycles an activity's request.
func (p *Process) endActivity(r *Request) error {
	a := r.activity
	r.activity = nil
	p.recycle(r)
	return a.release()
}

func (r *Request) use(o operation, c *Comm) *Request {
	r.operation, r.comm = o, c
	c.Retain()
	return r
}

func (p *Process) recycle(r *Request) {
	if p.thorough {
		p.ground(r)
	}
	if r.id != 0 {
		p.Requests.Remove(r.id)
	}
	if r.staging != nil {
		if r.account != nil {
			r.account.refund(int64(len(r.staging)))
			p.engine.Notify()
		}
		p.engine.Scratch.Put(r.staging)
		r.staging, r.account = nil, nil
	}
	switch r.operation {
	case collective:
		p.dropSections(r.sections)
		r.sections = nil
	case exchanging:
		p.spareSends.Put(r.second)
		r.second = nil
	case filing:
		r.file = nil
	}
	if r.shown != nil {
		p.releaseType(r.shown)
		r.shown = nil
	}
	p.engine.Release(r.comm.Context)
	r.id, r.operation, r.persistent, r.active, r.abandoned = 0, unused, false, false, false
	r.awaited, r.transfer.Watcher = false, nil
	if r.plan != nil {
		p.endPlan(r.plan)
	} else {
		p.spareRequests.Put(r)
	}
}

// stage replaces b by a packed copy, which lasts as long as the request.
func (r *Request) stage(b *datatype.Buffer) (err error) {
	if r.staging, err = r.process.engine.Scratch.TryGet(int(b.Size())); err == nil {
		datatype.Copy(datatype.Bytes(r.staging), *b)
		*b = datatype.Bytes(r.staging)
	}
	return outOfMemory(err)
}

// launch starts an operation that is not persistent. After an error the request is gone.
func (p *Process) launch(r *Request, form check.Form) error {
	err := r.enter(form)
	if err == nil {
		err = p.start(r)
	}
	if err != nil {
		r.message = nil // the program keeps its handle, and may try again
		p.recycle(r)
	}
	return err
}

func (p *Process) start(r *Request) error {
	for i := 0; r.persistent && i < len(r.sections); i++ {
		r.sections[i].fill()
	}
	if p.thorough {
		if err := p.depart(r); err != nil {
			return err
		}
	}
	switch r.operation {
	case sending:
		p.send(&r.transfer)
	case buffering:
		if err := p.sendBuffered(r); err != nil {
			return commError{err, r.comm}
		}
	case receiving:
		p.receive(r)
	case exchanging:
		p.receive(r)
		p.send(r.second)
	case collective:
		r.schedule.Start()
	case filing:
		r.file.Start()
	case delegated:
		r.activity.start()
	}
	r.active = true
	return nil
}

func (p *Process) send(t *p2p.Request) {
	p.engine.ProgressIfDue()
	if t.Status.Cancelled = false; t.Rank != std.PROC_NULL {
		p.engine.Send(t)
	}
}

func (p *Process) receive(r *Request) {
	switch {
	case r.message != nil:
		p.engine.ReceiveMessage(&r.transfer, r.message.claimed)
		p.endMessage(r.message)
		r.message = nil
	case r.transfer.Rank == std.PROC_NULL:
		r.transfer.Status = fromNobody
	default:
		p.engine.Receive(&r.transfer)
	}
}

var fromNobody = p2p.Status{Source: std.PROC_NULL, Tag: std.ANY_TAG}

// single reports whether r.transfer is all that there is to wait for.
func (r *Request) single() bool { return r.operation <= receiving }

func (r *Request) done() bool {
	if r.operation > receiving {
		return r.partsDone()
	}
	return r.transfer.Done()
}

func (r *Request) partsDone() bool {
	switch r.operation {
	case exchanging:
		return r.transfer.Done() && r.second.Done()
	case collective:
		return r.schedule.Done()
	case accessing:
		return r.access.Done()
	case filing:
		return r.file.Done()
	}
	return r.activity.done()
}

// finishSoon waits briefly for a request that has started, and reports whether it is done.
func (p *Process) finishSoon(r *Request) bool {
	switch e := p.engine; {
	case r.single():
		return e.Finish(&r.transfer)
	case r.operation == exchanging:
		return e.Finish(&r.transfer) && e.Finish(r.second)
	case r.operation == collective:
		r.schedule.Spin()
	case r.operation == delegated:
		if receive, ok := r.activity.(*partitionedReceive); ok {
			receive.finishSoon()
		}
	}
	return r.done()
}

// outcome returns the status and error of a request that is done.
func (r *Request) outcome() (Status, error) {
	var err error
	status := Status{Source: std.ANY_SOURCE, Tag: std.ANY_TAG}
	switch t := &r.transfer; r.operation {
	case sending:
		status.Cancelled = t.Status.Cancelled
	case receiving, exchanging:
		status = statusOf(&t.Status)
		if t.Status.Dropped > 0 {
			err = errs.New(std.ERR_TRUNCATE, "the message from rank %d with tag %d has %d bytes, and the receive has room for %d",
				t.Status.Source, t.Status.Tag, t.Status.Bytes+t.Status.Dropped, t.Status.Bytes)
		}
	case collective:
		err = r.schedule.Err()
		for _, c := range r.sections {
			c.writeBack()
		}
	case filing:
		status.Bytes, err = r.file.Outcome()
	case delegated:
		return r.activity.outcome()
	}
	if r.inFlight {
		err = firstError(err, r.process.land(r))
	}
	if err != nil {
		err = commError{err, r.comm}
	}
	return status, err
}

// RequestDone implements p2p.Watcher.
func (r *Request) RequestDone(*p2p.Request) { r.ScheduleDone() }

// ScheduleDone is told when a part of the request ends.
func (r *Request) ScheduleDone() {
	if r.awaited && r.done() {
		r.awaited = false
		r.process.awaitedEnds++
	}
	if r.abandoned && r.done() {
		r.abandoned = false
		r.countLoose(-1)
		r.process.engine.Defer(r)
	}
}

// Run implements p2p.Task for an abandoned request that is done.
func (r *Request) Run() {
	if p := r.process; r.shown != nil && p.engine.InBackground() { // freeing that may run the program's code
		p.engine.Postpone(r)
	} else {
		p.recycle(r)
	}
}

// abandon lets a request finish without the program.
func (p *Process) abandon(r *Request) {
	if r.common {
		return
	}
	if p.thorough {
		p.ground(r)
	}
	if r.done() {
		p.recycle(r)
		return
	}
	if r.id != 0 {
		p.Requests.Remove(r.id)
	}
	r.id, r.abandoned, r.transfer.Watcher = 0, true, r
	r.countLoose(1)
}

// countLoose keeps MPI_Session_finalize from returning while the program's memory is still being sent.
func (r *Request) countLoose(change int) {
	if s := r.comm.session; s != nil && r.operation != receiving {
		s.looseSends += change
	}
}

// Perform runs an operation to its end.
func (p *Process) Perform(r *Request) (Status, error) {
	if r.plan != nil && r.plan.kept {
		return Status{}, p.performKept(r)
	}
	if r.operation == filing {
		return p.performAccess(r)
	}
	if err := p.launch(r, check.Blocking); err != nil {
		return Status{}, refusedError{err}
	}
	if waits := !r.done(); !waits || p.finishSoon(r) {
		p.engine.Flush(!waits)
	} else {
		p.engine.WaitFor(r.done, r.needs)
	}
	status, err := r.outcome()
	if err != nil && errs.Class(err) == std.ERR_TRUNCATE && r.operation != collective {
		errs.From(err).Arg = r.countName()
	}
	p.recycle(r)
	return status, err
}

// countName names the parameter that was too small for a truncated message.
func (r *Request) countName() string {
	if r.operation == exchanging && r.staging == nil {
		return "recvcount"
	}
	return "count"
}

// Begin starts an operation and gives it a handle.
func (p *Process) Begin(r *Request) (*Request, error) {
	p.startService()
	if err := p.launch(r, check.Immediate); err != nil {
		return nil, err
	}
	r.id = p.Requests.Add(r)
	return r, nil
}

// Keep makes an operation persistent.
func (p *Process) Keep(r *Request) (*Request, error) {
	p.startService()
	if err := r.enter(check.Persistent); err != nil {
		p.recycle(r)
		return nil, err
	}
	if r.id, r.persistent = p.Requests.Add(r), true; p.thorough {
		r.flight.Site = p.checks.Here()
	}
	return r, nil
}

// Start implements MPI_Start.
func (p *Process) Start(r *Request) error {
	if err := r.checkStartable("request"); err != nil {
		return err
	}
	return p.start(r)
}

func (r *Request) checkStartable(name string) error {
	switch {
	case !r.persistent:
		return commError{errs.Arg(std.ERR_REQUEST, name, "only a persistent request can be started"), r.comm}
	case r.active:
		return commError{errs.Arg(std.ERR_REQUEST, name, "the request is already active: wait for it first"), r.comm}
	}
	return nil
}

// Startall implements MPI_Startall.
func (p *Process) Startall(requests []*Request) error {
	for _, r := range requests {
		if err := r.checkStartable("array_of_requests"); err != nil {
			return err
		}
		if err := p.start(r); err != nil {
			return err
		}
	}
	return nil
}

// Cancel implements MPI_Cancel.
func (p *Process) Cancel(r *Request) error {
	switch r.operation {
	case sending:
		p.engine.CancelSend(&r.transfer)
	case receiving:
		p.engine.CancelReceive(&r.transfer)
	case exchanging:
		p.engine.CancelReceive(&r.transfer)
		p.engine.CancelSend(r.second)
	case collective:
		return commError{errs.Arg(std.ERR_REQUEST, "request", "a collective operation cannot be cancelled"), r.comm}
	case delegated:
		return r.activity.cancel()
	}
	return nil
}

// RequestFree implements MPI_Request_free.
func (p *Process) RequestFree(r *Request) error {
	if r.operation == filing {
		r.file.Abandon()
	}
	if r.operation == delegated {
		return p.freeActivity(r)
	}
	p.abandon(r)
	return nil
}

func (p *Process) freeActivity(r *Request) error {
	switch g, isGeneralized := r.activity.(*generalized); {
	case isGeneralized && !g.complete: // MPI_Grequest_complete still needs the handle
		g.freed = true
		return nil
	case r.persistent && r.active:
		return commError{errs.Arg(std.ERR_REQUEST, "request", "an active partitioned request cannot be freed: wait for it first"), r.comm}
	}
	return p.endActivity(r)
}
