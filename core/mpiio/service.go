package mpiio

import (
	"dunlin/core/datatype"
	"dunlin/core/p2p"
	"dunlin/fabric/sys/mem"
)

// A keeperService is something that the keeper does for all ranks. The others ask by message, which the
// keeper's service thread answers if it must.
type keeperService struct {
	file    *File
	tag     int32
	handler func(rank int32, q question, answer func(int64)) // on the keeper

	calls   []call // they go one at a time, which keeps their order
	out, in message
}

type question [2]int64

type call struct {
	question
	answered func(int64)
}

// A message is a question, or an answer in its first number.
type message struct {
	p2p.Request
	value question
}

// services lists a file's, by their tags.
type services []*keeperService

func (f *File) listen() {
	f.shared.keeperService = keeperService{file: f, tag: 0, handler: f.shared.serve}
	f.ranges.keeperService = keeperService{file: f, tag: 1, handler: f.ranges.serve}
	f.Comm.Listener = services{&f.shared.keeperService, &f.ranges.keeperService}
	f.engine.Serve(f.servedCount())
}

func (f *File) leave() {
	f.engine.Serve(-f.servedCount())
	f.Comm.Listener = nil
	f.Comm.Free()
}

// servedCount is 1 if other ranks may ask this one.
func (f *File) servedCount() int {
	if f.keeps() && f.Comm.Size() > 1 {
		return 1
	}
	return 0
}

func (m *message) between(s *keeperService, rank int32, watcher p2p.Watcher) *p2p.Request {
	m.Address, m.Watcher = p2p.Address{Context: s.file.Comm.Context, Rank: rank, Tag: s.tag}, watcher
	m.Buffer = datatype.Bytes(mem.Bytes(mem.Addr(m.value[:]), 8*len(m.value)))
	return &m.Request
}

func (s *keeperService) ask(q question, answered func(int64)) {
	if s.file.keeps() {
		s.handler(keeper, q, answered)
	} else if s.calls = append(s.calls, call{q, answered}); len(s.calls) == 1 {
		s.send()
	}
}

func (s *keeperService) settle() { s.file.engine.Wait(func() bool { return len(s.calls) == 0 }) }

// send watches only the answer, since the question is out by then.
func (s *keeperService) send() {
	s.out.value = s.calls[0].question
	s.file.engine.Receive(s.in.between(s, keeper, s))
	s.file.engine.Send(s.out.between(s, keeper, nil))
}

// RequestDone implements p2p.Watcher.
func (s *keeperService) RequestDone(*p2p.Request) { s.file.engine.Defer(s) }

// Run implements p2p.Task for an answer that has come.
func (s *keeperService) Run() {
	answered, answer := s.calls[0].answered, s.in.value[0]
	if s.calls = s.calls[1:]; len(s.calls) > 0 {
		s.send()
	}
	answered(answer)
	s.file.engine.Notify()
}

// Arrived implements p2p.Listener.
func (all services) Arrived(source, tag int32) {
	all[tag].file.engine.Defer(&visit{service: all[tag], source: source})
}

// A visit is the keeper's side of a call.
type visit struct {
	message
	service *keeperService
	source  int32
	heard   bool
}

// RequestDone implements p2p.Watcher.
func (v *visit) RequestDone(*p2p.Request) {
	v.heard = true
	v.service.file.engine.Defer(v)
}

// Run implements p2p.Task.
func (v *visit) Run() {
	engine := v.service.file.engine
	if !v.heard {
		engine.Receive(v.between(v.service, v.source, v))
		return
	}
	v.service.handler(v.source, v.value, func(answer int64) {
		v.value[0] = answer
		engine.Send(v.between(v.service, v.source, nil))
	})
}
