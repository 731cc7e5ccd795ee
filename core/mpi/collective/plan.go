package collective

import (
	"slices"

	"dunlin/core/args"
	"dunlin/core/check"
	"dunlin/core/datatype"
	"dunlin/core/errs"
	"dunlin/core/object"
	"dunlin/core/p2p"
	"dunlin/core/request"
	"dunlin/core/sched"
	"dunlin/core/std"
)

// A plan is the request.Operation of a collective: its schedule, and what the cache knows it by.
type plan struct {
	request.Base
	part *Part

	key        planKey
	addresses  [2]uintptr // of the send and receive buffers, as the program passed them
	cached     bool       // it is in its set
	idle       bool       // and free for another call
	simple     bool       // such a call needs no more than the same key and addresses
	movable    bool       // to other addresses
	handlesEnd bool       // it has some that the program can free
	removals   uint64     // when it was cached
	regions    [2]sched.Region
	arrays     []uint32 // a copy of the call's

	callbackType *object.Datatype // whose handle a reduction function of the program's gets
	sections     []*args.SectionCopy
	schedule     sched.Schedule

	// A broadcast's, to write it again.
	data datatype.Buffer
	root int
}

// newPlan returns a plan and its empty schedule.
func (p *Part) newPlan(c *object.Comm) (*plan, *sched.Schedule) {
	k := p.plans.free.Take()
	if k.IsNew() {
		k.part, k.schedule.OnDone = p, p.requests.Init(&k.Request, k, request.Traits{Notifies: true})
	}
	c.Draft(&k.schedule)
	k.Open(c)
	return k, &k.schedule
}

// NewRequest returns a request and its empty schedule, for a collective call of another package.
func (p *Part) NewRequest(c *object.Comm) (*request.Request, *sched.Schedule) {
	k, s := p.newPlan(c)
	return &k.Request, s
}

// AdoptSections gives copies to a collective that has not started. It fills them whenever it is started, and
// writes them back whenever it completes.
func (p *Part) AdoptSections(r *request.Request, copies []*args.SectionCopy) {
	r.Operation().(*plan).sections = slices.Clone(copies)
	p.args.Unlist(copies)
}

// Persist and Start give a collective its place among the communicator's, unless it cannot run.
func (k *plan) Persist() error {
	if err := k.schedule.Shortage(); err != nil {
		return errs.OutOfMemory(err)
	}
	return k.Comm().Keep(&k.schedule)
}

func (k *plan) Start(form check.Form) error {
	switch s := &k.schedule; {
	case form == check.Persistent:
		for _, c := range k.sections {
			c.Fill()
		}
	case s.Shortage() != nil:
		return errs.OutOfMemory(s.Shortage())
	default:
		k.Comm().Enter(s, form)
	}
	if k.part.inst.Thorough {
		reads, writes := k.schedule.Buffers()
		if err := k.WatchBuffers(reads, writes, true); err != nil {
			return err
		}
	}
	k.schedule.Start()
	return nil
}

// Perform takes a shortcut for a plan that is cached, and so has nothing unusual about it.
func (k *plan) Perform() (request.Status, error) {
	if !k.cached {
		return k.Base.Perform()
	}
	c, s := k.Comm(), &k.schedule
	if s.IsLocal() {
		s.PerformLocal()
	} else {
		c.Enter(s, check.Blocking)
		s.Perform()
	}
	if s.Err() != nil {
		return k.End()
	}
	if k.callbackType != nil {
		k.part.objects.ReleaseType(k.callbackType)
	}
	k.part.inst.Engine.Release(c.Context)
	k.finish()
	return request.Status{}, nil
}

func (k *plan) Done() bool { return k.schedule.Done() }

func (k *plan) Spin() bool {
	k.schedule.Spin()
	return k.schedule.Done()
}

func (k *plan) Needs(n *p2p.Needs) { k.schedule.Needs(n) }

func (k *plan) Outcome() (request.Status, error) {
	for _, c := range k.sections {
		c.WriteBack()
	}
	return request.NoStatus(), k.schedule.Err()
}

func (k *plan) Cancel() error {
	return object.RaiseOn(k.Comm(), errs.Arg(std.ERR_REQUEST, "request", "a collective operation cannot be cancelled"))
}

func (k *plan) Release() error {
	if k.sections != nil {
		k.part.args.DropSections(k.sections)
		k.sections = nil
	}
	if k.callbackType != nil {
		k.part.objects.ReleaseType(k.callbackType)
	}
	k.finish()
	return nil
}

// finish leaves the plan in the cache for another call, or else frees it.
func (k *plan) finish() {
	if k.cached && k.schedule.Repeatable() {
		k.schedule.Check.Leave()
		k.idle = true
	} else {
		k.part.discard(k)
	}
}
