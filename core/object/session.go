package object

import (
	"dunlin/core/attr"
	"dunlin/core/bsend"
	"dunlin/core/errs"
	"dunlin/core/handle"
)

// A Session is one user of MPI besides MPI_Init. Groups and communicators remember the one that they come from.
type Session struct {
	id          handle.ID
	Errhandler  *Errhandler
	ThreadLevel int
	Attached    *bsend.Buffer // or nil
	OrphanSends int           // that go on after MPI_Request_free
	ended       bool
}

// Handle returns the session's handle.
func (s *Session) Handle() handle.ID { return s.id }

// NewSession makes a session.
func (p *Tables) NewSession(h *Errhandler, threadLevel int) *Session {
	s := &Session{Errhandler: h.Retain(), ThreadLevel: threadLevel}
	s.id = p.Sessions.Add(s)
	return s
}

// FreeSession ends a session's handle.
func (p *Tables) FreeSession(s *Session) error {
	err := p.freeLeftovers()
	s.ended = true
	p.Sessions.Remove(s.id)
	p.ReleaseErrhandler(s.Errhandler)
	return err
}

// leftoversMax is how many groups and communicators outlive their sessions. The standard leaves them to the
// program, which may free them late. The bound is for one that opens session after session and never does.
const leftoversMax = 256

// freeLeftovers frees those of earlier sessions, if there are too many. Like MPI_Finalize, it calls no
// attribute's delete function. Windows and files are left alone, since freeing them takes other ranks.
func (p *Tables) freeLeftovers() (err error) {
	var comms []*Comm
	var groups []*Group
	for c := range p.Comms.All {
		if c.Session != nil && c.Session.ended && !c.Unfinished {
			comms = append(comms, c)
		}
	}
	for g := range p.Groups.All {
		if g.Session != nil && g.Session.ended {
			groups = append(groups, g)
		}
	}
	if len(comms)+len(groups) <= leftoversMax {
		return nil
	}
	for _, c := range comms {
		c.Attributes = attr.List{}
		err = errs.First(err, p.FreeComm(c))
	}
	for _, g := range groups {
		p.FreeGroup(g)
	}
	return err
}
