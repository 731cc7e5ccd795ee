package ibv

import (
	"errors"
	"os"
	"unsafe"

	"golang.org/x/sys/unix"

	"dunlin/fabric/sys/mem"
)

// NewChannel returns a channel whose descriptor does not block.
func (d *Device) NewChannel() (*Channel, error) {
	made, err := d.own(destroyChannel)(createChannel.make(d.context))
	if err != nil {
		return nil, err
	}
	channel := mem.At[Channel](made)
	return channel, unix.SetNonblock(int(channel.FD), true)
}

// NextNotice takes and acknowledges a channel's event, and returns its queue. The error is EAGAIN if there is none.
// Only one thread at a time may call it.
func (d *Device) NextNotice(c *Channel) (*CQ, error) {
	if err := getCQEvent.doStatic(mem.StaticAddr(c), mem.Addr(d.notice[:]), mem.Addr(d.notice[1:])); err != nil {
		return nil, err
	}
	call(ackCQEvents.Entry(), d.notice[0], 1)
	return mem.At[CQ](d.notice[0]), nil
}

// NewCQ returns a completion queue. The channel may be nil.
func (d *Device) NewCQ(entries int, channel *Channel) (*CQ, error) {
	cq, err := d.own(destroyCQ)(createCQ.make(d.context, uintptr(entries), 0, mem.StaticAddr(channel), 0))
	return mem.At[CQ](cq), err
}

// Poll fills room with completions, and returns those.
func (cq *CQ) Poll(room []Completion) ([]Completion, error) {
	n, _ := call(mem.At[context](cq.context).pollCQ, mem.StaticAddr(cq), uintptr(len(room)), mem.Addr(room))
	if int32(n) < 0 {
		return nil, errors.New("ibv_poll_cq failed")
	}
	return room[:int32(n)], nil
}

// Notify asks for one event, at the next completion. Those that are there already cause none.
func (cq *CQ) Notify() error {
	if code, _ := call(mem.At[context](cq.context).notifyCQ, mem.StaticAddr(cq), 0); int32(code) != 0 {
		return os.NewSyscallError("ibv_req_notify_cq", unix.Errno(uint32(code)))
	}
	return nil
}

// NewSRQ returns a shared receive queue.
func (d *Device) NewSRQ(depth int) (*SRQ, error) {
	attr := srqInitAttr{attr: srqAttr{depth: uint32(depth), parts: 1}}
	srq, err := d.own(destroySRQ)(createSRQ.make(d.domain, uintptr(unsafe.Pointer(&attr))))
	return mem.At[SRQ](srq), err
}

// WarnBelow asks for one SRQLow event, when a message leaves fewer receives than limit.
func (s *SRQ) WarnBelow(limit int) error {
	return modifySRQ.do(mem.StaticAddr(s), uintptr(unsafe.Pointer(&srqAttr{limit: uint32(limit)})), maskSRQLimit)
}

// NewReliable returns a queue pair for one connection, and how much it can send inline.
// It asks for mostInline, and then for less, down to leastInline.
func (d *Device) NewReliable(cq *CQ, srq *SRQ, sends, leastInline, mostInline int) (*QP, int, error) {
	for inline := mostInline; ; inline = max(inline/2, leastInline) { // no query gives the limit
		attr := qpInitAttr{
			kind: kindRC, sendCQ: mem.StaticAddr(cq), receiveCQ: mem.StaticAddr(cq), srq: mem.StaticAddr(srq),
			sends: uint32(sends), sendParts: 1, inline: uint32(inline),
		}
		qp, err := d.newQP(&attr)
		if err == nil || inline == leastInline { // bnxt_re refuses a size without saying why
			return qp, min(inline, int(attr.inline)), err
		}
	}
}

// NewDatagram returns a queue pair for unreliable datagrams, ready for use. attr gives Port, PKeyIndex and QKey.
func (d *Device) NewDatagram(sent, received *CQ, sends, receives int, attr QPAttr) (*QP, error) {
	qp, err := d.newQP(&qpInitAttr{
		kind: kindUD, sendCQ: mem.StaticAddr(sent), receiveCQ: mem.StaticAddr(received),
		sends: uint32(sends), receives: uint32(receives), sendParts: 1, receiveParts: 1,
	})
	if err != nil {
		return nil, err
	}
	return qp, qp.start(&attr, maskInitUD, maskStateOnly, maskRTSUD)
}

func (d *Device) newQP(attr *qpInitAttr) (*QP, error) {
	qp, err := d.own(destroyQP)(createQP.make(d.domain, uintptr(unsafe.Pointer(attr))))
	return mem.At[QP](qp), err
}

// Connect readies a reliable queue pair for traffic with the one that attr describes. If the path
// cannot be resolved, it may be called again.
func (qp *QP) Connect(attr QPAttr) error { return qp.start(&attr, maskInitRC, maskRTRRC, maskRTSRC) }

// Break puts a queue pair in the error state, in which the device no longer touches the memory of its requests.
func (qp *QP) Break() error {
	return modifyQP.do(mem.StaticAddr(qp), uintptr(unsafe.Pointer(&QPAttr{state: stateError})), maskStateOnly)
}

func (qp *QP) start(attr *QPAttr, masks ...uintptr) error {
	for i, state := range []uint32{stateInit, stateRTR, stateRTS} {
		attr.state = state
		if err := modifyQP.do(mem.StaticAddr(qp), uintptr(unsafe.Pointer(attr)), masks[i]); err != nil {
			return err
		}
	}
	return nil
}
