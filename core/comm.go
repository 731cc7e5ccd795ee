package core

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"dunlin/core/attr"
	"dunlin/core/check"
	"dunlin/core/comm"
	"dunlin/core/errs"
	"dunlin/core/handle"
	"dunlin/core/info"
	"dunlin/core/std"
	"dunlin/core/topo"
)

// A Comm is a communicator, with all that a program can hang on one.
type Comm struct {
	*comm.Comm
	id            handle.ID
	name          string
	attributes    attr.List
	hints         *info.Info
	errhandler    *Errhandler
	errhandlerSet bool
	inherited     bool     // from the job that has spawned this one
	session       *Session // nil if it comes from MPI_Init
	attached      *attachedBuffer
	streams       streams

	topology       topo.Topology
	sources, dests []int // this rank's neighbours

	unfinished bool // MPI_Comm_idup is still making it
	freed      bool
	win        *Win  // whose own it is; its errors go there
	file       *File // likewise
}

// Handle returns the communicator's handle.
func (c *Comm) Handle() handle.ID {
	if c == nil {
		return std.COMM_NULL
	}
	return c.id
}

// Label names the communicator in a message.
func (c *Comm) Label() string { return label(c.name, c.id) }

func label(name string, id handle.ID) string {
	if name == "" {
		return fmt.Sprintf("%#x", uint32(id))
	}
	return strings.Trim(strconv.Quote(name), `"`)
}

// CheckUsable refuses a communicator that is still being made.
func (c *Comm) CheckUsable(name string) error {
	if c.unfinished {
		return errs.Arg(std.ERR_COMM, name, "the request from MPI_Comm_idup has not completed yet")
	}
	return nil
}

func (c *Comm) checkIntra(name string) error {
	if c.Inter {
		return errs.Arg(std.ERR_COMM, name, "an intercommunicator is not allowed here")
	}
	return nil
}

func (c *Comm) checkInter(name string) error {
	if !c.Inter {
		return errs.Arg(std.ERR_COMM, name, "it is not an intercommunicator")
	}
	return nil
}

// CommSize implements MPI_Comm_size.
func (p *Process) CommSize(c *Comm) (int, error) { return c.Size(), nil }

// CommRank implements MPI_Comm_rank.
func (p *Process) CommRank(c *Comm) (int, error) { return int(c.Rank), nil }

// CommGroup implements MPI_Comm_group.
func (p *Process) CommGroup(c *Comm) (*Group, error) {
	return p.newGroup(c.session, c.Local.Group, nil)
}

// CommTestInter implements MPI_Comm_test_inter.
func (p *Process) CommTestInter(c *Comm) (bool, error) { return c.Inter, nil }

// CommRemoteSize implements MPI_Comm_remote_size.
func (p *Process) CommRemoteSize(c *Comm) (int, error) {
	if err := c.checkInter("comm"); err != nil {
		return c.Peers(), p.letPass(check.NotInter, c.errhandler, err)
	}
	return c.Peers(), nil
}

// CommRemoteGroup implements MPI_Comm_remote_group.
func (p *Process) CommRemoteGroup(c *Comm) (*Group, error) {
	return p.newGroup(c.session, c.Remote.Group, c.checkInter("comm"))
}

// CommCompare implements MPI_Comm_compare.
func (p *Process) CommCompare(a, b *Comm) (int, error) { return a.Compare(b.Comm), nil }

// CommSetName implements MPI_Comm_set_name.
func (p *Process) CommSetName(c *Comm, name string) error {
	c.name = objectName(name)
	p.Page.SetName(int32(c.id), c.name)
	return nil
}

// CommGetName implements MPI_Comm_get_name.
func (p *Process) CommGetName(c *Comm) (string, error) {
	if c == nil {
		return "MPI_COMM_NULL", nil
	}
	return c.name, nil
}

// objectName cuts a name as the standard says.
func objectName(name string) string {
	n := min(len(name), std.MAX_OBJECT_NAME-1)
	for n > 0 && name[n-1] == ' ' {
		n--
	}
	return name[:n]
}

// commHints are the hints that a communicator keeps. None changes how it works.
var commHints = []string{"mpi_assert_no_any_tag", "mpi_assert_no_any_source", "mpi_assert_exact_length", "mpi_assert_allow_overtaking"}

// CommSetInfo implements MPI_Comm_set_info.
func (p *Process) CommSetInfo(c *Comm, hints *Info) error {
	if hints == nil {
		return nil
	}
	for _, key := range commHints {
		if value, _ := hints.get(key); value == "true" || value == "false" {
			c.hints = c.hints.Clone()
			if err := c.hints.Set(key, value); err != nil {
				return err
			}
		}
	}
	return nil
}

// CommGetInfo implements MPI_Comm_get_info.
func (p *Process) CommGetInfo(c *Comm) (*Info, error) {
	used := p.copyInfo(nil)
	for _, key := range commHints {
		value, _ := c.hints.Get(key)
		if err := used.Set(key, cmp.Or(value, "false")); err != nil {
			return nil, err
		}
	}
	return used, nil
}

// CommFree implements MPI_Comm_free.
func (p *Process) CommFree(c *Comm) error {
	if !c.id.Dynamic() {
		return errs.Arg(std.ERR_COMM, "comm", "a predefined communicator cannot be freed")
	}
	if err := c.attributes.Clear(c.id); err != nil {
		return err
	}
	p.Comms.Remove(c.id)
	p.Page.SetName(int32(c.id), "")
	c.freed = true
	c.Free()
	return p.ErrhandlerFree(c.errhandler)
}
