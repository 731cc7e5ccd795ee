package bind

import (
	"slices"

	"dunlin/capi/frame"
	"dunlin/core/handle"
	"dunlin/core/std"
)

// teachLane lets the lane handle the next call like this one.
func (c *call) teachLane() {
	first := func(s set) int { return slices.IndexFunc(c.params, func(p param) bool { return p.set == s }) }
	key := func(i int) uint64 { return uint64(c.frame.Args[i]) }
	if c.win != nil {
		c.process.TeachWindow(c.win)
		if op, t := first(setOp), first(setDatatype); op >= 0 {
			c.teachUpdate(key(op), key(t), c.inID(op), c.inID(t))
		} else if t >= 0 {
			c.process.TeachType(key(t), c.inID(t))
		}
	}
	if t := first(setDatatype); c.query && t >= 0 {
		c.process.TeachSize(key(t), c.inID(t))
	}
	if c.comm == nil {
		return
	}
	switch comm := key(first(setComm)); {
	case c.query:
		c.process.TeachIdentity(comm, c.comm)
	case first(setRank) < 0 || c.params[first(setRank)].name == "root":
		c.process.TeachTeam(comm, c.comm)
		if op, t := first(setOp), first(setDatatype); op >= 0 {
			c.process.TeachReduction(key(op), key(t), c.inID(op), c.inID(t))
		} else if t >= 0 {
			received := first(setComm) - 1 // the other datatype may be ignored
			for c.params[received].set != setDatatype {
				received--
			}
			c.process.TeachSite(uint64(c.frame.Caller), key(received), c.frame.Function, c.inID(received))
		}
	default:
		for i, p := range c.params {
			switch p.set {
			case setRank:
				c.process.TeachRoute(comm, int32(key(i)), c.comm, c.inInt(i))
			case setDatatype:
				c.process.TeachType(key(i), c.inID(i))
			}
		}
	}
}

// teachUpdate gives the lane MPI_SUM's entry for the operations that need only the datatype's size.
func (c *call) teachUpdate(opKey, typeKey uint64, op, t handle.ID) {
	if op == std.NO_OP || op == std.REPLACE {
		op, opKey = std.SUM, uint64(c.dialects[frame.C].fromCore(setOp, std.SUM))
	}
	c.process.TeachReduction(opKey, typeKey, op, t)
}
