package request_test

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"

	"dunlin/core"
	. "dunlin/core/coretest"
	"dunlin/core/request"
	"dunlin/fabric/sim"
)

// manyReceives has rank 1 send in the given order of tags, and rank 0 finish its receives as it likes.
// It returns how often rank 0 looked at each request.
func manyReceives(t *testing.T, tags []int, finish func(p *core.Process, requests []*request.Request)) float64 {
	c := StartCluster(t, []int{0, 0}, sim.Calm(2))
	values, requests := make([]int32, len(tags)), make([]*request.Request, len(tags))
	c.Step(func(p *core.Process) {
		if p.Objects.World.Rank == 0 {
			for tag := range tags {
				requests[tag] = Must(p.Requests.Begin(Must(p.PointToPoint.Recv(Ints(values[tag:][:1]), 1, tag, p.Objects.World))))
			}
		}
	})
	c.Step(func(p *core.Process) {
		if p.Objects.World.Rank == 0 {
			finish(p, requests)
			return
		}
		one := []int32{1}
		for _, tag := range tags {
			Must(p.Requests.Perform(Must(p.PointToPoint.Send(Ints(one), 0, tag, p.Objects.World))))
		}
	})
	assert.NotContains(t, values, int32(0))
	return float64(*c.Ranks[0].Requests.Looks()) / float64(len(tags))
}

func TestWaitallLooksAtEachRequestOnce(t *testing.T) {
	tags := rand.New(rand.NewPCG(1, 1)).Perm(100_000)
	assert.Equal(t, 1.0, manyReceives(t, tags, func(p *core.Process, requests []*request.Request) { Must(p.Requests.Waitall(requests)) }))
}

// selfReceives posts n receives, with tags from 0, and returns them with a way to send for one.
func selfReceives(p *core.Process, n int) (requests []*request.Request, send func(tag int)) {
	for tag := range n {
		requests = append(requests, Must(p.Requests.Begin(Must(p.PointToPoint.Recv(Ints(nil), 0, tag, p.Objects.Self)))))
	}
	return requests, func(tag int) {
		Must(0, p.Requests.RequestFree(Must(p.Requests.Begin(Must(p.PointToPoint.Send(Ints(nil), 0, tag, p.Objects.Self))))))
	}
}

func TestOneCallTakesAllThatHasArrived(t *testing.T) {
	const n = 100_000
	StartCluster(t, []int{0}, sim.Calm(1)).Step(func(p *core.Process) {
		for _, finished := range []func([]*request.Request) bool{
			func(requests []*request.Request) bool {
				count, _, _, _ := p.Requests.Waitsome(requests)
				return count == n
			},
			func(requests []*request.Request) bool {
				count, _, _, _ := p.Requests.Testsome(requests)
				return count == n
			},
			func(requests []*request.Request) bool { all, _, _ := p.Requests.Testall(requests); return all },
		} {
			requests, send := selfReceives(p, n)
			for tag := range slices.Backward(requests) {
				send(tag)
			}
			*p.Requests.Looks() = 0
			assert.True(t, finished(requests))
			assert.LessOrEqual(t, *p.Requests.Looks(), n)
		}
	})
}

func TestWaitingLooksAgainOnlyWhenOneOfItsRequestsEnds(t *testing.T) {
	const n = 1000
	StartCluster(t, []int{0}, sim.Calm(1)).Step(func(p *core.Process) {
		requests, send := selfReceives(p, 2*n)
		anyFinished := p.Requests.AnyFinished(requests[:n])
		for tag := n; tag < 2*n; tag++ {
			assert.False(t, anyFinished())
			send(tag)
			p.Engine.Wait(requests[tag].IsDone)
		}
		assert.Equal(t, n, *p.Requests.Looks())
		for tag := range slices.Backward(requests[:n]) {
			send(tag)
			p.Engine.Wait(requests[tag].IsDone)
			assert.True(t, anyFinished())
		}
		Must(p.Requests.Waitall(requests))
	})
}

func TestALoopOfWaitanyPassesOverFewRequests(t *testing.T) {
	const n, batches = 100_000, 10
	StartCluster(t, []int{0}, sim.Calm(1)).Step(func(p *core.Process) {
		requests, send := selfReceives(p, n)
		var chooser request.Chooser
		looks := 0
		at := func(i int) (*request.Request, bool) { looks++; return requests[i], true }
		for batch := range slices.Chunk(rand.New(rand.NewPCG(1, 1)).Perm(n), n/batches) {
			for _, tag := range batch {
				send(tag)
			}
			p.Engine.Wait(requests[batch[len(batch)-1]].IsDone)
			for range batch {
				i, finished := chooser.Choose(n, at)
				if index, _, err := p.Requests.Waitany(requests[i : i+1]); finished == nil || index != 0 || err != nil {
					t.Errorf("request %d has not ended well: %v", i, err)
				}
			}
		}
		assert.LessOrEqual(t, looks, batches*n)
	})
}
