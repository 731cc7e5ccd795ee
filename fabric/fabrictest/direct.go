package fabrictest

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"dunlin/fabric"
)

// completions counts those that are due, and keeps the errors.
type completions struct {
	added, due int
	errors     []error
}

func (c *completions) add() fabric.Completion {
	c.added++
	c.due++
	return c
}

func (c *completions) Complete(err error) {
	if c.due--; err != nil {
		c.errors = append(c.errors, err)
	}
}

// expose takes the first step in moving a buffer between this end and a peer, which then calls move.
// The buffer is the source for fabric.ByGet, and otherwise the destination.
func (e *end) expose(p fabric.Peer, buffer []byte, c *completions) fabric.Key {
	endpoint, region := e.connect(p), fabric.Region{Use: fabric.Source, Buffer: buffer, Peer: p}
	if endpoint.Bulk == fabric.ByPut {
		region.Use, region.Done = fabric.Destination, c.add()
	}
	key, release := endpoint.Memory.Expose(region)
	if assert.True(e.t, key.Valid()); release != nil {
		e.releases = append(e.releases, release)
	}
	return key
}

func (e *end) move(p fabric.Peer, buffer []byte, key fabric.Key, c *completions) {
	endpoint := e.connect(p)
	endpoint.Memory.Move(fabric.Transfer{Peer: p, Key: key, Local: buffer, Get: endpoint.Bulk == fabric.ByGet, PeerIdle: len(buffer) > 1<<16, Done: c.add()})
}

// step is poll for when bulk data counts too.
func (e *end) step() bool { return e.Poll(e) > 0 }

// direct has a fabric.Memory move buffers of awkward sizes both ways at once, with frames between them.
func direct(t *testing.T, ends []*end) {
	bulk := ends[0].connect(1).Bulk
	if bulk == fabric.InFrames {
		return
	}
	sizes := []int{1, 7, 8, 4099, 300_001, 9<<20 + 3, 5}
	var rooms, sources, moved [2][][]byte
	var keys [2][]fabric.Key
	var pending [2]completions
	together(ends, func(e *end) {
		other := 1 - e.self
		e.send(other)
		e.receiveUntil(1)
		for i, size := range sizes {
			room, data := make([]byte, size+1), fill(make([]byte, size), e.self, other, i)
			exposed, local := room[:size], data
			if bulk == fabric.ByGet {
				exposed, local = local, exposed
			}
			rooms[e.self], sources[e.self], moved[e.self] = append(rooms[e.self], room), append(sources[e.self], data), append(moved[e.self], local)
			keys[e.self] = append(keys[e.self], e.expose(other, exposed, &pending[e.self]))
		}
	})
	together(ends, func(e *end) {
		other := 1 - e.self
		for i := range sizes {
			e.move(other, moved[e.self][i], keys[other][i], &pending[e.self])
			for e.sent[other] < i+2 {
				e.await(func() bool { return e.trySend(other) || e.step() })
			}
		}
		for pending[e.self].due > 0 || e.total <= len(sizes) {
			e.await(e.step)
		}
		assert.Zero(t, pending[e.self].due)
		assert.Empty(t, pending[e.self].errors)
	})
	for self := range rooms {
		for i, room := range rooms[self] {
			assert.True(t, string(sources[1-self][i])+"\x00" == string(room), "the buffer of %d bytes is wrong", sizes[i])
		}
	}
}
