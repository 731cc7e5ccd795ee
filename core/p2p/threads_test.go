package p2p_test

import (
	"math/rand/v2"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dunlin/core/match"
	"dunlin/core/p2p"
	"dunlin/core/p2p/p2ptest"
	"dunlin/fabric"
	"dunlin/fabric/sim"
	"dunlin/fabric/sys/futex"
)

// A threadedRank counts how often its waits look whether they are over.
type threadedRank struct {
	p2ptest.Rank
	lock    *futex.BiasedLock
	peer    int32
	threads *sync.WaitGroup
	looks   int
	started uintptr
}

// newThreadedPair returns two unlocked ranks. A wake-up that is lost fails the test, since no long sleep
// ends by its timeout.
func newThreadedPair(t *testing.T, seed uint64, yield time.Duration) (pair [2]*threadedRank, threads *sync.WaitGroup) {
	threads = new(sync.WaitGroup)
	for rank, end := range sim.New(2, seed) {
		config := p2ptest.Config(end, 2, ampleCredit)
		config.WaitPolicy.Yield = yield
		config.WaitPolicy.Sleep = func(wakeup *futex.Event, ticket uint32, timeout time.Duration) {
			const forever = time.Minute
			if timeout > fabric.Settle {
				timeout = forever
			}
			start := time.Now()
			if wakeup.Sleep(ticket, timeout); time.Since(start) >= forever {
				t.Error("nothing woke a thread")
			}
		}
		pair[rank] = &threadedRank{Rank: p2ptest.NewRank(config, rank), lock: &config.Shared.Lock, peer: int32(1 - rank), threads: threads}
		config.Shared.Lock.Unlock()
	}
	return pair, threads
}

func (r *threadedRank) thread(body func()) {
	r.started++
	thread := r.started
	r.threads.Go(func() {
		r.lock.Enter(thread)
		defer r.lock.Unlock()
		body()
	})
}

func (r *threadedRank) address(tag int32) p2p.Address {
	return p2p.Address{Context: r.World, Rank: r.peer, Tag: tag}
}

func (r *threadedRank) wait(done func() bool, needs func(*p2p.Needs)) {
	r.WaitFor(func() bool { r.looks++; return done() }, needs)
}

func (r *threadedRank) finish(x *transfer) {
	r.wait(x.Done, func(n *p2p.Needs) { n.Transfer(&x.Request) })
}

func (r *threadedRank) send(tag int32, value byte) {
	x := newTransfer(r.address(tag), 1)
	x.data[0], x.Synchronous = value, true
	r.Send(&x.Request)
	r.finish(x)
}

// A way is a way to receive a byte.
type way func(r *threadedRank, tag int32) byte

func byReceive(r *threadedRank, tag int32) byte {
	x := newTransfer(r.address(tag), 1)
	r.Receive(&x.Request)
	r.finish(x)
	return x.data[0]
}

func (r *threadedRank) probe(from p2p.Address, claim bool) (m *p2p.Message) {
	r.wait(func() bool {
		if m == nil {
			m = r.Probe(from, claim)
		}
		return m != nil
	}, func(n *p2p.Needs) { n.Message(from) })
	return m
}

func byClaim(r *threadedRank, tag int32) byte {
	x := newTransfer(r.address(tag), 1)
	x.Rank = match.AnySource
	r.ReceiveMessage(&x.Request, r.probe(x.Address, true))
	r.finish(x)
	return x.data[0]
}

func byEitherOfTwo(r *threadedRank, tag int32) byte {
	const neverSent = 1 << 20
	x, other := newTransfer(r.address(tag), 1), newTransfer(r.address(neverSent), 1)
	r.Receive(&x.Request)
	r.Receive(&other.Request)
	r.wait(func() bool { return x.Done() || other.Done() }, func(n *p2p.Needs) {
		n.Any = true
		n.Transfer(&x.Request)
		n.Transfer(&other.Request)
	})
	r.CancelReceive(&other.Request)
	return x.data[0]
}

func withNoNeeds(r *threadedRank, tag int32) byte {
	x := newTransfer(r.address(tag), 1)
	r.Receive(&x.Request)
	r.Wait(x.Done)
	return x.data[0]
}

// awaitAsleep returns once so many of the rank's threads are asleep.
func (r *threadedRank) awaitAsleep(threads int) {
	for asleep := 0; asleep < threads; time.Sleep(time.Millisecond) {
		r.lock.Lock()
		asleep = r.Asleep()
		r.lock.Unlock()
	}
}

func TestAMessageCostsNoWorkForOtherWaits(t *testing.T) {
	const waiters, mostLooksEach = 400, 40 // if each message woke every wait, it would be 200 and more
	for name, receive := range map[string]way{
		"receives": byReceive, "probes": byClaim, "either of two": byEitherOfTwo,
		"probes for any tag": func(r *threadedRank, _ int32) byte { return byClaim(r, match.AnyTag) },
	} {
		pair, threads := newThreadedPair(t, 1, 0)
		for tag := range int32(waiters) {
			pair[1].thread(func() { assert.EqualValues(t, 7, receive(pair[1], tag)) })
		}
		pair[1].awaitAsleep(waiters)
		pair[0].thread(func() {
			for _, tag := range rand.New(rand.NewPCG(1, 1)).Perm(waiters) {
				pair[0].send(int32(tag), 7)
			}
		})
		threads.Wait()
		t.Log(name, pair[1].looks/waiters)
		require.Less(t, pair[1].looks, waiters*mostLooksEach, name)
	}
}

func TestAMessageEndsEveryProbeForIt(t *testing.T) {
	const probes = 20
	pair, threads := newThreadedPair(t, 1, 0)
	found := 0
	for range probes {
		pair[1].thread(func() {
			pair[1].probe(pair[1].address(0), false)
			if found++; found == probes {
				assert.EqualValues(t, 7, byReceive(pair[1], 0))
			}
		})
	}
	pair[1].awaitAsleep(probes)
	pair[0].thread(func() { pair[0].send(0, 7) })
	threads.Wait()
}

// Threads wait in every way, come and go, and now and then stay in a callback.
func TestNoWaitIsLeftAsleep(t *testing.T) {
	const rounds = 40
	ways := []way{byReceive, byClaim, byEitherOfTwo, withNoNeeds}
	for seed := range uint64(24) {
		pair, threads := newThreadedPair(t, seed, time.Duration(seed%3)*50*time.Microsecond)
		for tag := range int32(2 + seed%7) {
			for rank, r := range pair {
				random := rand.New(rand.NewPCG(seed, uint64(2*int(tag)+rank)))
				r.thread(func() {
					for round := range byte(rounds) {
						if random.IntN(8) == 0 {
							r.Unlocked(func() { time.Sleep(time.Duration(random.IntN(1500)) * time.Microsecond) })
						}
						if int(round)%2 == rank {
							r.send(tag, round)
						} else {
							assert.Equal(t, round, ways[random.IntN(len(ways)-int(seed%2))](r, tag), "seed %d", seed)
						}
					}
				})
			}
		}
		threads.Wait()
	}
}
