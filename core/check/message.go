package check

import (
	"fmt"

	"dunlin/core/datatype"
	"dunlin/core/p2p"
	"dunlin/core/std"
	"dunlin/core/wire"
)

// This file has the thorough checks of point-to-point messages.

const (
	differentTypes  = "the datatypes of a send and its receive%s differ"
	compatibleTypes = "the datatypes of a send and its receive%s differ, though the bytes keep their meaning"
)

// MessageSignature returns the signature for a send of b from a site.
func (m *Monitor) MessageSignature(b datatype.Buffer, site uint16) wire.Signature {
	return wire.Signature{Call: uint8(message), Type: m.typeCode(b.Type, b.Size()), Site: site}
}

// MessageReceived compares the types of a finished receive, which was made at a site, and its message.
func (m *Monitor) MessageReceived(context uint32, r *p2p.Request, site uint16) error {
	s := r.Received()
	if r.Status.Bytes == 0 || r.Status.Dropped > 0 {
		return nil
	}
	match := compareTypes(s.Type, s.Size, r.Buffer.Type)
	if match == same {
		return nil
	}
	own := party{process: m.Self, site: site, name: "a receive", details: amount(r.Buffer.Size(), m.typeCode(r.Buffer.Type, r.Buffer.Size()))}
	p := &problem{class: std.ERR_TYPE, rule: differentTypes, context: context, parties: []party{m.sender(&s), own}}
	if match == compatible {
		p.rule = compatibleTypes
		m.warn(p)
		return nil
	}
	defer m.EndIfFailed()
	return m.raise(p)
}

func (m *Monitor) sender(s *p2p.MessageInfo) party {
	return party{process: s.From, site: s.Site, name: kindNames[message], details: fmt.Sprintf("%s, tag=%d", amount(s.Size, s.Type), s.Tag)}
}

func (m *Monitor) unreceived(context uint32, s *p2p.MessageInfo) {
	if m.Thorough {
		m.warn(&problem{class: std.ERR_OTHER, rule: "a message%s was never received", context: context,
			parties: []party{m.sender(s), {process: m.Self, instead: "has no receive for it"}}})
	}
}

// WarnOfUnreceived warns of the program's messages that have no receive.
func (m *Monitor) WarnOfUnreceived() {
	for c := range m.engine.Contexts() {
		if c.Listener == nil {
			c.Held(p2p.PointToPoint, func(s p2p.MessageInfo) bool {
				m.unreceived(c.ID, &s)
				return true
			})
		}
	}
}

// Leaked warns of a handle that was made at a site and never freed.
func (m *Monitor) Leaked(noun string, site uint16) {
	rule := "this " + noun + "%s was never freed"
	if noun == "request" {
		rule = "this request%s was never completed or freed"
	}
	m.warn(&problem{class: std.ERR_OTHER, rule: rule, context: 0, parties: []party{{process: m.Self, site: site}}})
}
