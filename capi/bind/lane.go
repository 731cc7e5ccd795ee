package bind

import "slices"

// teachLane lets the lane handle the next call like this one.
func (c *call) teachLane() {
	if c.comm == nil {
		return
	}
	first := func(s set) int { return slices.IndexFunc(c.params, func(p param) bool { return p.set == s }) }
	key := func(i int) uint64 { return uint64(c.frame.Args[i]) }
	switch comm := key(first(setComm)); {
	case c.query:
		c.process.TeachIdentity(comm, c.comm)
	case first(setRank) < 0:
		c.process.TeachTeam(comm, c.comm)
		if op, t := first(setOp), first(setDatatype); op >= 0 {
			c.process.TeachReduction(key(op), key(t), c.inID(op), c.inID(t))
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
