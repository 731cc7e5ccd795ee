// Package sessions has the calls on an open session and its process sets. Package core opens and closes one.
package sessions

import (
	"strconv"

	"dunlin/core/errs"
	"dunlin/core/instance"
	"dunlin/core/object"
	"dunlin/core/std"
)

// A Part is one rank's share of this package.
type Part struct {
	inst    *instance.Instance
	objects *object.Tables
}

// New returns a Part.
func New(inst *instance.Instance, objects *object.Tables) Part {
	return Part{inst: inst, objects: objects}
}

// SessionGetInfo implements MPI_Session_get_info.
func (p *Part) SessionGetInfo(s *object.Session) (*object.Info, error) {
	return p.objects.InfoOf("thread_level", instance.ThreadLevels[s.ThreadLevel], "mpi_memory_alloc_kinds", object.MemoryKinds), nil
}

// SessionSetInfo implements Open MPI's MPI_Session_set_info. No hint can change once a session is open.
func (p *Part) SessionSetInfo(*object.Session, *object.Info) error { return nil }

// SessionGetNumPsets implements MPI_Session_get_num_psets.
func (p *Part) SessionGetNumPsets(*object.Session, *object.Info) (int, error) {
	return len(instance.ProcessSets), nil
}

// SessionGetNthPset implements MPI_Session_get_nth_pset.
func (p *Part) SessionGetNthPset(_ *object.Session, _ *object.Info, n, _ int) (int, string, error) {
	if uint(n) >= uint(len(instance.ProcessSets)) {
		return 0, "", errs.Arg(std.ERR_ARG, "n", "the process sets are numbered 0 to %d", len(instance.ProcessSets)-1)
	}
	return len(instance.ProcessSets[n]), instance.ProcessSets[n], nil
}

// SessionGetPsetInfo implements MPI_Session_get_pset_info.
func (p *Part) SessionGetPsetInfo(_ *object.Session, name string) (*object.Info, error) {
	members, err := p.inst.ProcessSet(name)
	if err != nil {
		return nil, err
	}
	return p.objects.InfoOf("mpi_size", strconv.Itoa(members.Size())), nil
}

// GroupFromSessionPset implements MPI_Group_from_session_pset.
func (p *Part) GroupFromSessionPset(s *object.Session, name string) (*object.Group, error) {
	members, err := p.inst.ProcessSet(name)
	return p.objects.NewGroup(s, members, err)
}
