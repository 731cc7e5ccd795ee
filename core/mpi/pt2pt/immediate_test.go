package pt2pt_test

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"

	"dunlin/core"
	"dunlin/core/args"
	"dunlin/core/boot"
	"dunlin/core/connect"
	. "dunlin/core/coretest"
	"dunlin/core/errs"
	"dunlin/core/p2p/p2ptest"
	"dunlin/core/request"
	"dunlin/core/std"
)

// alone runs a job of one rank, which talks to itself through a ring.
func alone(t *testing.T, body func(p *core.Process)) {
	c := &connect.Connection{Job: boot.InProcess(1)[0], Fabric: p2ptest.Rings(1)[0], Yield: func() {}}
	p := core.New(Host{Env: NeverSleep, Connection: c})
	p.Lock()
	defer p.Unlock()
	assert.NoError(t, p.Init())
	body(p)
	assert.NoError(t, p.Finalize())
}

func TestShortMessagesAllocateNothing(t *testing.T) {
	alone(t, func(p *core.Process) {
		sent, got := []int32{0, 0}, []int32{0, 0}
		out, in, requests := Ints(sent), Ints(got), make([]*request.Request, 2)
		for name, exchange := range map[string]func(){
			"Sendrecv": func() {
				Must(p.PointToPoint.PerformSendrecv(out, 0, 1, in, std.ANY_SOURCE, std.ANY_TAG, p.Objects.World))
			},
			"Waitall": func() {
				requests[0], requests[1] = Must(p.PointToPoint.BeginRecv(in, 0, 1, p.Objects.World)), Must(p.PointToPoint.BeginSend(out, 0, 1, p.Objects.World))
				Must(p.Requests.Waitall(requests))
			},
			"Mprobe": func() {
				Must(p.PointToPoint.PerformSend(out, 0, 1, p.Objects.World))
				m, _, _ := p.PointToPoint.Mprobe(0, 1, p.Objects.World)
				Must(p.PointToPoint.PerformMrecv(in, m))
			},
		} {
			assert.Zero(t, testing.AllocsPerRun(1000, func() { sent[1]++; exchange() }), name)
			assert.Equal(t, sent, got, name)
			assert.Zero(t, p.Requests.Outstanding(), name)
		}
	})
}

func TestAReceiveWithoutARequestKeepsItsTurn(t *testing.T) {
	alone(t, func(p *core.Process) {
		values := []int32{1, 2, 3, 0, 0, 0}
		at := func(i int) *args.Data { return Ints(values[i : i+1]) }
		earlier := Must(p.PointToPoint.BeginRecv(at(3), std.ANY_SOURCE, 7, p.Objects.World))
		for i, tag := range []int{7, 8, 7} {
			Must(p.PointToPoint.PerformSend(at(i), 0, tag, p.Objects.World))
		}
		Must(p.PointToPoint.PerformRecv(at(4), 0, 7, p.Objects.World))
		assert.EqualValues(t, 8, Must(p.PointToPoint.PerformRecv(at(5), 0, std.ANY_TAG, p.Objects.World)).Tag)
		Must(p.Requests.Waitall([]*request.Request{earlier}))
		assert.Equal(t, []int32{1, 3, 2}, values[3:])

		_, err := p.PointToPoint.PerformSendrecv(Ints(values[:2]), 0, 0, at(5), 0, 0, p.Objects.World)
		assert.Equal(t, std.ERR_TRUNCATE, errs.Class(err))
	})
}

// Each message goes to the earliest receive that fits it, whichever call happens to take it from the ring.
func TestEveryMixOfCallsMatchesInOrder(t *testing.T) {
	alone(t, func(p *core.Process) {
		random := rand.New(rand.NewPCG(1, 2))
		for range 300 {
			n := 1 + random.IntN(100)
			tags, got := make([]int, n), make([]int32, n)
			for i := range tags {
				tags[i] = random.IntN(3)
			}
			var left, want []int32
			for i := range n {
				left = append(left, int32(i))
			}
			sent := 0
			sendUpTo := func(end int) {
				for ; sent < end; sent++ {
					Must(p.PointToPoint.PerformSend(Ints([]int32{int32(sent)}), 0, tags[sent], p.Objects.World))
				}
			}
			requests, wantTags := make([]*request.Request, n), make([]int, n)
			for i := range n {
				source, tag := []int{0, 0, std.ANY_SOURCE}[random.IntN(3)], tags[left[random.IntN(len(left))]]
				at := slices.IndexFunc(left, func(m int32) bool { return tags[m] == tag })
				if random.IntN(4) == 0 {
					tag, at = std.ANY_TAG, 0
				}
				want, wantTags[i] = append(want, left[at]), tags[left[at]]
				left = slices.Delete(left, at, at+1)
				if data := Ints(got[i : i+1]); random.IntN(20) == 0 {
					sendUpTo(int(want[i]) + 1)
					assert.EqualValues(t, wantTags[i], Must(p.PointToPoint.PerformRecv(data, source, tag, p.Objects.World)).Tag)
					wantTags[i] = std.ANY_TAG // of a null request
				} else {
					requests[i] = Must(p.PointToPoint.BeginRecv(data, source, tag, p.Objects.World))
				}
			}
			sendUpTo(n)
			for i, status := range Must(p.Requests.Waitall(requests)) {
				assert.EqualValues(t, wantTags[i], status.Tag)
			}
			assert.Equal(t, want, got)
			assert.Zero(t, p.Requests.Outstanding())
		}
	})
}

func TestWaitallEndsARepeatedReceiveOnceAndReportsALaterTruncation(t *testing.T) {
	alone(t, func(p *core.Process) {
		sent, got := []int32{1, 2}, []int32{0, 0}
		first, second := Must(p.PointToPoint.BeginRecv(Ints(got[:1]), 0, 0, p.Objects.World)), Must(p.PointToPoint.BeginRecv(Ints(got[1:]), 0, 0, p.Objects.World))
		Must(p.PointToPoint.PerformSend(Ints(sent[1:]), 0, 0, p.Objects.World))
		requests := []*request.Request{first, Must(p.PointToPoint.BeginSend(Ints(sent), 0, 0, p.Objects.World)), first, second}
		statuses, err := p.Requests.Waitall(requests)
		assert.Equal(t, std.ERR_IN_STATUS, errs.Class(err))
		for i, class := range []int{std.SUCCESS, std.SUCCESS, std.SUCCESS, std.ERR_TRUNCATE} {
			assert.True(t, statuses[i].HasError && statuses[i].Error == class && requests[i] == nil, i)
		}
		assert.Equal(t, []int32{2, 1}, got)
		assert.Zero(t, p.Requests.Outstanding())
	})
}

func TestSharedRequestsOutliveEveryEnd(t *testing.T) {
	alone(t, func(p *core.Process) {
		data := Ints([]int32{0})
		for range 2 {
			send, receive := Must(p.PointToPoint.BeginSend(data, std.PROC_NULL, 0, p.Objects.World)), Must(p.PointToPoint.BeginRecv(data, std.PROC_NULL, 0, p.Objects.World))
			assert.NoError(t, errs.First(p.Requests.Cancel(send), p.Requests.Cancel(receive), p.Requests.RequestFree(send)))
			statuses := Must(p.Requests.Waitall([]*request.Request{receive, send, receive}))
			assert.Equal(t, request.Status{Source: std.PROC_NULL, Tag: std.ANY_TAG}, statuses[2])
			assert.True(t, send.HasHandle() && receive.HasHandle() && !statuses[1].Cancelled)
		}
	})
}
