package core_test

import (
	"fmt"
	"math/rand/v2"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"dunlin/core"
	"dunlin/core/args"
	"dunlin/core/boot"
	"dunlin/core/connect"
	. "dunlin/core/coretest"
	"dunlin/core/errs"
	"dunlin/core/group"
	"dunlin/core/object"
	"dunlin/core/request"
	"dunlin/core/std"
	"dunlin/fabric/sim"
	"dunlin/fabric/sys/futex"
	"dunlin/fabric/sys/mem"
)

const testPace = 500 * time.Microsecond

// A reportingHost hands over what its rank prints. A rank that exits just stops.
type reportingHost struct {
	Host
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
	h.actor.Engine.StopProgressThread()
	h.actor.Unlock()
	select {}
}

func (reportingHost) Sleep(wakeup *futex.Event, ticket uint32, timeout time.Duration) {
	wakeup.Sleep(ticket, min(timeout, 4*testPace))
}

// An actor is a rank of a random program.
type actor struct {
	*core.Process
	rank, size int
	win        *object.Win
	later      []*request.Request
	sink       []int32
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
			connection := &connect.Connection{Job: job, Fabric: ends[rank], MemoryDomain: rank, Crowded: true, Yield: runtime.Gosched}
			a := &actor{rank: rank, size: size, sink: make([]int32, len(source))}
			a.Process = core.New(reportingHost{Host{Env: env, Connection: connection}, reports, a, tolerant})
			a.Diagnosis.DeadlockPace = testPace
			a.Lock()
			defer a.Unlock()
			Must(0, a.Init())
			cells := make([]int32, size)
			a.win = Must(a.OneSided.WinCreate(mem.Addr(cells), int64(4*size), 4, nil, a.Objects.World))
			for _, s := range scenes {
				s(a)
			}
			Must(a.Requests.Waitall(a.later))
			Must(0, a.OneSided.WinFree(a.win))
			Must(0, a.Finalize())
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
var source = make([]int32, 20000)

func (a *actor) room() *args.Data { return Ints(a.sink) }

func (a *actor) groupOf(rank int) *object.Group {
	return &object.Group{Group: group.New([]group.Process{group.Process(rank)})}
}

func (a *actor) put(target int) {
	Must(0, a.OneSided.Put(Ints(source[:1]), target, int64(a.rank), 1, a.Objects.Datatypes.Get(std.INT), a.win))
}

// await receives from a rank in one of several ways, none of which can end without that rank's message.
func (a *actor) await(way, from, tag int) {
	receive := func(from int) *request.Request {
		return Must(a.PointToPoint.Recv(a.room(), from, tag, a.Objects.World))
	}
	switch way % 5 {
	case 0:
		Must(a.Requests.Perform(receive(from)))
	case 1:
		Must(a.Requests.Perform(receive(std.ANY_SOURCE)))
	case 2:
		Must(a.PointToPoint.Probe(from, tag, a.Objects.World))
		Must(a.Requests.Perform(receive(from)))
	case 3:
		Must(a.Requests.Waitall([]*request.Request{nil, Must(a.Requests.Begin(receive(from)))}))
	case 4:
		never := Must(a.Requests.Begin(Must(a.PointToPoint.Recv(a.room(), a.rank, tag, a.Objects.World))))
		_, _, err := a.Requests.Waitany([]*request.Request{never, Must(a.Requests.Begin(receive(from)))})
		Must(0, errs.First(err, a.Requests.Cancel(never), a.Requests.RequestFree(never)))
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
		return func(a *actor) { Sum(a.Process, a.Objects.World, 1) }
	case 3: // it goes on behind later waits
		return func(a *actor) {
			a.later = append(a.later, Must(a.Requests.Begin(Must(a.Collectives.Barrier(a.Objects.World)))))
		}
	case 4: // one rank waits for a collective that needs the progress of another, which waits for it
		return func(a *actor) {
			barrier := Must(a.Requests.Begin(Must(a.Collectives.Barrier(a.Objects.World))))
			each(func(a *actor) {
				Must(a.Requests.Waitall([]*request.Request{barrier}))
				barrier = nil
				Must(a.Requests.Perform(Must(a.PointToPoint.Send(Ints(source[:1]), pair[1], tag, a.Objects.World))))
			}, func(a *actor) { a.await(way, pair[0], tag) })(a)
			a.later = append(a.later, barrier)
		}
	case 5:
		locked := func(a *actor) {
			Must(0, a.OneSided.WinLock(std.LOCK_EXCLUSIVE, way%size, 0, a.win))
			a.put(way % size)
			Must(0, a.OneSided.WinFlush(way%size, a.win))
			dawdle(a)
			Must(0, a.OneSided.WinUnlock(way%size, a.win))
		}
		return each(locked, locked)
	case 6:
		return each(func(a *actor) {
			Must(0, errs.First(a.OneSided.WinPost(a.groupOf(pair[1]), 0, a.win), a.OneSided.WinWait(a.win)))
		}, func(a *actor) {
			Must(0, errs.First(a.OneSided.WinStart(a.groupOf(pair[0]), 0, a.win), a.OneSided.WinComplete(a.win)))
		})
	}
	data := Ints(source[:[]int{0, 100, len(source)}[way%3]])
	return each(func(a *actor) {
		Must(a.Requests.Perform(Must([]func(*args.Data, int, int, *object.Comm) (*request.Request, error){a.PointToPoint.Send, a.PointToPoint.Ssend}[way%2](data, pair[1], tag, a.Objects.World))))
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
			Must(a.Requests.Perform(Must(a.PointToPoint.Ssend(Ints(source[:1]), next, tag, a.Objects.World))))
		case 6:
			Must(a.Requests.Perform(Must(a.PointToPoint.Send(Ints(source), next, tag, a.Objects.World))))
			a.await(0, next, tag+size) // in case that has been buffered
		case 7:
			Must(0, errs.First(a.OneSided.WinStart(a.groupOf(next), 0, a.win), a.OneSided.WinComplete(a.win)))
			a.await(0, next, tag) // in case a later scene has posted
		case 8:
			Must(0, errs.First(a.OneSided.WinPost(a.groupOf(next), 0, a.win), a.OneSided.WinWait(a.win)))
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
