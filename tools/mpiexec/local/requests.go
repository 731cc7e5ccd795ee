package local

import (
	"dunlin/core/boot/pmi"
	"dunlin/tools/mpiexec/message"
	"dunlin/tools/mpiexec/pmiserver"
)

// pending holds the ranks' requests that the head has yet to answer.
type pending[Answer any] struct {
	callbacks map[int]func(Answer) // by ticket
	tickets   int
}

func (p *pending[Answer]) add(callback func(Answer)) (ticket int) {
	if p.tickets++; p.callbacks == nil {
		p.callbacks = map[int]func(Answer){}
	}
	p.callbacks[p.tickets] = callback
	return p.tickets
}

func (p *pending[Answer]) answer(ticket int, answer Answer) {
	p.callbacks[ticket](answer)
	delete(p.callbacks, ticket)
}

func (rs *Ranks) requestSpawn(request pmi.Spawn, answer func(pmi.Outcome)) {
	rs.owner.Notify(message.SpawnRequest{Host: rs.host.Index, Ticket: rs.spawns.add(answer), Request: request})
}

// AnswerSpawn passes the head's reply to the rank that asked.
func (rs *Ranks) AnswerSpawn(m message.SpawnReply) { rs.spawns.answer(m.Ticket, m.Outcome) }

func (rs *Ranks) requestName(request pmiserver.NameRequest, answer func(pmiserver.NameAnswer)) {
	rs.owner.Notify(message.NameRequest{Host: rs.host.Index, Ticket: rs.names.add(answer), Request: request})
}

// AnswerName passes the head's reply to the rank that asked.
func (rs *Ranks) AnswerName(m message.NameReply) { rs.names.answer(m.Ticket, m.Answer) }
