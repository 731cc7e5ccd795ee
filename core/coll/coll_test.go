package coll

import (
	"testing"

	"dunlin/core/op"
	"dunlin/core/sched"
)

const mostRanks = 17

// collectives has, for each, the sizes in words that reach its algorithms for large messages.
var collectives = map[string]struct {
	scenario scenario
	large    []int
}{
	"Bcast":         {bcasting(Bcast), []int{300, 8300}},
	"Gather":        {gathering(Gather), []int{130}},
	"Gatherv":       {gatheringUnevenly, []int{130}},
	"Scatter":       {scattering(Scatter), []int{130}},
	"Scatterv":      {scatteringUnevenly, []int{130}},
	"Allgather":     {allgathering(Allgather), []int{130}},
	"Allgatherv":    {allgatheringUnevenly(Allgatherv), []int{500}},
	"Alltoall":      {transposing(Alltoall), []int{600}},
	"Alltoallv":     {transposingUnevenly, []int{600}},
	"Reduce":        {reducing(Reduce), []int{400, 9000}},
	"Allreduce":     {allreducing(Allreduce), []int{400, 9000}},
	"ReduceScatter": {reduceScattering, []int{900}},
	"Scan":          {scanning(Scan), []int{400}},
	"Exscan":        {exscanning, []int{400}},
}

func TestCollectives(t *testing.T) {
	for name, c := range collectives {
		t.Run(name, func(t *testing.T) {
			for ranks := 1; ranks <= mostRanks; ranks++ {
				playOn(t, ranks, []int{0, 2, 14}, c.scenario)
			}
			for _, ranks := range []int{1, 2, 3, 5, 8, 11, mostRanks} {
				playOn(t, ranks, c.large, c.scenario)
			}
			playOn(t, 67, []int{2}, c.scenario)
		})
	}
}

func TestMessagesOfSeveralSegments(t *testing.T) {
	for _, name := range []string{"Bcast", "Alltoall", "Reduce", "Allreduce", "Scan", "Exscan"} {
		t.Run(name, func(t *testing.T) {
			for _, ranks := range []int{2, 3} {
				playOn(t, ranks, []int{50_002}, collectives[name].scenario)
			}
		})
	}
}

// segmented runs an algorithm on segments of a few items.
func segmented(algorithm func(r *reduction, send, recv buffer, root int)) func(sched.Team, buffer, buffer, *op.Op, int) {
	return func(t sched.Team, send, recv buffer, o *op.Op, root int) {
		r := reduction{Team: t, op: o}
		r.inSegments(send, recv, 400, func(send, recv buffer) { algorithm(&r, send, recv, root) })
	}
}

func rootless(algorithm func(r *reduction, send, recv buffer)) reducer {
	return func(t sched.Team, send, recv buffer, o *op.Op) {
		segmented(func(r *reduction, send, recv buffer, _ int) { algorithm(r, send, recv) })(t, send, recv, o, noRank)
	}
}

// TestAlgorithms runs each algorithm at the sizes that its collective would not choose it for, too.
func TestAlgorithms(t *testing.T) {
	for name, scenario := range map[string]scenario{
		"binary tree": bcasting(func(t sched.Team, b buffer, root int) { newTree(t, root, 2).bcast(b) }),
		"bcastSplit":  bcasting(bcastSplit),
		"gatherBlocks": gathering(func(t sched.Team, send, recvBlock buffer, root int) {
			newTree(t, root, 3).gatherBlocks(send, recvBlock)
		}),
		"scatterBlocks": scattering(func(t sched.Team, sendBlock, recv buffer, root int) {
			newTree(t, root, 3).scatterBlocks(sendBlock, recv)
		}),
		"doublingBlocks": allgatheringUnevenly(func(t sched.Team, send buffer, recvs []buffer) {
			move(t, recvs[t.Rank], send)
			doublingBlocks(t, recvs)
		}),
		"bruck":          transposing(bruck),
		"merge":          reducing(segmented((*reduction).merge)),
		"reduceSplit":    reducing(segmented((*reduction).reduceSplit)),
		"butterfly":      allreducing(rootless((*reduction).butterfly)),
		"allreduceSplit": allreducing(rootless((*reduction).allreduceSplit)),
		"prefixChain":    scanning(rootless(func(r *reduction, send, recv buffer) { r.prefixChain(send, recv, 0) })),
	} {
		t.Run(name, func(t *testing.T) {
			for ranks := 1; ranks <= mostRanks; ranks++ {
				playOn(t, ranks, []int{2, 118}, scenario)
			}
		})
	}
}
