package mpit

import (
	"runtime"
	"sync"

	"dunlin/core/errs"
	"dunlin/core/object"
	"dunlin/core/std"
	"dunlin/fabric/choice"
	"dunlin/fabric/sys/mem"
)

// A pvar is a performance variable. Each is worked out when it is read, from state that the library keeps anyway.
type pvar struct {
	name     string
	class    int
	category int
	meaning  string
	value    func(*Part) int64
}

// Only a counter can be stopped and set, which its handle does by arithmetic.
func (v *pvar) counts() bool {
	return v.class == std.T_PVAR_CLASS_COUNTER || v.class == std.T_PVAR_CLASS_AGGREGATE
}

var pvars = sync.OnceValue(func() []*pvar {
	const level = std.T_PVAR_CLASS_LEVEL
	ofEngine := func(value func(*Part) int64) func(*Part) int64 {
		return func(p *Part) int64 {
			if p.inst.Engine == nil {
				return 0
			}
			return value(p)
		}
	}
	handles := func(noun string, count func(*Part) int) *pvar {
		return &pvar{noun + "_handles", level, processCategory, "The " + noun + " handles that the program has made and not freed.",
			func(p *Part) int64 { return int64(count(p)) }}
	}
	all := []*pvar{
		{"posted_recvq_length", level, messagesCategory, "Receives that no message has matched yet, those within collectives included.",
			ofEngine(func(p *Part) int64 { return p.inst.Engine.Stats().Posted })},
		{"unexpected_recvq_length", level, messagesCategory, "Messages that this rank has taken from the fabrics, and no receive has matched yet.",
			ofEngine(func(p *Part) int64 { return p.inst.Engine.Stats().Unexpected })},
		{"unexpected_recvq_buffer_size", level, messagesCategory, "Bytes that those messages count against DUNLIN_UNEXPECTED_MIB.",
			ofEngine(func(p *Part) int64 { return p.inst.Engine.Stats().UnexpectedBytes })},
		{"sends_awaiting_receiver", level, messagesCategory, "Sends that wait for their receiver's answer.",
			ofEngine(func(p *Part) int64 { return p.inst.Engine.Stats().Awaiting })},
		{"sends_awaiting_room", level, messagesCategory, "Sends that wait for room in a fabric.",
			ofEngine(func(p *Part) int64 { return p.inst.Engine.Stats().Queued })},
		{"progress_polls", std.T_PVAR_CLASS_COUNTER, messagesCategory, "Times that the program's threads have polled the fabrics.",
			ofEngine(func(p *Part) int64 { return p.inst.Engine.Stats().Polls })},
		{"heap_allocations", std.T_PVAR_CLASS_COUNTER, processCategory, "Objects that Dunlin has allocated on its garbage-collected heap.",
			func(*Part) int64 { return int64(heapStatistics().Mallocs) }},
		{"heap_collections", std.T_PVAR_CLASS_COUNTER, processCategory, "Garbage collections of that heap.",
			func(*Part) int64 { return int64(heapStatistics().NumGC) }},
		{"state", std.T_PVAR_CLASS_STATE, processCategory, "Whether MPI can be used. A process is idle between sessions.",
			func(p *Part) int64 { return int64(p.inst.Phase()) }},
		handles("communicator", func(p *Part) int { return p.objects.Comms.Len() }),
		handles("group", func(p *Part) int { return p.objects.Groups.Len() }),
		handles("datatype", func(p *Part) int { return p.objects.Datatypes.Len() }),
		handles("window", func(p *Part) int { return p.objects.Wins.Len() }),
		handles("request", func(p *Part) int { return p.requests.Outstanding() }),
	}
	for _, name := range choice.Names() {
		all = append(all,
			&pvar{name + "_bytes_sent", std.T_PVAR_CLASS_AGGREGATE, fabricsCategory, "Bytes sent to other processes over " + name + ", headers included.",
				func(p *Part) int64 { return p.traffic(name).bytes }},
			&pvar{name + "_peers", level, fabricsCategory, "Processes that this one has sent to over " + name + ".",
				func(p *Part) int64 { return int64(p.traffic(name).peers) }})
	}
	return all
})

func heapStatistics() (stats runtime.MemStats) {
	runtime.ReadMemStats(&stats)
	return stats
}

type carried struct {
	bytes int64
	peers int
}

func (p *Part) traffic(fabric string) (c carried) {
	if !p.inst.Connected() {
		return p.carried[fabric]
	}
	for _, f := range p.inst.Connection.Fabrics {
		if f.Name() == fabric {
			c.bytes, c.peers = f.Traffic()
		}
	}
	return c
}

// FreezeTraffic keeps the counts of fabrics that are about to close.
func (p *Part) FreezeTraffic() {
	p.carried = map[string]carried{}
	for _, f := range p.inst.Connection.Fabrics {
		p.carried[f.Name()] = p.traffic(f.Name())
	}
}

type pvarSession map[int64]*pvarHandle

// A pvarHandle reads as offset, plus the variable while it is started.
type pvarHandle struct {
	*pvar
	started bool
	offset  int64
}

func (h *pvarHandle) read(p *Part) int64 {
	if h.started {
		return h.offset + h.value(p)
	}
	return h.offset
}

func (h *pvarHandle) set(p *Part, started bool, value int64) {
	h.started, h.offset = started, 0
	h.offset = value - h.read(p)
}

// TPvarGetNum implements MPI_T_pvar_get_num.
func (p *Part) TPvarGetNum() (int, error) { return len(pvars()), nil }

// TPvarGetIndex implements MPI_T_pvar_get_index.
func (p *Part) TPvarGetIndex(name string, class int) (int, error) {
	return indexOf(pvars(), func(v *pvar) bool { return v.name == name && v.class == class })
}

// TPvarGetInfo implements MPI_T_pvar_get_info.
func (p *Part) TPvarGetInfo(index int) (name string, verbosity, class int, t *object.Datatype, enumeration int64, meaning string, bind int, readOnly, continuous, atomic bool, err error) {
	v, err := atIndex(pvars(), index)
	if err != nil {
		return "", 0, 0, nil, 0, "", 0, false, false, false, err
	}
	if t = (object.Describe(std.UNSIGNED_LONG_LONG)); v.class == std.T_PVAR_CLASS_STATE {
		t, enumeration = object.Describe(std.INT), phaseEnumeration
	}
	return v.name, std.T_VERBOSITY_USER_BASIC, v.class, t, enumeration, v.meaning, std.T_BIND_NO_OBJECT, !v.counts(), !v.counts(), v.counts(), nil
}

// TPvarSessionCreate implements MPI_T_pvar_session_create.
func (p *Part) TPvarSessionCreate() (int64, error) {
	session := p.newHandle()
	p.sessions[session] = pvarSession{}
	return session, nil
}

func (p *Part) pvarSession(session int64) (pvarSession, error) {
	if s := p.sessions[session]; s != nil {
		return s, nil
	}
	return nil, toolError(std.T_ERR_INVALID_SESSION)
}

// TPvarSessionFree implements MPI_T_pvar_session_free.
func (p *Part) TPvarSessionFree(session int64) error {
	_, err := p.pvarSession(session)
	delete(p.sessions, session)
	return err
}

// TPvarHandleAlloc implements MPI_T_pvar_handle_alloc.
func (p *Part) TPvarHandleAlloc(session int64, index int) (handle int64, count int, err error) {
	s, sessionErr := p.pvarSession(session)
	v, err := atIndex(pvars(), index)
	if err = errs.First(sessionErr, err); err != nil {
		return 0, 0, err
	}
	handle = p.newHandle()
	s[handle] = &pvarHandle{pvar: v, started: !v.counts()}
	return handle, 1, nil
}

func (p *Part) pvarHandle(session, handle int64) (*pvarHandle, error) {
	s, err := p.pvarSession(session)
	if err != nil {
		return nil, err
	}
	return byHandle(s, handle)
}

// TPvarHandleFree implements MPI_T_pvar_handle_free.
func (p *Part) TPvarHandleFree(session, handle int64) error {
	_, err := p.pvarHandle(session, handle)
	delete(p.sessions[session], handle)
	return err
}

// changeCounters changes one counter, or all that a session has. Any other variable gets the refusal.
func (p *Part) changeCounters(session, handle int64, refusal int, change func(*pvarHandle)) error {
	if all := handle == 1 || handle == -1; all { // MPI_T_PVAR_ALL_HANDLES, in any ABI
		s, err := p.pvarSession(session)
		for _, h := range s {
			if h.counts() {
				change(h)
			}
		}
		return err
	}
	return p.changeCounter(session, handle, refusal, change)
}

func (p *Part) changeCounter(session, handle int64, refusal int, change func(*pvarHandle)) error {
	h, err := p.pvarHandle(session, handle)
	switch {
	case err != nil:
		return err
	case !h.counts():
		return toolError(refusal)
	}
	change(h)
	return nil
}

// TPvarStart implements MPI_T_pvar_start.
func (p *Part) TPvarStart(session, handle int64) error {
	return p.changeCounters(session, handle, std.T_ERR_PVAR_NO_STARTSTOP, func(h *pvarHandle) { h.set(p, true, h.read(p)) })
}

// TPvarStop implements MPI_T_pvar_stop.
func (p *Part) TPvarStop(session, handle int64) error {
	return p.changeCounters(session, handle, std.T_ERR_PVAR_NO_STARTSTOP, func(h *pvarHandle) { h.set(p, false, h.read(p)) })
}

// TPvarReset implements MPI_T_pvar_reset.
func (p *Part) TPvarReset(session, handle int64) error {
	return p.changeCounters(session, handle, std.T_ERR_PVAR_NO_WRITE, func(h *pvarHandle) { h.set(p, h.started, 0) })
}

// TPvarWrite implements MPI_T_pvar_write.
func (p *Part) TPvarWrite(session, handle int64, addr uintptr) error {
	if err := checkToolBuffer(addr); err != nil {
		return err
	}
	return p.changeCounter(session, handle, std.T_ERR_PVAR_NO_WRITE, func(h *pvarHandle) { h.set(p, h.started, *mem.At[int64](addr)) })
}

// TPvarReadreset implements MPI_T_pvar_readreset.
func (p *Part) TPvarReadreset(session, handle int64, addr uintptr) error {
	if err := checkToolBuffer(addr); err != nil {
		return err
	}
	return p.changeCounter(session, handle, std.T_ERR_PVAR_NO_WRITE, func(h *pvarHandle) {
		value := h.read(p)
		*mem.At[int64](addr) = value
		h.offset -= value
	})
}

// TPvarRead implements MPI_T_pvar_read.
func (p *Part) TPvarRead(session, handle int64, addr uintptr) error {
	h, err := p.pvarHandle(session, handle)
	switch err = errs.First(err, checkToolBuffer(addr)); {
	case err != nil:
	case h.class == std.T_PVAR_CLASS_STATE:
		*mem.At[int32](addr) = int32(h.read(p))
	default:
		*mem.At[int64](addr) = h.read(p)
	}
	return err
}
