package core

import (
	"errors"

	"dunlin/core/errs"
	"dunlin/core/instance"
	"dunlin/core/object"
	"dunlin/core/std"
)

// Finalize implements MPI_Finalize.
func (p *Process) Finalize() error {
	switch p.WorldPhase() {
	case instance.Unstarted:
		return errs.New(std.ERR_OTHER, "called before MPI_Init")
	case instance.Finished:
		return errs.New(std.ERR_OTHER, "called after MPI_Finalize")
	}
	// Libraries hang their clean-up on these, and it may still use MPI.
	for _, c := range []*object.Comm{p.Objects.Self, p.Objects.World} {
		if err := c.Attributes.Clear(c.Handle()); err != nil {
			return err
		}
	}
	p.Files.AwaitAccesses()
	staying, err := p.finalBarrier(p.staying || p.Host.OpensSessions())
	if err != nil {
		return err
	}
	p.EndWorld()
	for _, c := range []*object.Comm{p.Objects.Self, p.Objects.World} {
		p.Objects.Comms.Define(c.Handle(), nil)
	}
	if staying {
		p.removeUser()
		return nil
	}
	return p.leaveJob()
}

// Exit runs when a process that has stayed in its job exits.
func (p *Process) Exit() error {
	if p.Phase() != instance.Idle {
		return nil // a later exit handler may end the session, and then this runs again
	}
	err := p.open()
	for staying := true; staying && err == nil; {
		staying, err = p.finalBarrier(false)
	}
	if err != nil {
		return err
	}
	return p.leaveJob()
}

// removeUser ends MPI_Init's use or a session's, in a process that stays in its job.
func (p *Process) removeUser() {
	if p.Users() == 1 {
		p.Environment.ReleaseCache()
	}
	p.RemoveUser()
}

// finalBarrier is a barrier of the whole job, and reports whether any rank wants to stay in it.
// If none does, it was the last.
func (p *Process) finalBarrier(stay bool) (anyStays bool, err error) {
	// No peer can leave before this rank enters the barrier, or without what it sends there. So once the
	// earlier calls are through, one that is refused has failed, even if nobody receives their messages.
	if p.Connection.Networked() {
		p.Engine.Wait(p.Connection.Connected)
	}
	// A rank has finished the receives that it can know of when it gets here, so after the barrier
	// nobody needs this one.
	p.InFinalBarrier(func() { anyStays, err = p.Diagnosis.FinalBarrier(stay) })
	return anyStays, err
}

// leaveJob follows the last barrier.
func (p *Process) leaveJob() error {
	p.Dynamic.Disconnect()
	p.Engine.StopProgressThread()
	p.Tool.FreezeTraffic()
	p.Environment.ReleaseCache()
	p.Finish()
	p.Diagnosis.Finish()
	err := p.Connection.Fabric.Close()
	p.Connection.Fabric = nil
	p.Dynamic.AwaitSpawned()
	return errors.Join(err, p.Connection.Job.Finalize())
}
