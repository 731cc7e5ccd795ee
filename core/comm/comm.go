// Package comm makes communicators. Every member picks a context id of its own, and making a
// communicator is the exchange of those ids.
package comm

import (
	"slices"
	"unsafe"

	"dunlin/core/check"
	"dunlin/core/coll"
	"dunlin/core/datatype"
	"dunlin/core/group"
	"dunlin/core/op"
	"dunlin/core/p2p"
	"dunlin/core/sched"
	"dunlin/core/std"
)

// A Comm is a communicator's groups and contexts.
type Comm struct {
	*p2p.Context
	Inter   bool
	CallLog check.CallLog

	engine *p2p.Engine
	hostOf group.HostOf
	idle   *sched.Schedule // for the next Perform
}

// Predefined returns a communicator that needs no exchange, because all its members make it at
// the same point of start-up and so pick the same id.
func Predefined(engine *p2p.Engine, members *group.Group, self group.Process, hostOf group.HostOf) (*Comm, error) {
	c, err := open(engine, hostOf)
	if err != nil {
		return nil, err
	}
	c.Rank = int32(members.Rank(self))
	c.setMembers(p2p.Members{Group: members, IDs: []uint32{c.ID}})
	return c, nil
}

func open(engine *p2p.Engine, hostOf group.HostOf) (*Comm, error) {
	context, err := engine.NewContext()
	c := &Comm{Context: context, engine: engine, hostOf: hostOf}
	if err == nil {
		c.CallLog.Attach(engine, context)
	}
	return c, err
}

func (c *Comm) setMembers(members p2p.Members) { c.Local, c.Remote = members, members }

// Free gives the context up, once its operations have ended.
func (c *Comm) Free() { c.engine.Release(c.Context) }

// Size returns the size of the local group.
func (c *Comm) Size() int { return c.Local.Group.Size() }

// Layout returns how the local group lies on the hosts, or nil if it is within one.
func (c *Comm) Layout() *group.Layout { return c.Local.Group.Layout(c.hostOf) }

// Peers returns the number of ranks that messages can be sent to.
func (c *Comm) Peers() int { return c.Remote.Group.Size() }

// Compare implements MPI_Comm_compare.
func (c *Comm) Compare(other *Comm) int {
	switch {
	case c == other:
		return std.IDENT
	case c.Inter != other.Inter:
		return std.UNEQUAL
	}
	// The constants go from most alike to least.
	return max(std.CONGRUENT, c.Local.Group.Compare(other.Local.Group), c.Remote.Group.Compare(other.Remote.Group))
}

// Draft readies s for the steps of the communicator's next collective operation. Enter or Keep follows.
func (c *Comm) Draft(s *sched.Schedule) {
	s.Reset(c.engine, c.Context, 0)
	s.SetLayout(c.Layout())
	c.CallLog.Draft(&s.Check)
}

// Enter gives a blocking or immediate operation its place among the communicator's.
func (c *Comm) Enter(s *sched.Schedule, form check.Form) {
	s.SetTags(c.CallLog.Enter(&s.Check, form))
}

// Prepare is Draft and Enter, for an exchange of the library's own that may go on after its call.
func (c *Comm) Prepare(s *sched.Schedule) {
	c.Draft(s)
	c.Enter(s, check.Staged)
}

// Keep is Enter for a persistent operation. It waits for the other members only once the tags have come round.
func (c *Comm) Keep(s *sched.Schedule) error {
	tags, err := c.CallLog.Keep(&s.Check, func(inUse bool) (bool, error) {
		var local, remote []bool
		err := c.Perform(func(s *sched.Schedule) { local, remote = share(c, s, inUse) })
		return slices.Contains(local, true) || slices.Contains(remote, true), err
	})
	s.SetTags(tags)
	return err
}

// Perform runs a collective operation to its end.
func (c *Comm) Perform(write func(s *sched.Schedule)) error {
	s := c.takeSchedule()
	err := c.PerformOn(s, write)
	c.putSchedule(s)
	return err
}

func (c *Comm) takeSchedule() (s *sched.Schedule) {
	if s, c.idle = c.idle, nil; s == nil {
		s = new(sched.Schedule)
	}
	return s
}

// putSchedule keeps a schedule only for a small communicator, where making one would be much of a call's time.
func (c *Comm) putSchedule(s *sched.Schedule) {
	const fewRanks = 16
	if c.Size() <= fewRanks && s.Trim() {
		c.idle = s
	}
}

// PerformOn is Perform with a schedule that the caller keeps for the next time.
func (c *Comm) PerformOn(s *sched.Schedule, write func(s *sched.Schedule)) error {
	c.Draft(s)
	write(s)
	c.Enter(s, check.Blocking)
	return c.finish(s)
}

func (c *Comm) finish(s *sched.Schedule) error {
	c.Retain()
	s.Perform()
	c.engine.Flush(false)
	c.engine.Release(c.Context)
	s.Clear()
	return s.Err()
}

// Data returns values as a message, and keeps them alive for as long as the schedule.
func Data[T any](s *sched.Schedule, values []T) datatype.Buffer {
	s.Keep(unsafe.SliceData(values))
	return datatype.Bytes(Bytes(values))
}

// Bytes returns the memory of values that hold no pointers.
func Bytes[T any](values []T) []byte {
	var one T
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(values))), len(values)*int(unsafe.Sizeof(one)))
}

// bcast copies the root's values to every member.
func bcast[T any](c *Comm, values []T, root int) error {
	return c.Perform(func(s *sched.Schedule) { coll.Bcast(s.Local(), Data(s, values), root) })
}

// share writes the steps that tell every member of both groups one value from each.
func share[T any](c *Comm, s *sched.Schedule, own T) (local, remote []T) {
	local = make([]T, c.Size())
	local[c.Rank] = own
	mine := Data(s, local[c.Rank:c.Rank+1])
	block := func(all []T) datatype.Buffer { return Data(s, all).Slice(0, mine.Count) }
	coll.Allgather(s.Local(), mine, block(local))
	if !c.Inter {
		return local, local
	}
	remote = make([]T, c.Peers())
	s.Fence()
	coll.InterAllgather(s, mine, block(remote))
	return local, remote
}

// Any is a barrier that reports whether any member voted yes.
func (c *Comm) Any(vote bool) (bool, error) {
	var own byte
	if vote {
		own = 1
	}
	all, err := c.Vote(own)
	return all != 0, err
}

// Vote is a barrier that returns the bits that any member has set.
func (c *Comm) Vote(bits byte) (byte, error) {
	votes := []byte{bits}
	err := c.Perform(func(s *sched.Schedule) {
		all := Data(s, votes)
		coll.Allreduce(s.Local(), all, all, op.Predefined(std.BOR))
	})
	return votes[0], err
}

// manyRanks is the size above which a table of ids is worth an allreduce to avoid.
const manyRanks = 128

// Dup returns a duplicate, which can be used once s has run. s is fresh from Draft.
func (c *Comm) Dup(s *sched.Schedule) (*Comm, error) {
	d, err := open(c.engine, c.hostOf)
	if err != nil {
		return nil, err
	}
	d.Rank, d.Inter, d.Local, d.Remote = c.Rank, c.Inter, c.Local, c.Remote
	if c.Inter || c.Size() <= manyRanks || c.Layout() == nil {
		d.Local.IDs, d.Remote.IDs = share(c, s, d.ID)
		return d, nil
	}
	// Ranks that have made and freed the same communicators pick the same id. They need no table then.
	extremes := []uint32{d.ID, ^d.ID}
	both := Data(s, extremes)
	both.Count, both.Type = 2, datatype.Predefined(std.UINT32_T)
	coll.Allreduce(s.Local(), both, both, op.Predefined(std.MAX))
	s.Later(func() {
		if d.Local.IDs = []uint32{d.ID}; extremes[0] != ^extremes[1] {
			d.Local.IDs, _ = share(c, s, d.ID)
		}
		d.Remote = d.Local
	})
	return d, nil
}

// compact returns ids as p2p.Members keeps them: only one, if all are the same.
func compact(ids []uint32) []uint32 {
	if len(ids) < 2 || !slices.Equal(ids[1:], ids[:len(ids)-1]) {
		return ids
	}
	return []uint32{ids[0]}
}
