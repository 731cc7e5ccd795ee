package object

import (
	"dunlin/core/errs"
	"dunlin/core/std"
)

// Usable reports whether CheckUsable would pass.
func (c *Comm) Usable() bool { return !c.Unfinished }

// CheckUsable refuses a communicator that is still being made.
func (c *Comm) CheckUsable(name string) error {
	if c.Unfinished {
		return errs.Arg(std.ERR_COMM, name, "the request from MPI_Comm_idup has not completed yet")
	}
	return nil
}

// CheckIntra refuses an intercommunicator.
func (c *Comm) CheckIntra(name string) error {
	if c.Inter {
		return errs.Arg(std.ERR_COMM, name, "an intercommunicator is not allowed here")
	}
	return nil
}

// CheckInter refuses an intracommunicator.
func (c *Comm) CheckInter(name string) error {
	if !c.Inter {
		return errs.Arg(std.ERR_COMM, name, "it is not an intercommunicator")
	}
	return nil
}

// CheckRoot checks the root of a call on an intracommunicator.
func (c *Comm) CheckRoot(root int) error {
	if err := c.CheckIntra("comm"); err != nil {
		return err
	}
	if uint(root) >= uint(c.Size()) {
		return c.NoSuchRank(std.ERR_ROOT, "root")
	}
	return nil
}

// NoSuchRank returns the error for a rank that is out of range.
func (c *Comm) NoSuchRank(class int, name string) error {
	if c.Inter {
		return errs.Arg(class, name, "the remote group has ranks 0 to %d", c.Peers()-1)
	}
	return errs.Arg(class, name, "the communicator has ranks 0 to %d", c.Peers()-1)
}

// NoTopology returns the error for a communicator that lacks a kind of topology.
func NoTopology(kind string) error {
	return errs.Arg(std.ERR_TOPOLOGY, "comm", "the communicator does not have %s topology", kind)
}
