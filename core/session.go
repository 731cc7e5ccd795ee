package core

import (
	"slices"
	"strconv"
	"strings"

	"dunlin/core/attr"
	"dunlin/core/comm"
	"dunlin/core/errs"
	"dunlin/core/group"
	"dunlin/core/handle"
	"dunlin/core/info"
	"dunlin/core/std"
)

// A Session is one user of MPI besides MPI_Init. Groups and communicators remember the one that they come from.
type Session struct {
	id          handle.ID
	errhandler  *Errhandler
	threadLevel int
	attached    *attachedBuffer
	looseSends  int // that go on without a handle
	ended       bool
}

// Handle returns the session's handle.
func (s *Session) Handle() handle.ID { return s.id }

// Errhandler returns the session's error handler.
func (s *Session) Errhandler() *Errhandler { return s.errhandler }

// SessionInit implements MPI_Session_init.
func (p *Process) SessionInit(hints *Info, h *Errhandler) (*Session, error) {
	level, err := threadLevelOf(hints)
	if err = firstError(err, h.checkFor(p.Sessions.Noun)); err != nil {
		return nil, err
	}
	switch p.phase {
	case finished:
		return nil, errs.New(std.ERR_OTHER, "this rank has left its job, as nothing showed that a session would follow MPI_Finalize: set DUNLIN_LATE_SESSIONS=1")
	case unstarted:
		if err := p.join(p.connectInBackground); err != nil {
			return nil, err
		}
	}
	p.staying = true
	p.addUser(level)
	s := &Session{errhandler: h.retain(), threadLevel: level}
	s.id = p.Sessions.Add(s)
	return s, nil
}

func threadLevelOf(hints *Info) (int, error) {
	wanted, given := hints.get("thread_level")
	if !given {
		return std.THREAD_MULTIPLE, nil
	}
	for level, name := range threadLevels {
		if name == wanted {
			return level, nil
		}
	}
	return 0, errs.Arg(std.ERR_INFO_VALUE, "info", "its thread_level is %.40q, and must be a name such as MPI_THREAD_MULTIPLE", wanted)
}

// SessionFinalize implements MPI_Session_finalize. It waits only for what this rank has sent.
func (p *Process) SessionFinalize(s *Session) error {
	if p.engine != nil {
		p.engine.Wait(func() bool { return s.looseSends == 0 && (!p.connection.Networked || p.connection.Connected()) })
	}
	for f := range p.Files.All {
		if f.comm != nil && f.comm.session == s {
			f.WaitIdle()
		}
	}
	err := p.freeLeftovers()
	s.ended = true
	p.Sessions.Remove(s.id)
	p.removeUser()
	return firstError(err, p.ErrhandlerFree(s.errhandler))
}

// leftoversMax is how many groups and communicators outlive their sessions. The standard leaves them to the
// program, which may free them late. The bound is for one that opens session after session and never does.
const leftoversMax = 256

// freeLeftovers frees those of earlier sessions, if there are too many. Like MPI_Finalize, it calls no
// attribute's delete function. Windows and files are left alone, since freeing them takes other ranks.
func (p *Process) freeLeftovers() (err error) {
	var comms []*Comm
	var groups []*Group
	for c := range p.Comms.All {
		if c.session != nil && c.session.ended && !c.unfinished {
			comms = append(comms, c)
		}
	}
	for g := range p.Groups.All {
		if g.session != nil && g.session.ended {
			groups = append(groups, g)
		}
	}
	if len(comms)+len(groups) <= leftoversMax {
		return nil
	}
	for _, c := range comms {
		c.attributes = attr.List{}
		err = firstError(err, p.CommFree(c))
	}
	for _, g := range groups {
		err = firstError(err, p.GroupFree(g))
	}
	return err
}

// SessionGetInfo implements MPI_Session_get_info.
func (p *Process) SessionGetInfo(s *Session) (*Info, error) {
	return p.infoOf("thread_level", threadLevels[s.threadLevel], "mpi_memory_alloc_kinds", memoryKinds), nil
}

// SessionSetInfo implements Open MPI's MPI_Session_set_info. No hint can change once a session is open.
func (p *Process) SessionSetInfo(*Session, *Info) error { return nil }

// memoryKinds are the kinds of memory that buffers may be in.
const memoryKinds = "mpi,system"

// infoOf returns a new info object with the library's own keys and values, in turn.
func (p *Process) infoOf(pairs ...string) *Info {
	contents := info.New()
	for pair := range slices.Chunk(pairs, 2) {
		_ = contents.Set(pair[0], pair[1]) // they are within the limits
	}
	return p.newInfo(contents)
}

const (
	worldSet = "mpi://WORLD"
	selfSet  = "mpi://SELF"
	hostSet  = "dunlin://HOST"
)

var processSets = []string{worldSet, selfSet, hostSet}

// processSet ignores case, as other MPIs do.
func (p *Process) processSet(name string) (*group.Group, error) {
	switch job := p.connection.Job; {
	case strings.EqualFold(name, worldSet):
		return group.Range(job.Size()), nil
	case strings.EqualFold(name, selfSet):
		return group.New([]group.Process{p.process()}), nil
	case strings.EqualFold(name, hostSet):
		var near []group.Process
		for rank := range job.Size() {
			if job.Host(rank) == job.Host(job.Rank()) {
				near = append(near, group.Process(rank))
			}
		}
		return group.New(near), nil
	}
	return nil, errs.Arg(std.ERR_ARG, "pset_name", "the process sets are %s", strings.Join(processSets, ", "))
}

// SessionGetNumPsets implements MPI_Session_get_num_psets.
func (p *Process) SessionGetNumPsets(*Session, *Info) (int, error) { return len(processSets), nil }

// SessionGetNthPset implements MPI_Session_get_nth_pset.
func (p *Process) SessionGetNthPset(_ *Session, _ *Info, n, _ int) (int, string, error) {
	if uint(n) >= uint(len(processSets)) {
		return 0, "", errs.Arg(std.ERR_ARG, "n", "the process sets are numbered 0 to %d", len(processSets)-1)
	}
	return len(processSets[n]), processSets[n], nil
}

// SessionGetPsetInfo implements MPI_Session_get_pset_info.
func (p *Process) SessionGetPsetInfo(_ *Session, name string) (*Info, error) {
	members, err := p.processSet(name)
	if err != nil {
		return nil, err
	}
	return p.infoOf("mpi_size", strconv.Itoa(members.Size())), nil
}

// GroupFromSessionPset implements MPI_Group_from_session_pset.
func (p *Process) GroupFromSessionPset(s *Session, name string) (*Group, error) {
	members, err := p.processSet(name)
	return p.newGroup(s, members, err)
}

// CommCreateFromGroup implements MPI_Comm_create_from_group.
func (p *Process) CommCreateFromGroup(g *Group, tag string, hints *Info, h *Errhandler) (*Comm, error) {
	if err := h.checkFor(p.Comms.Noun); err != nil {
		return nil, err
	}
	made, err := p.fromGroups(g.Group, tag, func(among *comm.Comm, tag string) (*comm.Comm, error) {
		return among.FromGroup(g.Group, tag)
	})
	return p.found(made, err, g.session, hints, h)
}

// IntercommCreateFromGroups implements MPI_Intercomm_create_from_groups. It needs no leaders.
func (p *Process) IntercommCreateFromGroups(local *Group, leader int, remote *Group, remoteLeader int, tag string, hints *Info, h *Errhandler) (*Comm, error) {
	switch err := h.checkFor(p.Comms.Noun); {
	case err != nil || local.Size() == 0 || remote.Size() == 0:
		return nil, err
	case !local.Contains(p.process()):
		return nil, errs.Arg(std.ERR_GROUP, "local_group", "this process is not in it")
	case uint(leader) >= uint(local.Size()):
		return nil, errs.Arg(std.ERR_RANK, "local_leader", "the group has ranks 0 to %d", local.Size()-1)
	case uint(remoteLeader) >= uint(remote.Size()) && local.Rank(p.process()) == leader:
		return nil, errs.Arg(std.ERR_RANK, "remote_leader", "the remote group has ranks 0 to %d", remote.Size()-1)
	}
	made, err := p.fromGroups(local.Union(remote.Group), tag, func(among *comm.Comm, tag string) (*comm.Comm, error) {
		return among.FromGroups(local.Group, remote.Group, tag)
	})
	return p.found(made, err, local.session, hints, h)
}

// found gives a handle to a communicator that has no parent.
func (p *Process) found(made *comm.Comm, err error, s *Session, hints *Info, h *Errhandler) (*Comm, error) {
	c, err := p.adopt(&Comm{errhandler: h, session: s}, made, err)
	if c == nil {
		return nil, err
	}
	return c, p.CommSetInfo(c, hints)
}

// SessionCreateErrhandler implements MPI_Session_create_errhandler.
func (p *Process) SessionCreateErrhandler(function ErrorFunction) (*Errhandler, error) {
	return p.createErrhandler(function, p.Sessions.Noun)
}

// SessionSetErrhandler implements MPI_Session_set_errhandler.
func (p *Process) SessionSetErrhandler(s *Session, h *Errhandler) error {
	return p.setErrhandler(&s.errhandler, h, p.Sessions.Noun)
}

// SessionGetErrhandler implements MPI_Session_get_errhandler.
func (p *Process) SessionGetErrhandler(s *Session) (*Errhandler, error) {
	return s.errhandler.retain(), nil
}

// SessionCallErrhandler implements MPI_Session_call_errhandler.
func (p *Process) SessionCallErrhandler(_ *Session, code int) error {
	return p.CommCallErrhandler(nil, code)
}
