package mpiio

import (
	"cmp"

	"dunlin/core/check"
	"dunlin/core/datatype"
	"dunlin/core/errs"
	"dunlin/core/handle"
	"dunlin/core/p2p"
	"dunlin/core/sched"
	"dunlin/core/std"
)

// A Kind is what sets one of the calls that read or write apart from the others. Its parts are ORed together.
type Kind uint8

// The parts of a Kind. With neither At nor Shared, an access goes by the individual pointer.
const (
	Read  Kind = 0
	Write Kind = 1 << iota
	At
	Shared
	All
	Ordered = Shared | All
)

// A Spec is the arguments of a read or write.
type Spec struct {
	Kind   Kind
	Offset int64
	Data   datatype.Buffer
	Type   handle.ID // of the data, for a program's conversion function
}

func (s *Spec) is(kind Kind) bool { return s.Kind&kind == kind }

// An Access is one read or write. It is a chain of steps, each of which names the one to follow
// it, so that it can wait for other ranks or the disk without holding a thread.
type Access struct {
	Spec
	// OnDone, if set, is told when the access ends.
	OnDone interface{ ScheduleDone() }

	file       *File
	atomic     bool
	conversion *conversion         // nil in the native representation
	data       datatype.Buffer     // in the file's representation
	position   int64               // in the view
	region     datatype.Buffer     // where the data lies in the file
	summary    datatype.RunSummary // of the region

	schedule  *sched.Schedule // of a collective access
	next      func()          // what follows the schedule's run
	blocking  bool            // a thread waits for the access, and does its jobs
	job       *job            // for that thread
	done      bool
	abandoned bool

	moved int64
	err   error
}

// Prepare checks an access and moves the individual or ordered pointer. A rank whose data is no Buffer passes
// the reason. Whatever refuses a collective access, the other ranks hear of it and do not wait in vain.
func (f *File) Prepare(spec Spec, refusal error) (*Access, error) {
	a := &Access{Spec: spec, file: f, atomic: f.atomic}
	if a.err = refusal; refusal == nil {
		a.err = a.check()
	}
	if a.err != nil {
		a.data = datatype.Buffer{}
	}
	if a.is(Ordered) {
		var err error
		a.position, err = f.claimInOrder(a.data.Size())
		a.err = cmp.Or(a.err, err)
	}
	if a.err == nil && !a.claimsLater() {
		a.err = a.locate()
	}
	if a.is(All) {
		a.schedule = &sched.Schedule{OnDone: a}
		kind := check.ReadAll
		if a.is(Write) {
			kind = check.WriteAll
		}
		f.Comm.CallLog.Expect(kind)
		f.Comm.Prepare(a.schedule)
	}
	err := a.err
	switch {
	case err == nil:
		return a, nil
	case a.is(All):
		a.Start()
	default:
		a.release()
	}
	return nil, err
}

// claimsLater reports whether the access gets its position from the shared pointer once it has started.
func (a *Access) claimsLater() bool { return a.is(Shared) && !a.is(All) }

func (a *Access) check() error {
	f := a.file
	err := f.checkAllowed(a.is(Write))
	if err == nil && !a.is(Shared) {
		err = f.checkSeekable()
	}
	if err == nil && a.is(At) {
		a.position, err = f.moved(0, a.Offset)
	}
	if a.data = a.Data; err != nil || a.data.Size() == 0 {
		return err
	}
	if a.is(Write) && f.view.tile.Size() == 0 {
		return f.refuse(std.ERR_TYPE, "", "the view's filetype is empty, so it has no room for %d bytes", a.data.Size())
	}
	if f.view.Rep.SizeOf == nil {
		return nil
	}
	return a.convert()
}

// convert puts the file's form of the data in its place.
func (a *Access) convert() error {
	f := a.file
	stored, err := f.view.Rep.stored(a.Data.Type)
	if err != nil {
		return err
	}
	if !stored.Holds(a.Data.Count) {
		return f.refuse(std.ERR_COUNT, "count", "in the file's representation, the data is too large for memory")
	}
	c := &conversion{f.view.Rep, a.Data, a.Type, stored, f.engine.Scratch.Get(int(a.Data.Count * stored.Size()))}
	a.conversion, a.data = c, datatype.Bytes(c.bytes)
	switch {
	case !a.is(Write):
	case c.callsProgram():
		err = c.encode()
	default:
		err = f.unlocked(c.encode)
	}
	if err != nil {
		err = errs.New(errs.Class(err), "cannot write %q: %v", f.name, err)
		f.OnWriteError(err)
	}
	return err
}

func (a *Access) byOwnPointer() bool { return a.Kind&(At|Shared) == 0 }

func (a *Access) locate() (err error) {
	f := a.file
	if a.byOwnPointer() {
		a.position = f.position
	}
	if a.region, err = f.region(a.position, a.data.Size()); err != nil {
		return err
	}
	if a.summary = a.region.RunSummary(); a.byOwnPointer() {
		f.position += a.region.Size()
	}
	return nil
}

// Start begins the access. Progress does the rest.
func (a *Access) Start() {
	a.file.pending++
	a.file.engine.BeginOperation()
	switch {
	case a.is(All):
		a.beginCollective()
	case a.claimsLater():
		a.file.shared.claim(a.data.Size(), func(position int64) {
			a.position = position
			a.err = a.locate()
			a.independently(a.conclude)
		})
	default:
		a.independently(a.conclude)
	}
}

// Perform runs the access to its end, with its system calls on this thread.
func (a *Access) Perform() {
	f := a.file
	a.blocking = true
	for a.Start(); !a.done; {
		f.engine.WaitFor(func() bool { return a.done || a.job != nil }, a.Needs)
		if j := a.job; j != nil {
			a.job = nil
			f.outside(j.work)
			j.then()
		}
	}
	if a.byOwnPointer() && f.position == a.position+a.region.Size() { // a read stops at the file's end
		f.position = a.position + a.moved
	}
}

// Done reports whether the access has ended.
func (a *Access) Done() bool { return a.done }

// Needs states what an access that is not done waits for.
func (a *Access) Needs(n *p2p.Needs) {
	if a.schedule == nil || a.schedule.Done() {
		n.Unknown()
	} else {
		a.schedule.Needs(n)
	}
}

// Outcome returns how many bytes of the program's buffer an access that is done has moved.
func (a *Access) Outcome() (int64, error) {
	if a.conversion != nil {
		return a.conversion.inMemory(a.moved), a.err
	}
	return a.moved, a.err
}

// Abandon leaves any failure to the file's next sync or close.
func (a *Access) Abandon() {
	if a.abandoned = true; a.done {
		a.file.unreported = cmp.Or(a.file.unreported, a.err)
	}
}

// offload runs work without the engine's lock, and goes on with then.
func (a *Access) offload(work func() error, then func()) {
	var err error
	j := job{func() { err = work() }, func() {
		if a.err = cmp.Or(a.err, err); err != nil && a.is(Write) {
			a.file.OnWriteError(err)
		}
		then()
	}}
	if a.blocking {
		a.job = &j
		a.file.engine.Notify()
	} else {
		a.file.worker.submit(j)
	}
}

// exchange runs the steps that write adds, and goes on with then. All of an access's exchanges have one tag.
func (a *Access) exchange(write func(t sched.Team), then func()) {
	if a.next != nil { // the first keeps its call signature, by which the ranks compare their calls
		a.schedule.Clear()
	}
	a.next = then
	write(a.schedule.Local())
	a.schedule.Start()
}

// ScheduleDone is told when an exchange ends.
func (a *Access) ScheduleDone() {
	a.err = cmp.Or(a.err, a.schedule.Err())
	a.next()
}

// conclude brings what was read into the program's representation, and ends the access.
func (a *Access) conclude() {
	c := a.conversion
	switch {
	case c == nil, a.is(Write), a.err != nil:
		a.end()
	case !c.callsProgram():
		a.offload(a.decode, a.end)
	case a.file.engine.InBackground():
		a.file.engine.Postpone(job{then: a.conclude})
	default:
		a.err = a.decode()
		a.end()
	}
}

func (a *Access) decode() error {
	err := a.conversion.decode(a.moved)
	if err == nil {
		return nil
	}
	a.moved = 0
	return errs.New(errs.Class(err), "cannot read %q: %v", a.file.name, err)
}

func (a *Access) end() {
	a.release()
	if a.done = true; a.abandoned {
		a.Abandon()
	}
	a.file.pending--
	a.file.engine.EndOperation()
	if a.OnDone != nil {
		a.OnDone.ScheduleDone()
	}
}

func (a *Access) release() {
	if a.conversion != nil {
		a.file.engine.Scratch.Put(a.conversion.bytes)
	}
	if a.schedule != nil {
		a.schedule.Clear()
	}
}
