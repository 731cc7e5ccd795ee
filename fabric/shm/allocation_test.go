package shm_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"dunlin/core/coll"
	"dunlin/core/datatype"
	"dunlin/core/op"
	"dunlin/core/p2p"
	"dunlin/core/p2p/p2ptest"
	"dunlin/core/sched"
	"dunlin/core/std"
	"dunlin/fabric/sys/mem"
)

// A job is ranks that take turns on the test's goroutine.
type job []p2ptest.Rank

func newJob(t *testing.T, size int) (j job) {
	for rank, f := range open(t, size) {
		t.Cleanup(func() { require.NoError(t, f.Close()) })
		j = append(j, p2ptest.NewRank(p2ptest.Config(f, size, 1<<20), rank))
	}
	return j
}

func (j job) progress() {
	for _, r := range j {
		r.Progress()
	}
}

// requireNoAllocation counts over many repeats, since AllocsPerRun rounds its average down.
// Its first run is not counted, and must be long enough for credit to have gone round.
func requireNoAllocation(t *testing.T, operation func()) {
	t.Helper()
	require.Zero(t, testing.AllocsPerRun(2, func() {
		for range 600 {
			operation()
		}
	}))
}

func TestMessagesAllocateNothing(t *testing.T) {
	j := newJob(t, 2)
	for _, size := range []int{0, 8, 20_000, 300_000} {
		for _, synchronous := range []bool{false, true} {
			out, in := make([]byte, size+1), make([]byte, size+1)
			send := &p2p.Request{Address: p2p.Address{Context: j[0].World, Rank: 1}, Buffer: datatype.Bytes(out[:size]), Synchronous: synchronous}
			receive := &p2p.Request{Address: p2p.Address{Context: j[1].World}, Buffer: datatype.Bytes(in[:size])}
			unexpected := false
			requireNoAllocation(t, func() {
				j[0].Send(send)
				if unexpected = !unexpected; unexpected {
					j.progress()
				}
				for j[1].Receive(receive); !send.Done() || !receive.Done(); {
					j.progress()
				}
			})
			require.Equal(t, out, in)
			require.EqualValues(t, size, receive.Status.Bytes)
		}
	}
}

func TestAllreduceAllocatesNothing(t *testing.T) {
	for _, size := range []int{2, 3, 9} {
		j, schedules := newJob(t, size), make([]sched.Schedule, size)
		for _, count := range []int{1, 5000} {
			operands, results := make([]int64, count), make([]int64, count*size)
			operands[count-1] = 7
			send := datatype.Buffer{Addr: mem.Addr(operands), Count: int64(count), Type: datatype.Predefined(std.INT64_T)}
			requireNoAllocation(t, func() {
				for rank, r := range j {
					s, recv := &schedules[rank], send
					recv.Addr = mem.Addr(results[rank*count:])
					s.Reset(r.Engine, r.World, 0)
					coll.Allreduce(s.Local(), send, recv, op.Predefined(std.SUM))
					s.Start()
				}
				for rank := range j {
					for !schedules[rank].Done() {
						j.progress()
					}
				}
			})
			require.Equal(t, operands[count-1]*int64(size), results[len(results)-1])
		}
	}
}
