package core

import (
	"dunlin/core/errs"
	"dunlin/core/instance"
	"dunlin/core/object"
	"dunlin/core/std"
)

// SessionInit implements MPI_Session_init.
func (p *Process) SessionInit(hints *object.Info, h *object.Errhandler) (*object.Session, error) {
	level, err := threadLevelOf(hints)
	if err = errs.First(err, h.CheckFor(p.Objects.Sessions.Noun)); err != nil {
		return nil, err
	}
	switch p.Phase() {
	case instance.Finished:
		return nil, errs.New(std.ERR_OTHER, "this rank has left its job, as nothing showed that a session would follow MPI_Finalize: set DUNLIN_LATE_SESSIONS=1")
	case instance.Unstarted:
		if err := p.join(p.connectInBackground); err != nil {
			return nil, err
		}
	}
	p.staying = true
	p.AddUser(level)
	p.allowThreads()
	return p.Objects.NewSession(h, level), nil
}

func threadLevelOf(hints *object.Info) (int, error) {
	wanted, given := hints.Hint("thread_level")
	if !given {
		return std.THREAD_MULTIPLE, nil
	}
	for level, name := range instance.ThreadLevels {
		if name == wanted {
			return level, nil
		}
	}
	return 0, errs.Arg(std.ERR_INFO_VALUE, "info", "its thread_level is %.40q, and must be a name such as MPI_THREAD_MULTIPLE", wanted)
}

// SessionFinalize implements MPI_Session_finalize. It waits only for what this rank has sent.
func (p *Process) SessionFinalize(s *object.Session) error {
	if p.Engine != nil {
		p.Engine.Wait(func() bool { return s.OrphanSends == 0 && p.Connection.Connected() })
	}
	for f := range p.Objects.Files.All {
		if f.Owner != nil && f.Owner.Session == s {
			f.WaitIdle()
		}
	}
	err := p.Objects.FreeSession(s)
	p.removeUser()
	return err
}
