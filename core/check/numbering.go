package check

import (
	"cmp"
	"math"

	"dunlin/core/p2p"
	"dunlin/core/wire"
)

// Members make a communicator's collective calls in the same order, so counting the calls gives each a tag
// of its own. As in other MPIs, each form is counted apart, in its own range of tags.
//
// A call that a rank can leave out on other MPIs, because it has no data in it, is not counted: it borrows the
// next call's tag. That is safe if no rank has data, or if the call blocks, since messages with one tag match
// in order. Signatures say how many such calls came before, so the checks can still tell which call is meant.
//
// The exchanges of MPI_Finalize have a fixed tag, so that they match whatever came before.

// A Form says how a call ends.
type Form uint8

// The forms.
const (
	Blocking Form = iota + 1
	Immediate
	Persistent
	// Staged is for the library's own exchanges that are counted with the blocking calls, and may outlast theirs.
	Staged
)

// Tags are those of a call's messages.
type Tags struct{ Send, Receive int32 }

// How many calls of each form there are before their tags come round.
const (
	BlockingTags   = 1 << 31
	ImmediateTags  = 1 << 29
	PersistentTags = 1 << 30
)

const (
	firstPersistentTag = math.MinInt32
	firstImmediateTag  = firstPersistentTag + PersistentTags
	firstKindTag       = firstImmediateTag + ImmediateTags

	// tagsPerVote is how many persistent tags the members reserve at once, after those have come round.
	tagsPerVote  = 256
	untaggedMask = wire.Nonblocking - 1
)

func kindTag(call uint8) int32 { return firstKindTag + int32(call) }

// matchByKind is p2p.Observer.MatchTag under DUNLIN_TOLERATE. As in other MPIs, a blocking call then takes each
// rank's oldest message from the same kind of call.
func matchByKind(s wire.Signature, tag int32) int32 {
	if s.Call > wire.MessageCall && s.Untagged&wire.Nonblocking == 0 {
		return kindTag(s.Call)
	}
	return tag
}

// A series counts a communicator's blocking calls, or its immediate ones.
type series struct {
	first, mask int32 // of its tags
	next        int32
	untagged    uint8
}

func (s *series) start(first, mask int32) {
	s.first, s.mask, s.next = first, mask, int32(p2p.NearWrap&uint32(mask))
}

func (s *series) countUntagged() { s.untagged = (s.untagged + 1) & untaggedMask }

// isPast reports whether this rank has made the call that has a tag, as far as counting tells.
func (l *CallLog) isPast(tag int32) bool {
	s := &l.blocking
	if tag >= firstImmediateTag && tag < firstKindTag {
		s = &l.immediate
	} else if tag < 0 {
		return false
	}
	return (s.next-1-(tag-s.first))&s.mask <= s.mask/2
}

// add opens a call that has a tag of its own.
func (l *CallLog) add(c *Call) {
	if l.newest != nil {
		l.moveToOlder()
	}
	l.newest = c
}

//go:noinline
func (l *CallLog) moveToOlder() {
	if l.older == nil {
		l.older = map[int32]*Call{}
	}
	l.older[l.newest.tag] = l.newest
}

// find returns the open call that has a tag, or nil.
func (l *CallLog) find(tag int32) *Call {
	if l.newest != nil && l.newest.tag == tag {
		return l.newest
	}
	return l.older[tag]
}

func (l *CallLog) leave(c *Call) {
	if l.newest == c {
		l.newest = nil
	} else if len(l.older) > 0 {
		l.removeOlder(c)
	}
	l.monitor.remember(l.context.ID, c)
}

//go:noinline
func (l *CallLog) removeOlder(c *Call) {
	if l.older[c.tag] == c {
		delete(l.older, c.tag)
	}
}

// Skip counts calls of a form without their being made, so that a test can reach the end of the tags.
func (l *CallLog) Skip(form Form, calls int32) {
	if s := l.seriesFor(form); form != Persistent {
		s.next = (s.next + calls) & s.mask
	} else {
		l.persistents += uint64(calls)
	}
}

func (l *CallLog) seriesFor(form Form) *series {
	if form == Immediate {
		return &l.immediate
	}
	return &l.blocking
}

// lead returns how many more untagged calls came before one call than before another with the same tag.
func lead(a, b *wire.Signature) int8 { return int8(a.Untagged-b.Untagged) << 1 >> 1 }

// Expect declares the next call, so that no other exchange of the library's can pass for it.
func (l *CallLog) Expect(kind Kind) { l.expected = kind }

// Draft begins a call, which is the library's own until Declare. It counts only from Enter or Keep on.
func (l *CallLog) Draft(c *Call) {
	if c.entry.form = 0; l.monitor == nil {
		return
	}
	c.Signature = wire.Signature{Call: uint8(cmp.Or(l.expected, internal)), Root: wire.NoRoot}
	c.SetBytes(anySize)
	c.log, c.data, c.allowsLess, c.shortened, l.expected = l, nil, false, false, 0
}

// isEmpty reports whether every rank knows that the call moves nothing.
func (c *Call) isEmpty(inter bool) bool { return c.Bytes() == 0 && !inter && Kind(c.Call) > Barrier }

// A counting says how a call gets its tag.
type counting uint8

const (
	ownTag counting = iota
	nextTag
	noMessages
	lastTag
)

// An entry is what Enter works out about a call, and need not again while it is made in one form and place.
type entry struct {
	caller      uintptr
	form        Form
	counting    counting
	nonblocking uint8 // for the signature
	byKind      bool  // its receives match so
	series      *series
}

func (l *CallLog) prepare(c *Call, form Form) {
	e, kind, inter := &c.entry, Kind(c.Call), l.context.Local.Group != l.context.Remote.Group
	e.caller, e.form, e.series, e.byKind, e.nonblocking = l.caller(), form, l.seriesFor(form), form == Blocking && c.Tolerates(), 0
	if form != Blocking {
		e.nonblocking = wire.Nonblocking
	}
	if c.log != nil {
		c.Site = l.monitor.Here()
	}
	switch {
	case kind == Finalize:
		e.counting = lastTag
	case c.isEmpty(inter):
		e.counting = noMessages
	case form == Blocking && (kind.skippable() || inter && kind.hasRoot()):
		e.counting = nextTag
	default:
		e.counting = ownTag
	}
}

func (l *CallLog) caller() uintptr {
	if call := l.engine.Calling(); call != nil {
		return call.Caller()
	}
	return 0
}

// Enter counts a call that is not persistent. A call that has ended may be entered again.
func (l *CallLog) Enter(c *Call, form Form) Tags {
	e := &c.entry
	if e.form != form || e.caller != l.caller() {
		l.prepare(c, form)
	}
	s := e.series
	c.tag, c.form = s.first+s.next, e.form
	if untagged := s.untagged | e.nonblocking; c.Untagged != untagged { // a narrow store would stall the reading of the signature
		c.Untagged = untagged
	}
	if e.form == Immediate {
		l.blocking.countUntagged() // so that a difference in the order of the two gets a warning
	}
	switch e.counting {
	case ownTag:
		if s.next, s.untagged = (s.next+1)&s.mask, 0; c.log != nil {
			l.add(c)
		}
	case nextTag:
		s.countUntagged()
	case noMessages:
		s.countUntagged()
		c.form = 0 // nothing will look for it but in the history
		l.monitor.remember(l.context.ID, c)
	case lastTag: // its root and type say how many calls there have been
		c.Root, c.Type = c.tag, uint16(l.immediate.next)+uint16(l.persistents)
		c.tag, s.untagged = kindTag(c.Call), 0
	}
	if e.byKind {
		return Tags{c.tag, kindTag(c.Call)}
	}
	return Tags{c.tag, c.tag}
}

// Keep is Enter for a persistent call, which takes a tag even if it is empty: no later call would show the mistake
// of a count that is 0 on one rank. Once the tags have come round, an old call may still have one on any member.
// vote is a collective that reports whether any member says so.
func (l *CallLog) Keep(c *Call, vote func(inUse bool) (bool, error)) (Tags, error) {
	tag := func() int32 { return firstPersistentTag + int32(l.persistents%PersistentTags) }
	for ; l.persistents >= PersistentTags && l.persistents%tagsPerVote == 0; l.persistents += tagsPerVote {
		inUse := false
		for i := range int32(tagsPerVote) {
			inUse = inUse || l.find(tag()+i) != nil
		}
		if inUse, err := vote(inUse); err != nil {
			return Tags{}, err
		} else if !inUse {
			break
		}
	}
	l.prepare(c, Persistent)
	c.tag, c.form, c.Untagged = tag(), Persistent, wire.Nonblocking
	l.add(c)
	l.persistents++
	l.blocking.countUntagged()
	return Tags{c.tag, c.tag}, nil
}
