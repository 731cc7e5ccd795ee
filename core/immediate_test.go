package core

import (
	"dunlin/core/connect"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"

	"dunlin/core/boot"
	"dunlin/core/errs"
	"dunlin/core/p2p/p2ptest"
	"dunlin/core/std"
)

// alone runs a job of one rank, which talks to itself through a ring.
func alone(t *testing.T, body func(p *Process)) {
	c := &connect.Connection{Job: boot.InProcess(1)[0], Fabric: p2ptest.Rings(1)[0], Offer: func() {}}
	p := New(testHost{env: neverSleep, connection: c})
	p.Lock()
	defer p.Unlock()
	assert.NoError(t, p.Init())
	body(p)
	assert.NoError(t, p.Finalize())
}

func TestShortMessagesAllocateNothing(t *testing.T) {
	alone(t, func(p *Process) {
		sent, got := []int32{0, 0}, []int32{0, 0}
		out, in, requests := ints(sent), ints(got), make([]*Request, 2)
		for name, exchange := range map[string]func(){
			"Sendrecv": func() { must(p.PerformSendrecv(&out, 0, 1, &in, std.ANY_SOURCE, std.ANY_TAG, p.world)) },
			"Waitall": func() {
				requests[0], requests[1] = must(p.BeginRecv(&in, 0, 1, p.world)), must(p.BeginSend(&out, 0, 1, p.world))
				must(p.Waitall(requests))
			},
			"Mprobe": func() {
				must(p.PerformSend(&out, 0, 1, p.world))
				m, _, _ := p.Mprobe(0, 1, p.world)
				must(p.PerformMrecv(&in, m))
			},
		} {
			assert.Zero(t, testing.AllocsPerRun(1000, func() { sent[1]++; exchange() }), name)
			assert.Equal(t, sent, got, name)
			assert.Zero(t, p.programRequests(), name)
		}
	})
}

func TestAReceiveWithoutARequestKeepsItsTurn(t *testing.T) {
	alone(t, func(p *Process) {
		values := []int32{1, 2, 3, 0, 0, 0}
		at := func(i int) *Data { return new(ints(values[i : i+1])) }
		earlier := must(p.BeginRecv(at(3), std.ANY_SOURCE, 7, p.world))
		for i, tag := range []int{7, 8, 7} {
			must(p.PerformSend(at(i), 0, tag, p.world))
		}
		must(p.PerformRecv(at(4), 0, 7, p.world))
		assert.EqualValues(t, 8, must(p.PerformRecv(at(5), 0, std.ANY_TAG, p.world)).Tag)
		must(p.Waitall([]*Request{earlier}))
		assert.Equal(t, []int32{1, 3, 2}, values[3:])

		_, err := p.PerformSendrecv(new(ints(values[:2])), 0, 0, at(5), 0, 0, p.world)
		assert.Equal(t, std.ERR_TRUNCATE, errs.Class(err))
	})
}

// Each message goes to the earliest receive that fits it, whichever call happens to take it from the ring.
func TestEveryMixOfCallsMatchesInOrder(t *testing.T) {
	alone(t, func(p *Process) {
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
					must(p.PerformSend(new(ints([]int32{int32(sent)})), 0, tags[sent], p.world))
				}
			}
			requests, wantTags := make([]*Request, n), make([]int, n)
			for i := range n {
				source, tag := []int{0, 0, std.ANY_SOURCE}[random.IntN(3)], tags[left[random.IntN(len(left))]]
				at := slices.IndexFunc(left, func(m int32) bool { return tags[m] == tag })
				if random.IntN(4) == 0 {
					tag, at = std.ANY_TAG, 0
				}
				want, wantTags[i] = append(want, left[at]), tags[left[at]]
				left = slices.Delete(left, at, at+1)
				if data := ints(got[i : i+1]); random.IntN(20) == 0 {
					sendUpTo(int(want[i]) + 1)
					assert.EqualValues(t, wantTags[i], must(p.PerformRecv(&data, source, tag, p.world)).Tag)
					wantTags[i] = std.ANY_TAG // of a null request
				} else {
					requests[i] = must(p.BeginRecv(&data, source, tag, p.world))
				}
			}
			sendUpTo(n)
			for i, status := range must(p.Waitall(requests)) {
				assert.EqualValues(t, wantTags[i], status.Tag)
			}
			assert.Equal(t, want, got)
			assert.Zero(t, p.programRequests())
		}
	})
}

func TestWaitallEndsARepeatedReceiveOnceAndReportsALaterTruncation(t *testing.T) {
	alone(t, func(p *Process) {
		sent, got := []int32{1, 2}, []int32{0, 0}
		first, second := must(p.BeginRecv(new(ints(got[:1])), 0, 0, p.world)), must(p.BeginRecv(new(ints(got[1:])), 0, 0, p.world))
		must(p.PerformSend(new(ints(sent[1:])), 0, 0, p.world))
		requests := []*Request{first, must(p.BeginSend(new(ints(sent)), 0, 0, p.world)), first, second}
		statuses, err := p.Waitall(requests)
		assert.Equal(t, std.ERR_IN_STATUS, errs.Class(err))
		for i, class := range []int{std.SUCCESS, std.SUCCESS, std.SUCCESS, std.ERR_TRUNCATE} {
			assert.True(t, statuses[i].HasError && statuses[i].Error == class && requests[i] == nil, i)
		}
		assert.Equal(t, []int32{2, 1}, got)
		assert.Zero(t, p.programRequests())
	})
}

func TestCommonRequestsOutliveEveryEnd(t *testing.T) {
	alone(t, func(p *Process) {
		data := ints([]int32{0})
		for range 2 {
			send, receive := must(p.BeginSend(&data, std.PROC_NULL, 0, p.world)), must(p.BeginRecv(&data, std.PROC_NULL, 0, p.world))
			assert.NoError(t, firstError(p.Cancel(send), p.Cancel(receive), p.RequestFree(send)))
			statuses := must(p.Waitall([]*Request{receive, send, receive}))
			assert.Equal(t, Status{Source: std.PROC_NULL, Tag: std.ANY_TAG}, statuses[2])
			assert.True(t, send.Live() && receive.Live() && !statuses[1].Cancelled)
		}
	})
}
