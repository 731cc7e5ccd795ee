package core_test

import (
	"fmt"
	"math/rand/v2"
	"runtime"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dunlin/core"
	"dunlin/core/args"
	. "dunlin/core/coretest"
	"dunlin/core/object"
	"dunlin/core/request"
	"dunlin/core/std"
)

func TestCommunicatorsOnEverySize(t *testing.T) {
	for size := 1; size <= 17; size++ {
		t.Run(fmt.Sprint(size), func(t *testing.T) {
			RunJob(t, size, uint64(size), func(p *core.Process, world *object.Comm) {
				rank := int(world.Rank)
				// Ranks that have made different numbers of communicators pick different context ids.
				for range rank {
					Must(p.Comms.CommDup(p.Objects.Self))
				}
				parity := Must(p.Comms.CommSplit(Must(p.Comms.CommDup(world)), rank%2, -rank))
				ours, theirs := (size+1-rank%2)/2, (size+rank%2)/2
				assert.EqualValues(t, ours-1-rank/2, parity.Rank)
				assert.EqualValues(t, ours, Sum(p, parity, 1))

				again := Must(p.Comms.CommCreateGroup(world, Must(p.Comms.CommGroup(parity)), 5))
				assert.Equal(t, std.CONGRUENT, again.Compare(parity.Comm))
				assert.EqualValues(t, ours, Sum(p, again, 1))
				if theirs == 0 {
					return
				}
				inter := Must(p.Comms.IntercommCreate(parity, ours-1, world.Handle(), 1-rank%2, 9))
				assert.EqualValues(t, theirs, Sum(p, Must(p.Comms.CommDup(inter)), 1))
				merged := Must(p.Comms.IntercommMerge(inter, rank%2 == 0))
				assert.EqualValues(t, int(parity.Rank)+theirs*(1-rank%2), merged.Rank)
				assert.EqualValues(t, size*(size-1)/2, Sum(p, merged, int32(rank)))
			})
		})
	}
}

// Every rank derives the same list of messages from the seed, and plays its part in it.
func TestRandomTrafficArrivesInOrder(t *testing.T) {
	const size, messages = 24, 1500
	for seed := range uint64(4) {
		RunJob(t, size, seed, func(p *core.Process, world *object.Comm) {
			random := rand.New(rand.NewPCG(seed, 1))
			var requests []*request.Request
			var got, want [][]int32
			for serial := range int32(messages) {
				from, to, tag := random.IntN(size), random.IntN(size), random.IntN(2)
				payload := slices.Repeat([]int32{serial}, random.IntN(1<<random.IntN(16)))
				send := []func(*args.Data, int, int, *object.Comm) (*request.Request, error){p.PointToPoint.Send, p.PointToPoint.Ssend}[random.IntN(2)]
				if from == int(world.Rank) {
					requests = append(requests, Must(p.Requests.Begin(Must(send(Ints(payload), to, tag, world)))))
					defer runtime.KeepAlive(payload)
				}
				if to == int(world.Rank) {
					got, want = append(got, make([]int32, len(payload))), append(want, payload)
					requests = append(requests, Must(p.Requests.Begin(Must(p.PointToPoint.Recv(Ints(got[len(got)-1]), from, tag, world)))))
				}
			}
			Must(p.Requests.Waitall(requests))
			assert.Equal(t, want, got)
		})
	}
}

func TestFreedCommunicatorFinishesItsOperations(t *testing.T) {
	RunJob(t, 2, 0, func(p *core.Process, world *object.Comm) {
		c, value := Must(p.Comms.CommDup(world)), []int32{world.Rank + 7}
		var r *request.Request
		if world.Rank == 0 {
			r = Must(p.Requests.Begin(Must(p.PointToPoint.Recv(Ints(value), 1, 0, c))))
			assert.NoError(t, p.Comms.CommFree(c))
		}
		Sum(p, Must(p.Comms.CommDup(world)), 0)
		if world.Rank == 1 {
			r = Must(p.Requests.Begin(Must(p.PointToPoint.Ssend(Ints(value), 0, 0, c))))
		}
		Must(p.Requests.Waitall([]*request.Request{r}))
		assert.EqualValues(t, 8, value[0])
	})
}

func TestEnvironmentInfoIsTheSameBeforeAndAfterInit(t *testing.T) {
	before := Must(core.New(nil).Environment.InfoCreateEnv())
	require.Positive(t, before.Len())
	RunJob(t, 3, 0, func(p *core.Process, _ *object.Comm) {
		assert.Equal(t, before.Info, Must(p.Environment.InfoCreateEnv()).Info)
		size, _ := p.Objects.Infos.Get(std.INFO_ENV).Get("maxprocs")
		assert.Equal(t, "3", size)
	})
}
