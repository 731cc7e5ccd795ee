package check

import (
	"unsafe"

	"dunlin/core/datatype"
	"dunlin/core/p2p"
	"dunlin/core/std"
	"dunlin/core/wire"
	"dunlin/fabric/sys/limit"
)

// A Call is one rank's part in a collective operation. The zero Call is not open, and checks nothing.
type Call struct {
	wire.Signature
	// Plan is the schedule that the call is part of.
	Plan Plan

	log     *CallLog
	entry   entry
	tag     int32
	form    Form // 0 until it is entered
	running bool
	data    *datatype.Type // of the bytes that the signature counts
	err     error

	allowsLess, shortened bool         // see AllowLess
	deadline              *limit.Limit // see PassesOver
}

// A Plan is the sends and receives of a call.
type Plan interface {
	// ReceivesFrom reports whether the call cannot end without a message from a rank.
	ReceivesFrom(rank int32) bool
	// Wake says that Call.Shortened has become true. It is called in the middle of progress.
	Wake()
}

// Close ends the call for good.
func (c *Call) Close() {
	c.Leave()
	c.log, c.Signature = nil, wire.Signature{}
}

// Leave undoes Enter or Keep.
func (c *Call) Leave() {
	if c.form != 0 && c.log != nil {
		c.log.leave(c)
	}
	c.form = 0
}

// Declare says what the program has called.
func (c *Call) Declare(kind Kind) *Call {
	if c.Call = uint8(kind); kind == Barrier {
		c.SetBytes(0)
	}
	return c
}

// From gives the root. On an intercommunicator that is a rank of the root's own group.
func (c *Call) From(root int) *Call {
	if c.Root = int32(max(root, wire.NoRoot)); root == std.ROOT {
		c.Root = c.log.context.Rank
	}
	return c
}

// Of gives the data, or one rank's block of it, that all ranks must describe alike.
func (c *Call) Of(b datatype.Buffer) *Call {
	c.SetBytes(b.Size())
	c.data, c.Type = b.Type, c.log.monitor.typeCode(b.Type, b.Size())
	return c
}

// With gives a predefined operation, or 0.
func (c *Call) With(op int) *Call {
	c.Op = uint8(op)
	return c
}

// Shares gives the bytes of every rank's share, in a call whose ranks must all know them.
func (c *Call) Shares(ranks int, size func(rank int) int64) {
	var total int64
	var digest uint64
	for rank := range ranks {
		total, digest = total+size(rank), (digest+uint64(size(rank)))*0x9e3779b97f4a7c15
	}
	c.SetBytes(total)
	c.Root = int32(digest >> 33)
}

// Start begins a run.
func (c *Call) Start() {
	c.running = true
	if l := c.log; l != nil && (l.monitor.history.calls%pollEvery == pollEvery-1 || l.engine.HoldsCollective()) {
		l.reviewOldest()
	}
}

// End ends a run, and returns any mismatch that does not end the job.
func (c *Call) End() (err error) {
	l := c.log
	if l == nil {
		return nil
	}
	l.monitor.EndIfFailed()
	if c.running = false; c.form != Persistent && c.form != 0 {
		c.form = 0
		l.leave(c) // the program may not wait for it until the tags have come round
	}
	if err = c.err; err != nil {
		c.err = nil
	}
	return err
}

// Thorough reports whether each message needs Mark or Received, whatever its signature.
func (c *Call) Thorough() bool { return c.log != nil && c.log.monitor.Thorough }

// Expects reports whether a message has this call's signature. If it also fills its receive, then Received has
// nothing to say, unless the call is Thorough.
func (c *Call) Expects(theirs *wire.Signature) bool {
	type allButSite struct {
		rootAndBytes uint64
		typeToCount  uint32
		callAndOp    uint16
	}
	const _ = uint(unsafe.Offsetof(theirs.Site)-14) + uint(14-unsafe.Offsetof(theirs.Site))
	a, b := (*allButSite)(unsafe.Pointer(&c.Signature)), (*allButSite)(unsafe.Pointer(theirs))
	return a.rootAndBytes == b.rootAndBytes && a.typeToCount == b.typeToCount && a.callAndOp == b.callAndOp
}

// typedByMessage reports whether the call has no one type to compare.
func (c *Call) typedByMessage() bool {
	return c.log.monitor.Thorough && c.data == nil && !Kind(c.Call).isInternal()
}

// Mark signatures one of the call's sends.
func (c *Call) Mark(r *p2p.Request) {
	r.Signature = c.Signature
	if c.log != nil && c.typedByMessage() {
		r.Signature.Type = c.log.monitor.typeCode(r.Buffer.Type, r.Buffer.Size())
	}
}

// The rules, which take the words that name the communicator.
const (
	sizes         = "mismatched collectives%s: the sizes differ"
	internalSizes = "mismatched collectives%s: the calls or their arguments differ"
	receivesLess  = "a collective%s receives less than its count says"
)

// difference returns how a message's signature differs from this rank's, or MPI_SUCCESS.
func difference(own *wire.Signature, theirs *p2p.MessageInfo) (class int, rule string) {
	kind, bytes := Kind(own.Call), theirs.Bytes()
	rootsDiffer := own.Root != theirs.Root && own.Root != wire.NoRoot && theirs.Root != wire.NoRoot && kind != Finalize
	sized := bytes != anySize && own.Bytes() != anySize
	switch {
	case own.Call != theirs.Call:
		return std.ERR_OTHER, otherCall
	case rootsDiffer && !kind.hasCounts():
		return std.ERR_ROOT, "mismatched collectives%s: the roots differ"
	case own.Op != theirs.Op && own.Op != 0 && theirs.Op != 0:
		return std.ERR_OP, "mismatched collectives%s: the operations differ"
	case sized && bytes > own.Bytes():
		return std.ERR_TRUNCATE, sizes
	// A single short block is judged by the receive that takes it.
	case sized && bytes < own.Bytes() && (!kind.movesBlocks() || kind.hasCounts() || theirs.Size != bytes):
		return std.ERR_COUNT, sizes
	case rootsDiffer:
		return std.ERR_COUNT, "mismatched collectives%s: the arrays of counts differ"
	case own.Type != theirs.Type && !combineAlike(own, &theirs.Signature):
		return std.ERR_TYPE, "mismatched collectives%s: the datatypes of a reduction differ"
	}
	return std.SUCCESS, ""
}

// agrees compares signatures, and deals with any difference.
func (c *Call) agrees(s *p2p.MessageInfo) bool {
	class, rule := difference(&c.Signature, s)
	if class == std.SUCCESS || c.takesLess(s) {
		return true
	}
	m := c.log.monitor
	if lead(&s.Signature, &c.Signature) != 0 && !m.Tolerant { // it is from another call, for which no error can be returned
		m.noOpenCall(c.log.context.ID, s, &c.Signature, forgotten)
		return false
	}
	// With another call or root the messages take other ways, so the call may never end.
	if p := m.mismatch(class, rule, c.log.context.ID, &c.Signature, s, -1); class == std.ERR_OTHER || class == std.ERR_ROOT {
		m.failJob(p)
	} else {
		c.raise(p)
	}
	return false
}

func (c *Call) raise(p *problem) {
	if c.err == nil {
		c.err = c.log.monitor.raise(p)
	}
}

// Received judges a message that one of the call's receives has taken.
func (c *Call) Received(r *p2p.Request) {
	s := r.Received()
	if c.log == nil || s.Call == 0 || !c.agrees(&s) {
		return
	}
	if s.Tag != c.tag || lead(&s.Signature, &c.Signature) != 0 {
		c.outOfStep(&s)
	}
	if !c.shortened {
		c.fits(&s, r.Buffer)
	}
	if m := c.log.monitor; m.Thorough && c.data != nil && s.Bytes() != anySize {
		c.compare(&s, s.Bytes(), c.data, true)
	} else if c.typedByMessage() {
		c.compare(&s, s.Size, r.Buffer.Type, false)
	}
}

// Copied judges the data that a rank gives itself, if the sizes differ or the call is Thorough.
func (c *Call) Copied(dst, src datatype.Buffer) {
	if c.log == nil {
		return
	}
	m := c.log.monitor
	s := p2p.MessageInfo{Signature: c.Signature, From: m.Self, Size: src.Size()}
	s.Type = m.typeCode(src.Type, s.Size)
	if c.fits(&s, dst); m.Thorough && !Kind(c.Call).isInternal() {
		c.compare(&s, s.Size, dst.Type, false)
	}
}

func (c *Call) fits(s *p2p.MessageInfo, room datatype.Buffer) {
	want := room.Size()
	if s.Size == want || s.Size < want && Kind(c.Call).isInternal() { // as at the end of a file
		return
	}
	m, kind, own := c.log.monitor, Kind(c.Call), c.Signature
	own.Type = m.typeCode(room.Type, want)
	p := m.mismatch(std.ERR_COUNT, sizes, c.log.context.ID, &own, s, want)
	switch oneBlock := c.Bytes() == anySize || kind.hasCounts() || want == c.Bytes(); {
	case kind.isInternal():
		p.class, p.rule = std.ERR_OTHER, internalSizes
	case s.Size > want:
		p.class = std.ERR_TRUNCATE
	case kind.movesBlocks() && oneBlock:
		p.rule = receivesLess
		m.warn(p)
		return
	}
	c.raise(p)
}

// compare checks type signatures. Algorithms pack data as bytes, so unless both types are surely
// the program's own, a difference only in name means nothing.
func (c *Call) compare(s *p2p.MessageInfo, size int64, t *datatype.Type, bothOwn bool) {
	m := c.log.monitor
	if t == nil {
		return
	}
	match := compareTypes(s.Type, size, t)
	if match == same || match == compatible && !bothOwn {
		return
	}
	own, theirs := c.Signature, *s
	own.Type, theirs.Size = m.typeCode(t, size), size
	if p := m.mismatch(std.ERR_TYPE, differentTypes, c.log.context.ID, &own, &theirs, size); match == different {
		c.raise(p)
	} else {
		p.rule = compatibleTypes
		m.warn(p)
	}
}

// mismatch shows both sides. If want is not negative, it shows that and the message's size in place of the calls'.
func (m *Monitor) mismatch(class int, rule string, context uint32, own *wire.Signature, s *p2p.MessageInfo, want int64) *problem {
	ours, theirs := m.side(&p2p.MessageInfo{Signature: *own, From: m.Self}, want), m.side(s, -1)
	if want >= 0 {
		theirs = m.side(s, s.Size)
		ours.details, theirs.details = "expects "+ours.details, "sends "+theirs.details
	}
	if Kind(own.Call).isInternal() && want >= 0 {
		ours.details, theirs.details = "", ""
	}
	return &problem{class: class, rule: rule, context: context, parties: inOrder(theirs, ours)}
}

func (m *Monitor) side(s *p2p.MessageInfo, size int64) party {
	return party{process: s.From, site: s.Site, name: kindNames[Kind(s.Call)], details: arguments(&s.Signature, size)}
}

func inOrder(a, b party) []party {
	if b.process < a.process {
		a, b = b, a
	}
	return []party{a, b}
}
