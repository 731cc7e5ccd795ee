package core

import (
	"fmt"
	"math/rand/v2"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"dunlin/core/connect"

	"github.com/stretchr/testify/require"

	"dunlin/core/boot"
	"dunlin/core/group"
	"dunlin/core/std"
	"dunlin/fabric/sim"
	"dunlin/fabric/sys/futex"
	"dunlin/fabric/sys/mem"
)

const testPace = 500 * time.Microsecond

// A reportingHost hands over what its rank prints. A rank that exits just stops.
type reportingHost struct {
	testHost
	reports  chan<- string
	actor    *actor
	tolerant bool // of a warning about buffering
}

func (h reportingHost) Print(text string) {
	if !h.tolerant || !strings.Contains(text, "relies on buffering") {
		h.reports <- text
	}
}

func (h reportingHost) Exit(int) {
	h.actor.engine.StopProgressThread()
	h.actor.Unlock()
	select {}
}

func (reportingHost) Sleep(wakeup *futex.Event, ticket uint32, timeout time.Duration) {
	wakeup.Sleep(ticket, min(timeout, 4*testPace))
}

// An actor is a rank of a random program.
type actor struct {
	*Process
	rank, size int
	win        *Win
	later      []*Request
}

// A scene is one step of a program, which every rank runs in the same order.
type scene func(a *actor)

// play returns the first report, or "" if every rank finished.
func play(t *testing.T, size int, seed uint64, scenes []scene, tolerant bool) string {
	env := map[string]string{"DUNLIN_SPIN_US": "20", "DUNLIN_UNEXPECTED_MIB": fmt.Sprint(seed % 2)}
	ends, reports := sim.New(size, seed), make(chan string, size+1)
	var ranks sync.WaitGroup
	for rank, job := range boot.InProcess(size) {
		ranks.Go(func() {
			connection := &connect.Connection{Job: job, Fabric: ends[rank], Island: rank, Crowded: true, Offer: runtime.Gosched}
			a := &actor{rank: rank, size: size}
			a.Process = New(reportingHost{testHost{env: env, connection: connection}, reports, a, tolerant})
			a.deadlockPace = testPace
			a.Lock()
			defer a.Unlock()
			must(0, a.Init())
			cells := make([]int32, size)
			a.win = must(a.WinCreate(mem.Addr(cells), int64(4*size), 4, nil, a.world))
			for _, s := range scenes {
				s(a)
			}
			must(a.Waitall(a.later))
			must(0, a.WinFree(a.win))
			must(0, a.Finalize())
			runtime.KeepAlive(cells)
		})
	}
	go func() {
		ranks.Wait()
		reports <- ""
	}()
	select {
	case report := <-reports:
		return report
	case <-time.After(time.Minute):
		t.Fatalf("seed %d: the job neither ended nor was reported", seed)
		return ""
	}
}

// Nothing reads what is received here.
var source, sink = make([]int32, 20000), make([]int32, 20000*64)

func (a *actor) room() Data { return ints(sink[a.rank*len(source):][:len(source)]) }

func (a *actor) groupOf(rank int) *Group {
	return &Group{Group: group.New([]group.Process{group.Process(rank)})}
}

func (a *actor) put(target int) {
	must(0, a.Put(new(ints(source[:1])), target, int64(a.rank), 1, a.Datatypes.Get(std.INT), a.win))
}

// await receives from a rank in one of several ways, none of which can end without that rank's message.
func (a *actor) await(way, from, tag int) {
	receive := func(from int) *Request { return must(a.Recv(a.room(), from, tag, a.world)) }
	switch way % 5 {
	case 0:
		must(a.Perform(receive(from)))
	case 1:
		must(a.Perform(receive(std.ANY_SOURCE)))
	case 2:
		must(a.Probe(from, tag, a.world))
		must(a.Perform(receive(from)))
	case 3:
		must(a.Waitall([]*Request{nil, must(a.Begin(receive(from)))}))
	case 4:
		never := must(a.Begin(must(a.Recv(a.room(), a.rank, tag, a.world))))
		_, _, err := a.Waitany([]*Request{never, must(a.Begin(receive(from)))})
		must(0, firstError(err, a.Cancel(never), a.RequestFree(never)))
	}
}

func correctScene(random *rand.Rand, size, tag int) scene {
	pair, way := random.Perm(size)[:2], random.IntN(1000)
	each := func(first, second scene) scene {
		return func(a *actor) {
			if i := slices.Index(pair, a.rank); i >= 0 {
				[]scene{first, second}[i](a)
			}
		}
	}
	dawdle := func(a *actor) { a.Unlocked(func() { time.Sleep(time.Duration(way%12) * testPace) }) }
	switch random.IntN(10) {
	case 0, 1:
		return each(dawdle, func(*actor) {})
	case 2:
		return func(a *actor) { a.sum(a.world, 1) }
	case 3: // it goes on behind later waits
		return func(a *actor) { a.later = append(a.later, must(a.Begin(must(a.Barrier(a.world))))) }
	case 4: // one rank waits for a collective that needs the progress of another, which waits for it
		return func(a *actor) {
			barrier := must(a.Begin(must(a.Barrier(a.world))))
			each(func(a *actor) {
				must(a.Waitall([]*Request{barrier}))
				barrier = nil
				must(a.Perform(must(a.Send(ints(source[:1]), pair[1], tag, a.world))))
			}, func(a *actor) { a.await(way, pair[0], tag) })(a)
			a.later = append(a.later, barrier)
		}
	case 5:
		locked := func(a *actor) {
			must(0, a.WinLock(std.LOCK_EXCLUSIVE, way%size, 0, a.win))
			a.put(way % size)
			must(0, a.WinFlush(way%size, a.win))
			dawdle(a)
			must(0, a.WinUnlock(way%size, a.win))
		}
		return each(locked, locked)
	case 6:
		return each(func(a *actor) {
			must(0, firstError(a.WinPost(a.groupOf(pair[1]), 0, a.win), a.WinWait(a.win)))
		}, func(a *actor) {
			must(0, firstError(a.WinStart(a.groupOf(pair[0]), 0, a.win), a.WinComplete(a.win)))
		})
	}
	data := ints(source[:[]int{0, 100, len(source)}[way%3]])
	return each(func(a *actor) {
		must(a.Perform(must([]func(Data, int, int, *Comm) (*Request, error){a.Send, a.Ssend}[way%2](data, pair[1], tag, a.world))))
	}, func(a *actor) { a.await(way, pair[0], tag) })
}

func correctScenes(random *rand.Rand, size, firstTag int) (scenes []scene) {
	for tag := range random.IntN(25) {
		scenes = append(scenes, correctScene(random, size, firstTag+tag))
	}
	return scenes
}

// deadlockedScene makes some ranks wait for each other in a ring.
func deadlockedScene(random *rand.Rand, size int) scene {
	ring, ways := random.Perm(size)[:1+random.IntN(size)], random.Perm(9)
	return func(a *actor) {
		i := slices.Index(ring, a.rank)
		if i < 0 {
			return
		}
		next, tag := ring[(i+1)%len(ring)], 1000+i
		switch way := ways[i%len(ways)]; way {
		case 5:
			must(a.Perform(must(a.Ssend(ints(source[:1]), next, tag, a.world))))
		case 6:
			must(a.Perform(must(a.Send(ints(source), next, tag, a.world))))
			a.await(0, next, tag+size) // in case that has been buffered
		case 7:
			must(0, firstError(a.WinStart(a.groupOf(next), 0, a.win), a.WinComplete(a.win)))
			a.await(0, next, tag) // in case a later scene has posted
		case 8:
			must(0, firstError(a.WinPost(a.groupOf(next), 0, a.win), a.WinWait(a.win)))
			a.await(0, next, tag)
		default:
			a.await(way, next, tag)
		}
	}
}

func TestRandomCorrectProgramsAreNeverAccused(t *testing.T) {
	for seed := range uint64(120) {
		random := rand.New(rand.NewPCG(seed, 1))
		size := 2 + random.IntN(7)
		require.Empty(t, play(t, size, seed, correctScenes(random, size, 0), false), "seed %d", seed)
	}
}

func TestRandomDeadlocksAreAllFound(t *testing.T) {
	for seed := range uint64(120) {
		random := rand.New(rand.NewPCG(seed, 2))
		size := 2 + random.IntN(7)
		scenes := slices.Concat(correctScenes(random, size, 0), []scene{deadlockedScene(random, size)}, correctScenes(random, size, 100))
		require.Contains(t, play(t, size, seed, scenes, true), "dunlin: deadlock: ", "seed %d", seed)
	}
}
