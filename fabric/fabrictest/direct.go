package fabrictest

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"dunlin/fabric"
)

type countdown int

func (c *countdown) Complete() { *c-- }

// direct has a fabric.Direct move buffers of awkward sizes both ways at once, with frames between them.
func direct(t *testing.T, ends []*end) {
	if f, ok := ends[0].Fabric.(fabric.Direct); !ok || f.DirectFrame(1) == 0 {
		return
	}
	sizes := []int{1, 7, 8, 4099, 300_001, 9<<20 + 3, 5}
	var rooms [2][][]byte
	var tickets [2][]uint64
	pending := [2]countdown{countdown(2 * len(sizes)), countdown(2 * len(sizes))}
	together(ends, func(e *end) {
		e.send(1 - e.self)
		e.receiveUntil(1)
		for _, size := range sizes {
			room := make([]byte, size+1)
			ticket := e.Fabric.(fabric.Direct).Expect(1-e.self, room[:size], &pending[e.self])
			assert.NotZero(t, ticket)
			rooms[e.self], tickets[e.self] = append(rooms[e.self], room), append(tickets[e.self], ticket)
		}
	})
	together(ends, func(e *end) {
		other := 1 - e.self
		poll := func() bool { return e.Poll(e) > 0 }
		for i, size := range sizes {
			e.Fabric.(fabric.Direct).Deliver(other, fill(make([]byte, size), e.self, other, i), tickets[other][i], &pending[e.self])
			for e.sent[other] < i+2 {
				e.await(func() bool { return e.trySend(other) || poll() })
			}
		}
		for pending[e.self] > 0 || e.total <= len(sizes) {
			e.await(poll)
		}
		for i, size := range sizes {
			want := append(fill(make([]byte, size), other, e.self, i), 0)
			assert.True(t, string(want) == string(rooms[e.self][i]), "the buffer of %d bytes is wrong", size)
		}
	})
}
