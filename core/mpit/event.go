package mpit

import (
	"math"
	"slices"
	"time"

	"dunlin/core/args"
	"dunlin/core/errs"
	"dunlin/core/handle"
	"dunlin/core/object"
	"dunlin/core/std"
	"dunlin/fabric/sys/clock"
	"dunlin/fabric/sys/mem"
)

// The one type of event is a message that arrives before its receive. It uses the listener that every
// context has room for, so it costs nothing until a tool registers.
var eventTypes = []string{"unexpected_message"}

var eventSources = []string{"monotonic_clock"}

// maxEvents is how many can wait for the program to enter MPI. Any more are dropped.
const maxEvents = 4096

// An EventFunction is one of a tool's callbacks. They all end with a safety level and the tool's data.
type EventFunction func(safety int, data int64, first ...int64)

type eventCallback struct {
	function EventFunction
	data     int64
}

// safetyLevels go from the least that can be asked of a callback to the most.
var safetyLevels = []int{
	std.T_CB_REQUIRE_NONE, std.T_CB_REQUIRE_MPI_RESTRICTED, std.T_CB_REQUIRE_THREAD_SAFE, std.T_CB_REQUIRE_ASYNC_SIGNAL_SAFE,
}

type registration struct {
	handle    int64
	comm      *object.Comm
	callbacks map[int]eventCallback // by safety
	onDrop    EventFunction
	dropped   int64
	freed     bool
	onFree    func() // waits for the callback that is running
}

type event struct {
	to       *registration
	envelope [2]int32
	time     int64
}

// events are noted in the middle of progress, on any thread, and delivered in order on the program's.
type events struct {
	part      *Part
	waiting   []event
	scheduled bool
	current   event
	instance  int64 // its handle, or 0
}

// listeners are the registrations for one communicator.
type listeners struct {
	*events
	registrations []*registration
}

// Arrived implements p2p.Listener.
func (l *listeners) Arrived(source, tag int32) {
	for _, r := range l.registrations {
		if len(l.waiting) < maxEvents {
			l.waiting = append(l.waiting, event{r, [2]int32{source, tag}, int64(clock.Monotonic())})
		} else {
			r.dropped++
		}
	}
	if !l.scheduled {
		l.scheduled = true
		l.part.inst.Engine.Defer(l.events)
	}
}

// Run implements p2p.Task.
func (e *events) Run() {
	p := e.part
	if p.inst.Engine.InBackground() {
		p.inst.Engine.Postpone(e)
		return
	}
	for len(e.waiting) > 0 {
		e.current, e.waiting = e.waiting[0], e.waiting[1:]
		r := e.current.to
		if r.freed { // it has counted this one as dropped
			e.current.to = nil
			continue
		}
		if callback, ok := r.callbackFor(p.eventSafety()); ok {
			e.instance = p.newHandle()
			callback.function(p.eventSafety(), callback.data, e.instance, r.handle)
			e.instance = 0
		} else {
			r.dropped++
		}
		p.reportDrops(r)
		if e.current.to = nil; r.onFree != nil {
			r.onFree()
			r.onFree = nil
		}
	}
	e.waiting, e.scheduled = nil, false
}

func (p *Part) reportDrops(r *registration) {
	if dropped := r.dropped; dropped > 0 && r.onDrop != nil && !r.freed {
		callback, _ := r.callbackFor(p.eventSafety())
		r.dropped = 0
		r.onDrop(p.eventSafety(), callback.data, dropped, r.handle, 0)
	}
}

func (p *Part) eventSafety() int {
	if p.inst.Threaded() {
		return std.T_CB_REQUIRE_THREAD_SAFE
	}
	return std.T_CB_REQUIRE_NONE
}

// callbackFor returns the least restricted callback that is safe enough.
func (r *registration) callbackFor(safety int) (eventCallback, bool) {
	for _, level := range safetyLevels[slices.Index(safetyLevels, safety):] {
		if callback := r.callbacks[level]; callback.function != nil {
			return callback, true
		}
	}
	return eventCallback{}, false
}

func (r *registration) unregister() {
	l := r.comm.Listener.(*listeners)
	r.freed = true
	if l.registrations = slices.DeleteFunc(l.registrations, func(other *registration) bool { return other == r }); len(l.registrations) == 0 {
		r.comm.Listener = nil
	}
}

// NoHints is an empty info object, which is made only if the program asks for its handle.
type NoHints struct{ part *Part }

// Handle returns a new handle.
func (n NoHints) Handle() handle.ID { return n.part.objects.InfoOf().Handle() }

// TSourceGetNum implements MPI_T_source_get_num.
func (p *Part) TSourceGetNum() (int, error) { return len(eventSources), nil }

// TSourceGetInfo implements MPI_T_source_get_info.
func (p *Part) TSourceGetInfo(index int) (name, meaning string, order int, perSecond, most int64, hints NoHints, err error) {
	name, err = atIndex(eventSources, index)
	return name, "The clock of MPI_Wtime.", std.T_SOURCE_ORDERED, int64(time.Second), math.MaxInt64, NoHints{p}, err
}

// TSourceGetTimestamp implements MPI_T_source_get_timestamp.
func (p *Part) TSourceGetTimestamp(index int) (int64, error) {
	_, err := atIndex(eventSources, index)
	return int64(clock.Monotonic()), err
}

// TEventGetNum implements MPI_T_event_get_num.
func (p *Part) TEventGetNum() (int, error) { return len(eventTypes), nil }

// TEventGetIndex implements MPI_T_event_get_index.
func (p *Part) TEventGetIndex(name string) (int, error) {
	return indexOf(eventTypes, func(other string) bool { return other == name })
}

// TEventGetInfo implements MPI_T_event_get_info.
func (p *Part) TEventGetInfo(index, _ int) (name string, verbosity int, types []*object.Datatype, offsets []int64, elements int, enumeration int64, hints NoHints, meaning string, bind int, err error) {
	name, err = atIndex(eventTypes, index)
	return name, std.T_VERBOSITY_USER_BASIC, []*object.Datatype{object.Describe(std.INT), object.Describe(std.INT)}, []int64{0, 4}, 2, envelopeEnumeration, NoHints{p},
		"A point-to-point message has arrived, and no receive is posted for it.", std.T_BIND_MPI_COMM, err
}

// TEventHandleAlloc implements MPI_T_event_handle_alloc.
func (p *Part) TEventHandleAlloc(index int, c *object.Comm, _ *object.Info) (int64, error) {
	if _, err := atIndex(eventTypes, index); err != nil {
		return 0, err
	}
	if c == nil {
		return 0, toolError(std.T_ERR_INVALID)
	}
	if p.events.part = p; c.Listener == nil {
		c.Listener = &listeners{events: &p.events}
	}
	r, l := &registration{handle: p.newHandle(), comm: c, callbacks: map[int]eventCallback{}}, c.Listener.(*listeners)
	l.registrations, p.registrations[r.handle] = append(l.registrations, r), r
	return r.handle, nil
}

// TEventHandleFree implements MPI_T_event_handle_free.
func (p *Part) TEventHandleFree(handle, data int64, onFree EventFunction) error {
	r, err := byHandle(p.registrations, handle)
	if err != nil {
		return err
	}
	delete(p.registrations, handle)
	for _, e := range p.events.waiting {
		if e.to == r {
			r.dropped++
		}
	}
	r.unregister()
	last := func() {
		if callback, _ := r.callbackFor(p.eventSafety()); r.dropped > 0 && r.onDrop != nil {
			r.onDrop(p.eventSafety(), callback.data, r.dropped, handle, 0)
		}
		if onFree != nil {
			onFree(p.eventSafety(), data, handle)
		}
	}
	if p.events.current.to == r {
		r.onFree = last
	} else {
		last()
	}
	return nil
}

// TEventHandleSetInfo implements MPI_T_event_handle_set_info. No hint has any effect.
func (p *Part) TEventHandleSetInfo(handle int64, _ *object.Info) error {
	_, err := byHandle(p.registrations, handle)
	return err
}

// TEventHandleGetInfo implements MPI_T_event_handle_get_info.
func (p *Part) TEventHandleGetInfo(handle int64) (NoHints, error) {
	return NoHints{p}, p.TEventHandleSetInfo(handle, nil)
}

// TEventCallbackSetInfo implements MPI_T_event_callback_set_info.
func (p *Part) TEventCallbackSetInfo(handle int64, safety int, _ *object.Info) error {
	if safety == args.Invalid {
		return toolError(std.T_ERR_INVALID)
	}
	return p.TEventHandleSetInfo(handle, nil)
}

// TEventCallbackGetInfo implements MPI_T_event_callback_get_info.
func (p *Part) TEventCallbackGetInfo(handle int64, safety int) (NoHints, error) {
	return NoHints{p}, p.TEventCallbackSetInfo(handle, safety, nil)
}

// TEventRegisterCallback implements MPI_T_event_register_callback.
func (p *Part) TEventRegisterCallback(handle int64, safety int, _ *object.Info, data int64, function EventFunction) error {
	err := p.TEventCallbackSetInfo(handle, safety, nil)
	if err == nil {
		p.registrations[handle].callbacks[safety] = eventCallback{function, data}
	}
	return err
}

// TEventSetDroppedHandler implements MPI_T_event_set_dropped_handler.
func (p *Part) TEventSetDroppedHandler(handle int64, function EventFunction) error {
	r, err := byHandle(p.registrations, handle)
	if err == nil {
		r.onDrop = function
	}
	return err
}

// TEventGetSource implements MPI_T_event_get_source.
func (p *Part) TEventGetSource(instance int64) (int, error) {
	if instance == 0 || instance != p.events.instance {
		return 0, toolError(std.T_ERR_INVALID_HANDLE)
	}
	return 0, nil
}

// TEventGetTimestamp implements MPI_T_event_get_timestamp.
func (p *Part) TEventGetTimestamp(instance int64) (int64, error) {
	_, err := p.TEventGetSource(instance)
	return p.events.current.time, err
}

// TEventCopy implements MPI_T_event_copy.
func (p *Part) TEventCopy(instance int64, addr uintptr) error {
	_, err := p.TEventGetSource(instance)
	if err = errs.First(err, checkToolBuffer(addr)); err == nil {
		*mem.At[[2]int32](addr) = p.events.current.envelope
	}
	return err
}

// TEventRead implements MPI_T_event_read.
func (p *Part) TEventRead(instance int64, index int, addr uintptr) error {
	_, err := p.TEventGetSource(instance)
	element, indexErr := atIndex(p.events.current.envelope[:], index)
	if err = errs.First(err, indexErr, checkToolBuffer(addr)); err == nil {
		*mem.At[int32](addr) = element
	}
	return err
}
