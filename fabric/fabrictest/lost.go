package fabrictest

import (
	"errors"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"dunlin/fabric"
	"dunlin/fabric/control"
)

// lostPeer has rank 0 lose ranks 1 and 2 with transfers under way, and go on with rank 3.
func lostPeer(t *testing.T, ends []*end) {
	const size = 24 << 20 // more than a network takes from a sender whose receiver does not poll
	survivor, victims, other := ends[0], ends[1:3], ends[3]
	for _, e := range ends {
		e.rank.Control.SurviveLosses()
		e.lost = map[fabric.Peer]error{}
	}
	exchange(survivor, other)
	var failing completions
	keys, local, room := map[fabric.Peer]fabric.Key{}, make([]byte, size), make([]byte, size)
	// A move could succeed with a rank that is alive and not yet lost.
	start := func(p fabric.Peer, dead bool) {
		bulk := survivor.connect(p).Bulk
		if bulk == fabric.ByPut {
			survivor.expose(p, room, &failing)
		}
		if bulk != fabric.InFrames && dead {
			survivor.move(p, local, keys[p], &failing)
		}
	}
	for _, victim := range victims {
		if exchange(survivor, victim); victim.connect(0).Bulk != fabric.InFrames {
			keys[victim.self] = victim.expose(0, make([]byte, size), new(completions))
		}
		if victim.rank.Kill != nil {
			victim.rank.Kill()
			victim.Fabric = nil
		}
		start(victim.self, victim.Fabric == nil)
	}

	var reports sync.WaitGroup
	for _, victim := range victims {
		if victim.rank.Kill == nil {
			reports.Go(func() { survivor.report(victim.self) }) // so that it may have to wake the survivor
		}
	}
	awaitFailures := func() {
		done := func() bool { return len(survivor.lost) == len(victims) && failing.due <= 0 }
		for !done() {
			survivor.await(func() bool { return survivor.step() || done() })
		}
		require.Len(t, failing.errors, failing.added, "every transfer with a lost peer fails, once")
	}
	awaitFailures()
	reports.Wait()

	for _, victim := range victims {
		require.Contains(t, survivor.lost, victim.self)
		survivor.report(victim.self)
		start(victim.self, true)
		survivor.trySend(victim.self)
		if victim.Fabric != nil { // a rank that is taken for dead may live on
			victim.trySend(0)
		}
	}
	awaitFailures()
	for range 100 {
		exchange(survivor, other)
	}
	require.Zero(t, failing.due)
	require.Len(t, survivor.lost, len(victims))
	require.Empty(t, other.lost)
	for _, victim := range victims {
		if victim.Fabric != nil { // or its Close would wait for the survivor's goodbye
			victim.report(0)
			for len(victim.lost) == 0 {
				victim.await(func() bool { return victim.step() || len(victim.lost) > 0 })
			}
		}
	}
}

// exchange sends a frame each way.
func exchange(a, b *end) {
	for _, pair := range [][2]*end{{a, b}, {b, a}} {
		from, to := pair[0], pair[1]
		from.send(to.self)
		for to.received[from.self] < from.sent[to.self] {
			to.await(to.step)
		}
	}
}

// report tells an end's Control of a loss, as another of its fabrics would.
func (e *end) report(p fabric.Peer) {
	reporter := e.rank.Control.Join(control.Transport{})
	defer reporter.Leave()
	reporter.Lost(p, errors.New("the test says so"))
}
