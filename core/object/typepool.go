package object

import (
	"dunlin/core/datatype"
)

// A typePool keeps freed datatypes, since some programs make and free one for every message.
//
// A type's memory is rebuilt only if it was never pinned and no type is built on it. Nothing has to report that
// it has finished with a pinned one: that stays as it is for good, and comes back only for the very same arguments.
type typePool struct {
	blank       []*Datatype // to rebuild, the last one first
	blankBytes  int
	pinned      [1 << pinnedBits]*Datatype // by the hash of their arguments
	pinnedBytes int
}

const (
	pinnedBits = 7
	// These bound the memory that each half of the pool keeps alive, and that one type does.
	mostPooled       = 512 << 10
	mostPooledForOne = 128 << 10
)

// next returns the memory in which to describe a type for Derive.
func (pool *typePool) next() *datatype.Type {
	if len(pool.blank) == 0 {
		pool.allocate()
	}
	return pool.blank[len(pool.blank)-1].Type
}

func (pool *typePool) allocate() {
	both := new(struct {
		handle Datatype
		layout datatype.Type
	})
	both.handle.Type, both.handle.reusable = &both.layout, true
	pool.blank = append(pool.blank, &both.handle)
}

func (pool *typePool) slot(t *Datatype) **Datatype { return &pool.pinned[t.Hash()>>(64-pinnedBits)] }

// takeSame returns a pinned type with the arguments of the draft in next's memory, or nil.
func (pool *typePool) takeSame(draft datatype.Draft) *Datatype {
	slot := pool.slot(pool.blank[len(pool.blank)-1])
	t := *slot
	if t == nil || !draft.Repeats(t.Type) {
		return nil
	}
	*slot, pool.pinnedBytes = nil, pool.pinnedBytes-t.footprint
	return t
}

// takeNext returns the owner of next's memory.
func (pool *typePool) takeNext() *Datatype {
	last := len(pool.blank) - 1
	t := pool.blank[last]
	pool.blank[last], pool.blank = nil, pool.blank[:last]
	pool.blankBytes -= t.footprint
	return t
}

// addMember keeps the type that t has been built on.
func (t *Datatype) addMember(member *Datatype) {
	switch {
	case member.pinned || !member.reusable:
	case member.Footprint() > mostPooledForOne: // which also bounds the depth of release
		member.pinned = true
	default:
		member.users++
		t.members = append(t.members, member)
	}
}

// release undoes addMember.
func (pool *typePool) release(t *Datatype) {
	if t.users--; t.users == 0 && t.freed && t.callbacks == 0 {
		pool.put(t)
	}
}

// put takes a type that has no handle and no users.
func (pool *typePool) put(t *Datatype) {
	if t.pinned = t.pinned || !t.reusable; len(t.members) > 0 {
		for i, member := range t.members {
			member.pinned, t.members[i] = member.pinned || t.pinned, nil
			pool.release(member)
		}
		t.members = t.members[:0]
	}
	switch t.footprint = t.Footprint(); {
	case !t.reusable:
	case t.footprint > mostPooledForOne:
		if !t.pinned { // a blank type may still point to it
			t.Discard()
		}
	case !t.pinned:
		if pool.blankBytes+t.footprint <= mostPooled {
			pool.blank, pool.blankBytes = append(pool.blank, t), pool.blankBytes+t.footprint
		}
	default:
		slot := pool.slot(t)
		if *slot != nil {
			*slot, pool.pinnedBytes = nil, pool.pinnedBytes-(*slot).footprint
		}
		if pool.pinnedBytes+t.footprint <= mostPooled {
			*slot, pool.pinnedBytes = t, pool.pinnedBytes+t.footprint
		}
	}
}
