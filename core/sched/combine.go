package sched

import (
	"dunlin/core/datatype"
	"dunlin/core/op"
	"dunlin/core/p2p"
)

// CanCombine reports whether ReceiveCombined can take such operands.
func CanCombine(o *op.Op, t *datatype.Type) bool {
	return !o.IsUser() && t.IsPredefined() && t.Kind() != datatype.Pair && t.Size() > 0 && t.Size() <= largestValue
}

// ReceiveCombined starts to receive an operand from a member, and sets result to (that o own) as it arrives.
// That saves a pass over the data. The two buffers may be the same.
func (t Team) ReceiveCombined(o *op.Op, own, result datatype.Buffer, from int) {
	t.combines = true
	st := t.transfer(receive, from)
	st.op, st.src, st.dst = o, own, result
}

const largestValue = 32

// A transfer is a step's send or receive.
type transfer struct {
	p2p.Request
	op          *op.Op
	own, result []byte // what is left of them
	split       [largestValue]byte
	splitBytes  int // of a value that a frame has ended in
}

func (t *transfer) combineWith(o *op.Op, own datatype.Buffer) {
	t.own, _ = own.Contiguous()
	t.result, _ = t.Buffer.Contiguous()
	t.op, t.splitBytes, t.Sink = o, 0, t
}

// Take implements p2p.Sink.
func (t *transfer) Take(data []byte) {
	size := int(t.Buffer.Type.Size())
	if t.splitBytes > 0 {
		n := copy(t.split[t.splitBytes:size], data)
		if data, t.splitBytes = data[n:], t.splitBytes+n; t.splitBytes < size {
			return
		}
		t.combine(t.split[:size])
	}
	whole := len(data) - len(data)%size
	t.combine(data[:whole])
	t.splitBytes = copy(t.split[:], data[whole:])
}

func (t *transfer) combine(values []byte) {
	n := min(len(values), len(t.result))
	t.op.Combine(t.Buffer.Type, values[:n], t.own[:n], t.result[:n])
	t.own, t.result = t.own[n:], t.result[n:]
}
