package comm

import (
	"errors"
	"hash/crc32"

	"dunlin/core/coll"
	"dunlin/core/group"
	"dunlin/core/p2p"
	"dunlin/core/sched"
)

// This file has the steps from which package dyn makes communicators across jobs.

// ErrSeveralJobs is how Connect declines, on every rank of both groups.
var ErrSeveralJobs = errors.New("the groups are not all of one job")

// Blank returns a communicator that can receive, and has no members until Pair.
func (c *Comm) Blank() (*Comm, error) { return open(c.engine, c.hostOf) }

// Pair makes a blank communicator one between parent's group and some other processes.
func (c *Comm) Pair(parent *Comm, localIDs []uint32, remote []group.Process, remoteIDs []uint32) {
	c.Rank, c.Inter = parent.Rank, true
	c.Local = p2p.Members{Group: parent.Local.Group, IDs: compact(localIDs)}
	c.Remote = p2p.Members{Group: group.New(remote), IDs: compact(remoteIDs)}
}

// Allgather returns one value from each member. T must hold no pointers.
func Allgather[T any](c *Comm, own T) (all []T, err error) {
	err = c.Perform(func(s *sched.Schedule) { all, _ = share(c, s, own) })
	return all, err
}

// Broadcast returns the root's values, however many they are.
func Broadcast[T any](c *Comm, root int, values []T) ([]T, error) {
	count := []int64{int64(len(values))}
	if err := bcast(c, count, root); err != nil {
		return nil, err
	}
	if int(c.Rank) != root {
		values = make([]T, count[0])
	}
	return values, bcast(c, values, root)
}

// Barrier waits for every member of both groups.
func (c *Comm) Barrier() error {
	return c.Perform(func(s *sched.Schedule) {
		if c.Inter {
			coll.InterBarrier(s)
		} else {
			coll.Barrier(s.Local())
		}
	})
}

// Swap gives the other leader a message, and returns its own.
func (b Bridge) Swap(ours []byte) ([]byte, error) {
	size := make([]int64, 1)
	if err := swap(b, []int64{int64(len(ours))}, size); err != nil {
		return nil, err
	}
	theirs := make([]byte, size[0])
	return theirs, swap(b, ours, theirs)
}

// Among returns a communicator to use in place of the world, for FromGroup and FromGroups on processes of several jobs.
// Its ranks are not the world's, so names must end in the suffix, which depends on who the members are.
func Among[Identity any](world *Comm, members *group.Group, who []Identity) (_ *Comm, suffix string) {
	all := p2p.Members{Group: members, IDs: []uint32{world.ID}}
	sum := crc32.ChecksumIEEE(Bytes(who))
	return &Comm{Context: world.Among(all, int32(members.Rank(world.self()))), engine: world.engine, hostOf: world.hostOf},
		string(Bytes([]uint32{sum}))
}
