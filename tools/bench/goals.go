package main

import (
	"cmp"
	"fmt"
	"math"
	"slices"
)

// A goal is a target that some of the wide scene's cases share.
type goal struct {
	word, title string
	ratio       float64 // the most for any case, over the fastest peer's time; or else
	excess      float64 // the most seconds by which any case may exceed that time
	mean        float64 // if set, the most for the ratios' geometric mean
}

var goals = []*goal{
	{word: "moves", title: "Moves up to 2 KiB", ratio: 1, mean: 0.5},
	{word: "local", title: "Sends nothing, or one atomic", excess: 10e-9},
	{word: "vector", title: "Makes a vector type", ratio: 1},
	{word: "scripted", title: "Moves up to 2 KiB", ratio: 1},
	{word: "everyday", title: "Small sendrecv and allreduce", ratio: 0.95},
}

func (g *goal) String() string {
	switch {
	case g.excess > 0:
		return "each " + formatExcess(g.excess)
	case g.mean > 0:
		return fmt.Sprintf("mean %.2f, each %.2f", g.mean, g.ratio)
	}
	return fmt.Sprintf("each %.2f", g.ratio)
}

// A wideVerdict sets Dunlin against the peer that it fares worst with. The ratio and the excess are
// medians of each round's own, since two separate medians could come from a fast and a slow period of the machine.
type wideVerdict struct {
	wideCase
	failed        bool
	ours, theirs  float64
	fastest       string // empty if no peer has a time
	ratio, excess float64
}

// judgeWide puts failures first, and then the worst ratios.
func judgeWide(results []wideResult) (verdicts []wideVerdict) {
	for _, r := range results {
		verdicts = append(verdicts, r.judge())
	}
	badness := func(v wideVerdict) float64 {
		if v.failed {
			return math.Inf(1)
		}
		return v.ratio
	}
	slices.SortStableFunc(verdicts, func(a, b wideVerdict) int { return cmp.Compare(badness(b), badness(a)) })
	return verdicts
}

func (r wideResult) judge() wideVerdict {
	dunlin := r.series[0]
	v := wideVerdict{wideCase: r.wideCase, failed: dunlin.err != nil}
	if v.failed {
		return v
	}
	v.ours = medianOf(dunlin.seconds)
	for _, peer := range r.series[1:] {
		if peer.err != nil {
			continue
		}
		var ratios, excesses []float64
		for round, ours := range dunlin.seconds {
			ratios, excesses = append(ratios, ours/peer.seconds[round]), append(excesses, ours-peer.seconds[round])
		}
		if ratio := medianOf(ratios); ratio > v.ratio {
			v.fastest, v.theirs, v.ratio, v.excess = peer.mpi, medianOf(peer.seconds), ratio, medianOf(excesses)
		}
	}
	return v
}

// misses goes by the figures as they are shown.
func (v wideVerdict) misses() bool {
	if v.goal.excess > 0 {
		return v.failed || math.Round(1e9*v.excess) > math.Round(1e9*v.goal.excess)
	}
	return v.failed || exceeds(v.ratio, v.goal.ratio)
}

// distance orders the cases of one goal by the figure that it judges.
func (v wideVerdict) distance() float64 {
	switch {
	case v.failed:
		return math.Inf(1)
	case v.fastest == "":
		return math.Inf(-1)
	case v.goal.excess > 0:
		return v.excess
	}
	return v.ratio
}
