package object

import (
	"dunlin/core/attr"
	"dunlin/core/bsend"
	"dunlin/core/comm"
	"dunlin/core/errs"
	"dunlin/core/group"
	"dunlin/core/handle"
	"dunlin/core/info"
	"dunlin/core/std"
	"dunlin/core/topo"
)

// A Comm is a communicator, with all that a program can attach to one.
type Comm struct {
	*comm.Comm
	id            handle.ID
	Name          string
	Attributes    attr.List
	Hints         *info.Info
	Errhandler    *Errhandler
	ErrhandlerSet bool          // by the program
	IsParent      bool          // it leads to the job that has spawned this one
	Session       *Session      // nil if it comes from MPI_Init
	Attached      *bsend.Buffer // or nil
	Streams       Streams

	Topology       topo.Topology // or nil
	Sources, Dests []int         // this rank's neighbours in it

	Unfinished bool // MPI_Comm_idup is still making it
	Freed      bool
	Win        *Win  // whose private communicator it is, and which gets its errors
	File       *File // likewise
}

// Streams has the numbers of a communicator's partitioned sends.
type Streams struct {
	Next  int32
	InUse map[int32]bool
}

// Handle returns the communicator's handle.
func (c *Comm) Handle() handle.ID {
	if c == nil {
		return std.COMM_NULL
	}
	return c.id
}

// Label names the communicator in a message.
func (c *Comm) Label() string { return label(c.Name, c.id) }

// Owned leaves out the parent, which the program has not made and need not free.
func (c *Comm) Owned() bool { return !c.IsParent }

// MakeWorld makes World and Self.
func (p *Tables) MakeWorld() (err error) {
	if p.World, err = p.predefinedComm(std.COMM_WORLD, group.Range(p.inst.Connection.Job.Size())); err == nil {
		p.Self, err = p.predefinedComm(std.COMM_SELF, group.New([]group.Process{p.inst.Rank()}))
	}
	return err
}

func (p *Tables) predefinedComm(id handle.ID, members *group.Group) (*Comm, error) {
	base, err := comm.Predefined(p.inst.Engine, members, p.inst.Rank(), p.inst.HostOf)
	return &Comm{id: id, Comm: base, Name: std.HandleName(int(id)), Errhandler: p.Errhandlers.Get(std.ERRORS_ARE_FATAL)}, err
}

// NewComm gives a handle to a communicator that was made from parent, if one was.
func (p *Tables) NewComm(parent *Comm, made *comm.Comm, err error) (*Comm, error) {
	if made == nil {
		return nil, err
	}
	c := &Comm{Comm: made, Errhandler: parent.Errhandler.Retain(), Session: parent.Session}
	c.id = p.Comms.Add(c)
	return c, nil
}

// FreeComm deletes a communicator's attributes, and ends its handle.
func (p *Tables) FreeComm(c *Comm) error {
	if !c.id.Dynamic() {
		return errs.Arg(std.ERR_COMM, "comm", "a predefined communicator cannot be freed")
	}
	if err := c.Attributes.Clear(c.id); err != nil {
		return err
	}
	p.Comms.Remove(c.id)
	p.inst.Page.SetName(int32(c.id), "")
	c.Freed = true
	c.Free()
	p.ReleaseErrhandler(c.Errhandler)
	return nil
}
