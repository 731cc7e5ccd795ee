package core

import (
	"fmt"
	"math/rand/v2"
	"runtime"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dunlin/core/std"
)

func TestCommunicatorsOnEverySize(t *testing.T) {
	for size := 1; size <= 17; size++ {
		t.Run(fmt.Sprint(size), func(t *testing.T) {
			runJob(t, size, uint64(size), func(p *Process, world *Comm) {
				rank := int(world.Rank)
				// Ranks that have made different numbers of communicators pick different context ids.
				for range rank {
					must(p.CommDup(p.self))
				}
				parity := must(p.CommSplit(must(p.CommDup(world)), rank%2, -rank))
				ours, theirs := (size+1-rank%2)/2, (size+rank%2)/2
				assert.EqualValues(t, ours-1-rank/2, parity.Rank)
				assert.EqualValues(t, ours, p.sum(parity, 1))

				again := must(p.CommCreateGroup(world, must(p.CommGroup(parity)), 5))
				assert.Equal(t, std.CONGRUENT, again.Compare(parity.Comm))
				assert.EqualValues(t, ours, p.sum(again, 1))
				if theirs == 0 {
					return
				}
				inter := must(p.IntercommCreate(parity, ours-1, world.id, 1-rank%2, 9))
				assert.EqualValues(t, theirs, p.sum(must(p.CommDup(inter)), 1))
				merged := must(p.IntercommMerge(inter, rank%2 == 0))
				assert.EqualValues(t, int(parity.Rank)+theirs*(1-rank%2), merged.Rank)
				assert.EqualValues(t, size*(size-1)/2, p.sum(merged, int32(rank)))
			})
		})
	}
}

// Every rank derives the same list of messages from the seed, and plays its part in it.
func TestRandomTrafficArrivesInOrder(t *testing.T) {
	const size, messages = 24, 1500
	for seed := range uint64(4) {
		runJob(t, size, seed, func(p *Process, world *Comm) {
			random := rand.New(rand.NewPCG(seed, 1))
			var requests []*Request
			var got, want [][]int32
			for serial := range int32(messages) {
				from, to, tag := random.IntN(size), random.IntN(size), random.IntN(2)
				payload := slices.Repeat([]int32{serial}, random.IntN(1<<random.IntN(16)))
				send := []func(Data, int, int, *Comm) (*Request, error){p.Send, p.Ssend}[random.IntN(2)]
				if from == int(world.Rank) {
					requests = append(requests, must(p.Begin(must(send(ints(payload), to, tag, world)))))
					defer runtime.KeepAlive(payload)
				}
				if to == int(world.Rank) {
					got, want = append(got, make([]int32, len(payload))), append(want, payload)
					requests = append(requests, must(p.Begin(must(p.Recv(ints(got[len(got)-1]), from, tag, world)))))
				}
			}
			must(p.Waitall(requests))
			assert.Equal(t, want, got)
		})
	}
}

func TestFreedCommunicatorFinishesItsOperations(t *testing.T) {
	runJob(t, 2, 0, func(p *Process, world *Comm) {
		c, value := must(p.CommDup(world)), []int32{world.Rank + 7}
		var r *Request
		if world.Rank == 0 {
			r = must(p.Begin(must(p.Recv(ints(value), 1, 0, c))))
			assert.NoError(t, p.CommFree(c))
		}
		p.sum(must(p.CommDup(world)), 0)
		if world.Rank == 1 {
			r = must(p.Begin(must(p.Ssend(ints(value), 0, 0, c))))
		}
		must(p.Waitall([]*Request{r}))
		assert.EqualValues(t, 8, value[0])
	})
}

func TestEnvironmentInfoIsTheSameBeforeAndAfterInit(t *testing.T) {
	before := must(New(nil).InfoCreateEnv())
	require.Positive(t, before.Len())
	runJob(t, 3, 0, func(p *Process, _ *Comm) {
		assert.Equal(t, before.Info, must(p.InfoCreateEnv()).Info)
		size, _ := p.Infos.Get(std.INFO_ENV).Get("maxprocs")
		assert.Equal(t, "3", size)
	})
}
