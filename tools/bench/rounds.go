package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"slices"
	"time"

	"dunlin/tools/mpitest"
)

// A runner launches one job and returns a time for each case. With an error, it returns the times of the
// cases before the one that failed.
type runner func(ctx context.Context, job []benchCase, budget time.Duration) ([]float64, error)

// A contender is an MPI, with its way of running a part's cases and its times so far.
type contender struct {
	mpitest.MPI
	run     runner
	seconds map[benchCase][]float64 // one for each round
	failed  map[benchCase]bool
}

func newContender(m mpitest.MPI, run runner) *contender {
	return &contender{m, run, map[benchCase][]float64{}, map[benchCase]bool{}}
}

// runRounds rotates the contenders' order, so that drift in the machine's speed falls on all alike.
// A peer goes first, because an application's first results are the reference for the rest.
func runRounds(ctx context.Context, p part, contenders []*contender) error {
	for round := range p.rounds {
		log.Printf("%s: round %d of %d", p.name, round+1, p.rounds)
		for _, job := range intoJobs(p.cases) {
			for turn := range contenders {
				c := contenders[(round+turn+1)%len(contenders)]
				if c != contenders[0] && round > 0 && c.isFarSlower(job, contenders) {
					continue
				}
				err := c.measure(ctx, job, p.budget)
				if ctx.Err() != nil {
					return context.Cause(ctx)
				}
				if err != nil {
					log.Printf("%s, %v", c.Name, err)
				}
			}
		}
	}
	return nil
}

// isFarSlower tells whether c is so much slower than another peer, in every case of a job, that more rounds
// could not make it the fastest.
func (c *contender) isFarSlower(job []benchCase, contenders []*contender) bool {
	const factor = 100
	return !slices.ContainsFunc(job, func(benchCase benchCase) bool {
		seconds, _ := c.median(benchCase)
		return seconds <= factor*judge(benchCase, contenders).theirs
	})
}

// measure records a time for each case of a job. A case that has failed is not tried again, so a hang costs
// only one timeout. Those after it get another launch, so that they do not count as failed too.
func (c *contender) measure(ctx context.Context, job []benchCase, budget time.Duration) error {
	job = slices.DeleteFunc(slices.Clone(job), func(benchCase benchCase) bool { return c.failed[benchCase] })
	var failures []error
	for len(job) > 0 && ctx.Err() == nil {
		times, err := c.run(ctx, job, budget)
		for i, seconds := range times {
			c.seconds[job[i]] = append(c.seconds[job[i]], seconds)
		}
		if err == nil {
			break
		}
		job = job[min(len(times), len(job)-1):]
		lost := job[:1]
		if failures = append(failures, fmt.Errorf("%v: %w", job[0], err)); len(failures) == mostLaunches {
			lost = job
		}
		for _, benchCase := range lost {
			c.failed[benchCase] = true
		}
		job = job[len(lost):]
	}
	return errors.Join(failures...)
}

const mostLaunches = 3

// median returns a contender's time for a case, unless any round of it failed.
func (c *contender) median(benchCase benchCase) (seconds float64, ok bool) {
	if c.failed[benchCase] || len(c.seconds[benchCase]) == 0 {
		return 0, false
	}
	return medianOf(c.seconds[benchCase]), true
}

func medianOf(values []float64) float64 {
	sorted := slices.Sorted(slices.Values(values))
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}
