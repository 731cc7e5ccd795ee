// Package fabrictest holds a fabric to the contract of fabric.Fabric.
package fabrictest

import (
	"cmp"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dunlin/fabric"
	"dunlin/fabric/control"
	"dunlin/fabric/sys/futex"
)

// A Rank is one process of a job.
type Rank struct {
	Fabric fabric.Fabric
	// Control is the one that the fabric has joined.
	Control *control.Control
	// Kill is set if the fabric notices by itself that a peer has died. It ends this rank as SIGKILL would.
	// Otherwise the suite reports a loss through Control, as another fabric would.
	Kill func()
}

// An Opener returns the ranks of a new job.
type Opener func(t *testing.T, size int) []Rank

// NewControl returns a Control for a rank whose failure fails the test. The event may be nil.
func NewControl(t testing.TB, job fabric.Job, wakeup *futex.Event) *control.Control {
	return control.New(control.Config{Job: job, Wakeup: cmp.Or(wakeup, new(futex.Event)), Fail: func(cause error) { t.Error(cause) }})
}

// Run tests the fabrics that open returns, and closes them.
func Run(t *testing.T, open Opener) {
	for _, test := range []struct {
		name string
		size int
		run  func(t *testing.T, ends []*end)
	}{
		{"FrameSizes", 2, frameSizes},
		{"Self", 1, allToAll},
		{"FloodToSelf", 1, floodToSelf},
		{"AllToAll", 5, allToAll},
		{"BackPressure", 3, backPressure},
		{"HandlerEndsPoll", 2, handlerEndsPoll},
		{"HandlerSends", 2, handlerSends},
		{"Fairness", 4, evenShares},
		{"NoStarvation", 4, noStarvation},
		{"WakeUps", 2, wakeUps},
		{"AbsentSender", 2, absentSender},
		{"Direct", 2, direct},
		{"Abort", 4, abort},
		{"LostPeer", 4, lostPeer},
		{"Close", 2, deliveryAfterClose},
	} {
		t.Run(test.name, func(t *testing.T) {
			var ends []*end
			for i, rank := range open(t, test.size) {
				maxFrame := rank.Fabric.Capabilities().MaxFrame
				require.GreaterOrEqual(t, maxFrame, fabric.MinFrame)
				ends = append(ends, &end{
					Fabric: rank.Fabric, rank: rank, t: t, self: fabric.Peer(i), sent: map[fabric.Peer]int{}, received: map[fabric.Peer]int{},
					length: func(number int) int { return 1 + number*7919%(maxFrame>>(number%7)) },
				})
			}
			test.run(t, ends)
			together(ends, func(e *end) {
				if e.Fabric != nil {
					for _, release := range e.releases {
						release()
					}
					assert.NoError(t, e.Close())
				}
			})
		})
	}
}

func together(ends []*end, body func(e *end)) {
	var group sync.WaitGroup
	for _, e := range ends {
		group.Go(func() { body(e) })
	}
	group.Wait()
}

// frameSizes sends every size near the two limits, and a sample between them. The receiver never
// connects, and the sender has only Wakeup to learn of room by.
func frameSizes(_ *testing.T, ends []*end) {
	const near, stride = 600, 61
	var lengths []int
	for n, most := 1, ends[0].connect(1).MaxFrame; n <= most; n++ {
		if n <= near || n > most-near || n%stride == 0 {
			lengths = append(lengths, n)
		}
	}
	together(ends, func(e *end) {
		e.length = func(number int) int { return lengths[number] }
		if e.self == 1 {
			e.receiveUntil(len(lengths))
			return
		}
		for range lengths {
			e.send(1)
		}
	})
}

func allToAll(t *testing.T, ends []*end) {
	const frames = 300
	together(ends, func(e *end) {
		for i := range frames * len(ends) {
			for sent := false; !sent; {
				e.await(func() bool {
					sent = e.trySend(fabric.Peer(i % len(ends)))
					return sent || e.poll()
				})
			}
		}
		e.receiveUntil(frames * len(ends))
		for from := range ends {
			assert.Equal(t, frames, e.received[fabric.Peer(from)])
		}
	})
}

// floodToSelf adds to the queue between polls that take one frame each.
func floodToSelf(_ *testing.T, ends []*end) {
	e := ends[0]
	e.onFrame = func(fabric.Peer) bool { return false }
	for range 5 {
		e.flood(0)
		e.await(e.poll)
	}
	e.flood(0)
	e.receiveUntil(e.sent[0])
}

func backPressure(t *testing.T, ends []*end) {
	sender := ends[0]
	for range 3 {
		sender.flood(1)
		sender.send(2) // one full peer holds up no other
		ends[2].receiveUntil(sender.sent[2])
		ends[1].receiveUntil(sender.sent[1])
		require.False(t, ends[1].poll(), "a refused frame arrived")
		sender.send(1)
	}
}

func handlerEndsPoll(t *testing.T, ends []*end) {
	ends[0].flood(1)
	ends[1].onFrame = func(fabric.Peer) bool { return false }
	for polls := 1; polls <= ends[0].sent[1]; polls++ {
		ends[1].await(ends[1].poll)
		require.Equal(t, polls, ends[1].total)
	}
}

func handlerSends(t *testing.T, ends []*end) {
	const replies = 100
	ends[1].onFrame = func(from fabric.Peer) bool {
		ends[1].trySend(from)
		return true
	}
	for ends[0].total < replies {
		ends[0].send(1)
		ends[1].receiveUntil(ends[0].sent[1])
		ends[0].receiveUntil(ends[1].sent[0])
	}
	require.Equal(t, ends[1].sent[0], ends[0].received[1])
}

// wakeUps plays ping-pong, with each side asleep while it waits.
func wakeUps(t *testing.T, ends []*end) {
	const rounds = 1000
	together(ends, func(e *end) {
		for round := range rounds {
			e.receiveUntil(round + int(e.self))
			e.send(1 - e.self)
		}
		e.receiveUntil(rounds)
		assert.Equal(t, rounds, e.received[1-e.self])
	})
}

func abort(t *testing.T, ends []*end) {
	const status = 42
	together(ends, func(e *end) {
		if e.self == 0 {
			e.receiveUntil(len(ends) - 1)
			e.Abort(status)
			return
		}
		e.send(0)
		for _, want := range [][]int{{status}, {status, status}} {
			e.await(func() bool { return e.poll() || len(e.aborted) >= len(want) })
			assert.Equal(t, want, e.aborted)
		}
	})
}

func deliveryAfterClose(t *testing.T, ends []*end) {
	ends[0].flood(1)
	together(ends, func(e *end) {
		if e.self == 1 {
			e.receiveUntil(ends[0].sent[1])
		}
		assert.NoError(t, e.Close())
		e.Fabric = nil
	})
	require.Equal(t, ends[0].sent[1], ends[1].received[0])
}

// absentSender leaves frames behind, as a rank does that goes off to compute.
func absentSender(_ *testing.T, ends []*end) {
	for range 50 {
		for range 20 {
			ends[0].trySend(1)
		}
		ends[1].receiveUntil(ends[0].sent[1])
	}
}
