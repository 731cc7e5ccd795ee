package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"dunlin/tools/mpitest"
)

// A part is one block of the page, with its own cases and contenders.
type part struct {
	name       string
	cases      []benchCase
	rounds     int
	budget     time.Duration // for a case in each round, where the program takes one
	contenders contenderFunc
	table      func([]benchCase, []*contender) string
	summary    func([]benchCase, []*contender) string // if set, the page gets this in place of the table
	draw       func(context.Context, []benchCase, []*contender) (markdown string, err error)
}

// A contenderFunc returns a part's contenders among some MPIs, with Dunlin first. They may keep files in dir.
type contenderFunc func(ctx context.Context, dir string, mpis []mpitest.MPI) ([]*contender, error)

func among(mpis []mpitest.MPI, able ...mpitest.MPI) []mpitest.MPI {
	return slices.DeleteFunc(slices.Clone(mpis), func(m mpitest.MPI) bool {
		return !slices.ContainsFunc(able, func(a mpitest.MPI) bool { return m.ID == a.ID })
	})
}

const hostsPart = "hosts"

func allParts(appLength float64) []part {
	const ms = time.Millisecond
	return []part{
		{name: "cases", cases: oneHostCases, rounds: 7, budget: 80 * ms, contenders: withKernels, table: report},
		{name: "abis", cases: abiCases, rounds: 9, budget: 80 * ms, contenders: withFrontEnds, table: reportABIs},
		{name: hostsPart, cases: twoHostCases, rounds: 9, budget: 100 * ms, contenders: withKernels, table: report},
		{name: "sweep", cases: sweepCases(), rounds: 5, budget: 4 * ms, contenders: withKernels, table: report, summary: summarize, draw: drawSweep},
		{name: "imb", cases: imbCases(), rounds: 5, contenders: withIMB, table: report, summary: summarize},
		{name: "apps", cases: appCases(), rounds: 3, contenders: withApps(appLength), table: report},
	}
}

// compare times the part's cases and prints them, and unless o forbids it puts them on the page.
func (p part) compare(ctx context.Context, o options, dir string, mpis []mpitest.MPI) error {
	contenders, err := p.contenders(ctx, dir, mpis)
	if err != nil {
		return err
	}
	if err := runRounds(ctx, p, contenders); err != nil {
		return err
	}
	block := p.table(p.cases, contenders)
	if p.summary != nil {
		fmt.Println(block)
		block = p.summary(p.cases, contenders)
	}
	block += fmt.Sprintf("\nMedians of %d rounds, on %s.\n", p.rounds, processors())
	var image string
	if p.draw != nil && o.writes() {
		image, err = p.draw(ctx, p.cases, contenders)
	}
	err = errors.Join(err, o.publish(p.name, block+image))
	if slices.ContainsFunc(contenders, func(c *contender) bool { return strings.HasPrefix(c.Banner, "Dunlin") && len(c.failed) > 0 }) {
		err = errors.Join(err, fmt.Errorf("%s: some cases failed on Dunlin", p.name))
	}
	return err
}
