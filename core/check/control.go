package check

import (
	"encoding/binary"

	"dunlin/core/p2p"
	"dunlin/core/wire"
	"dunlin/fabric"
)

// Monitors exchange control messages, each of which is one of these bytes, a site's number, and any text.
const (
	askSite byte = iota
	describeSite
	ping
	pong
)

func (m *Monitor) send(to fabric.Peer, what byte, site uint16, text string) {
	m.engine.SendControl(to, wire.TopicCheck, append(binary.LittleEndian.AppendUint16([]byte{what}, site), text...))
}

func (m *Monitor) onControl(from fabric.Peer, data []byte) {
	switch site := binary.LittleEndian.Uint16(data[1:]); data[0] {
	case askSite:
		m.engine.Defer(reply{m, question{from, site}})
	case describeSite:
		m.learn(from, site, string(data[3:]))
	case ping:
		if m.failure == nil { // else the peer must stay, to be asked about its side
			m.send(from, pong, 0, "")
		}
	case pong:
		m.unconfirmed--
	}
}

// A reply describes a site between polls, since that reads the program's files.
type reply struct {
	monitor *Monitor
	question
}

// Run implements p2p.Task.
func (r reply) Run() { r.monitor.send(r.process, describeSite, r.site, r.monitor.describeOwn(r.site)) }

// AwaitDelivery returns once every message with a signature that has gone to one of the first peers has arrived.
// Frames stay in order, so the answer to a later one proves it.
func (m *Monitor) AwaitDelivery(peers int) {
	for p := range m.engine.Peers {
		if p.Signed && int(p.Peer) < peers {
			m.unconfirmed++
			m.send(p.Peer, ping, 0, "")
		}
	}
	m.engine.WaitFor(func() bool { return m.unconfirmed == 0 }, func(*p2p.Needs) {}) // a rank that is ending has no needs to state
}
