package sched

import (
	"slices"

	"dunlin/core/datatype"
)

// compile gives steps their short forms, in which a short message needs no p2p.Request. It goes out at once if there
// is room, and is received where it lies. The steps of a Later or a Rewriter go without.
func (s *Schedule) compile() {
	s.compiled = true
	s.requireScratch()
	if s.combines || s.Check.Thorough() {
		return
	}
	short := int64(s.engine.MaxShort())
	for first := 0; first < len(s.steps); {
		end := first
		for end < len(s.steps) && s.steps[end].action != fence {
			end++
		}
		compileRound(s.steps[first:end], short)
		first = end + 1
	}
	if last := len(s.steps) - 1; last >= 0 && s.steps[last].action == fence && s.rewriter == nil {
		s.steps = s.steps[:last]
	}
	s.local = s.context.Local.Group == s.context.Remote.Group && s.context.Local.Group.Size() == 1 &&
		!slices.ContainsFunc(s.steps, func(st step) bool { return st.action != copyBytes })
}

// compileRound compiles the steps between two fences. A receiveShort waits for its message, so those go last. That is
// possible if no receive is long, and nothing but sends and copies follows the first.
func compileRound(steps []step, short int64) {
	firstReceive, allShort := -1, true
	for i := range steps {
		switch st := &steps[i]; st.action {
		case send:
			if size := st.src.Size(); size <= short {
				st.action, st.bytes, st.plain = sendShort, int32(size), isPlain(st.src)
			}
		case receive:
			if allShort = allShort && st.dst.Size() <= short; firstReceive < 0 {
				firstReceive = i
			}
		case copyData:
			if size := st.src.Size(); size <= short && size == st.dst.Size() && isPlain(st.src) && isPlain(st.dst) {
				st.action, st.bytes = copyBytes, int32(size)
			}
		case reduce:
			allShort = allShort && firstReceive < 0
			if st.src.Type == st.dst.Type && st.src.Count == st.dst.Count && st.src.Count > 0 {
				if st.loop, st.isFloat = st.op.ShortLoop(st.src.Type, st.src.Count); st.loop != nil {
					st.action = reduceShort
				}
			}
		default:
			allShort = allShort && firstReceive < 0
		}
	}
	const mostMoved = 64
	if !allShort || firstReceive < 0 || len(steps) > mostMoved {
		return
	}
	others := firstReceive
	for i := firstReceive; i < len(steps); i++ {
		if st := &steps[i]; st.action == receive {
			st.action, st.bytes, st.plain = receiveShort, int32(st.dst.Size()), isPlain(st.dst)
		} else {
			moved := *st
			copy(steps[others+1:i+1], steps[others:i])
			steps[others] = moved
			others++
		}
	}
}

// isPlain reports whether a buffer's data is the bytes at its address.
func isPlain(b datatype.Buffer) bool { return b.Size() == 0 || b.Gapless() && firstByte(b) == b.Addr }

func (st *step) receives() bool { return st.action == receive || st.action == receiveShort }
