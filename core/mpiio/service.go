package mpiio

import (
	"dunlin/core/datatype"
	"dunlin/core/p2p"
	"dunlin/fabric/sys/fifo"
	"dunlin/fabric/sys/mem"
)

// A service is something that the coordinator does for all ranks. The others ask by message, which the
// coordinator's progress thread answers if it must.
type service struct {
	file    *File
	tag     int32
	handler func(rank int32, q query, answer func(int64)) // on the coordinator

	calls   fifo.Queue[pendingCall] // they go one at a time, which keeps their order
	out, in message
}

type query [2]int64

type pendingCall struct {
	query
	answered func(int64)
}

// A message is a query, or an answer in its first number.
type message struct {
	p2p.Request
	value query
}

// services lists a file's, by their tags.
type services []*service

func (f *File) listen() {
	f.shared.service = service{file: f, tag: 0, handler: f.shared.serve}
	f.ranges.service = service{file: f, tag: 1, handler: f.ranges.serve}
	f.Comm.Listener = services{&f.shared.service, &f.ranges.service}
	f.engine.Serve(f.servedCount())
}

func (f *File) freeComm() {
	f.engine.Serve(-f.servedCount())
	f.Comm.Listener = nil
	f.Comm.Free()
}

// servedCount is 1 if other ranks may ask this one.
func (f *File) servedCount() int {
	if f.isCoordinator() && f.Comm.Size() > 1 {
		return 1
	}
	return 0
}

func (m *message) between(s *service, rank int32, watcher p2p.Watcher) *p2p.Request {
	m.Address, m.Watcher = p2p.Address{Context: s.file.Comm.Context, Rank: rank, Tag: s.tag}, watcher
	m.Buffer = datatype.Bytes(mem.Bytes(mem.Addr(m.value[:]), 8*len(m.value)))
	return &m.Request
}

func (s *service) call(q query, answered func(int64)) {
	if s.file.isCoordinator() {
		s.handler(coordinator, q, answered)
	} else if s.calls.Push(pendingCall{q, answered}); s.calls.Len() == 1 {
		s.send()
	}
}

func (s *service) waitIdle() { s.file.engine.Wait(func() bool { return s.calls.Len() == 0 }) }

// send watches only the answer, since the query is out by then.
func (s *service) send() {
	s.out.value = s.calls.Front().query
	s.file.engine.Receive(s.in.between(s, coordinator, s))
	s.file.engine.Send(s.out.between(s, coordinator, nil))
}

// RequestDone implements p2p.Watcher.
func (s *service) RequestDone(*p2p.Request) { s.file.engine.Defer(s) }

// Run implements p2p.Task for an answer that has come.
func (s *service) Run() {
	answered, answer := s.calls.Pop().answered, s.in.value[0]
	if s.calls.Len() > 0 {
		s.send()
	}
	answered(answer)
	s.file.engine.Notify()
}

// Arrived implements p2p.Listener.
func (all services) Arrived(source, tag int32) {
	all[tag].file.engine.Defer(&incomingCall{service: all[tag], source: source})
}

// An incomingCall is the coordinator's side of a call.
type incomingCall struct {
	message
	service  *service
	source   int32
	received bool
}

// RequestDone implements p2p.Watcher.
func (v *incomingCall) RequestDone(*p2p.Request) {
	v.received = true
	v.service.file.engine.Defer(v)
}

// Run implements p2p.Task.
func (v *incomingCall) Run() {
	engine := v.service.file.engine
	if !v.received {
		engine.Receive(v.between(v.service, v.source, v))
		return
	}
	v.service.handler(v.source, v.value, func(answer int64) {
		v.value[0] = answer
		engine.Send(v.between(v.service, v.source, nil))
	})
}
