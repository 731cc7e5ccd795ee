package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"dunlin/tools/mpitest"
)

const (
	widePart                = "wide"
	wideRounds, quickRounds = 21, 7
	wideBatch               = 500 * time.Microsecond
)

// A wideCase is one size of a case that a language's program lists.
type wideCase struct {
	language, name string
	bytes          int
	goal           *goal
}

func (c wideCase) String() string {
	if c.bytes == 0 {
		return c.language + " " + c.name
	}
	return c.language + " " + c.name + ", " + formatSize(c.bytes)
}

// A series is what one MPI made of one case.
type series struct {
	mpi     string
	steps   int       // in a batch
	seconds []float64 // for a step, in each round
	err     error
}

// A wideResult has Dunlin's series first.
type wideResult struct {
	wideCase
	series []series
}

// A wideRunner is an MPI that runs one language's program.
type wideRunner struct {
	mpitest.MPI
	program []string
	dir     string
	server  *server // nil after a failure
}

// compareWide times the wide scene and prints it, and unless o forbids it puts a summary on the page.
func compareWide(ctx context.Context, o options, dir string, mpis []mpitest.MPI) (found bool, _ error) {
	o.budget = cmp.Or(o.budget, wideBatch)
	if o.quick {
		o.rounds = cmp.Or(o.rounds, quickRounds)
	}
	o.rounds = cmp.Or(o.rounds, wideRounds)
	var results []wideResult
	for _, l := range languages {
		if !slices.Contains(splitList(strings.ToLower(o.languages)), strings.ToLower(l.name)) {
			continue
		}
		more, err := l.compare(ctx, o, dir, mpis)
		if err != nil {
			return true, fmt.Errorf("%s: %w", l.name, err)
		}
		results = append(results, more...)
	}
	if len(results) == 0 {
		return false, nil
	}
	verdicts := judgeWide(results)
	fmt.Println(wideTable(verdicts))
	block := wideSummary(verdicts)
	if o.writes() {
		block += "\n" + wideTable(worstOfEach(verdicts))
	}
	err := o.publish(widePart, block+fmt.Sprintf("\nMedians of %d rounds, on %s.\n", o.rounds, processors()))
	if slices.ContainsFunc(verdicts, func(v wideVerdict) bool { return v.failed }) {
		err = errors.Join(err, errors.New("wide: some cases failed on Dunlin"))
	}
	return true, err
}

func (l language) compare(ctx context.Context, o options, dir string, mpis []mpitest.MPI) ([]wideResult, error) {
	runners, err := l.runners(ctx, dir, mpis)
	defer together(runners, (*wideRunner).stop)
	if err != nil {
		return nil, err
	}
	cases, err := parseListing(l.name, runners[0].server.listing)
	if err != nil {
		return nil, err
	}
	wanted := regexp.MustCompile(o.cases) // chosenParts has checked it
	var results []wideResult
	for _, c := range cases {
		if wanted.MatchString(c.String()) && c.bytes >= o.from && c.bytes <= o.to {
			results = append(results, wideResult{c, make([]series, len(runners))})
		}
	}
	// The machine changes speed for seconds at a time. So the MPIs' turns at a case are adjacent, and its rounds far apart.
	for round := range o.rounds {
		for _, r := range results {
			for turn := range runners {
				i := (round + turn) % len(runners)
				runners[i].measure(ctx, r.wideCase, &r.series[i], o.budget)
			}
			if ctx.Err() != nil {
				return nil, context.Cause(ctx)
			}
		}
	}
	return results, nil
}

// runners starts the program on each MPI that has the language, with Dunlin first.
func (l language) runners(ctx context.Context, dir string, mpis []mpitest.MPI) (runners []*wideRunner, _ error) {
	for _, m := range mpis {
		runners = append(runners, &wideRunner{MPI: m, dir: dir})
	}
	failures := make([]error, len(runners))
	together(runners, func(p *wideRunner) {
		var err error
		if p.program, err = l.command(ctx, p.MPI); err == nil && p.program != nil {
			p.server, err = startServer(ctx, p.MPI, dir, p.program)
		}
		if err != nil {
			failures[slices.Index(runners, p)] = fmt.Errorf("%s: %w", p.Name, err)
		}
	})
	return slices.DeleteFunc(runners, func(p *wideRunner) bool { return p.server == nil }), errors.Join(failures...)
}

func together(runners []*wideRunner, do func(*wideRunner)) {
	var all sync.WaitGroup
	for _, p := range runners {
		all.Go(func() { do(p) })
	}
	all.Wait()
}

func (p *wideRunner) stop() {
	if p.server != nil {
		p.server.stop()
	}
}

func parseListing(language string, lines []string) (cases []wideCase, _ error) {
	for _, line := range lines {
		words := strings.SplitN(line, " ", 3)
		goal := slices.IndexFunc(goals, func(g *goal) bool { return g.word == words[0] })
		if len(words) < 3 || goal < 0 {
			return nil, fmt.Errorf("not a case: %q", line)
		}
		for _, size := range splitList(words[1]) {
			bytes, err := strconv.Atoi(size)
			if err != nil {
				return nil, fmt.Errorf("not a case: %q", line)
			}
			cases = append(cases, wideCase{language, words[2], bytes, goals[goal]})
		}
	}
	return cases, nil
}

// measure adds a round to s. A case that has failed is not tried again.
func (p *wideRunner) measure(ctx context.Context, c wideCase, s *series, batch time.Duration) {
	if s.mpi = p.Name; s.err != nil {
		return
	}
	if p.server == nil {
		if p.server, s.err = startServer(ctx, p.MPI, p.dir, p.program); s.err != nil {
			log.Printf("%s: %v", p.Name, s.err)
			return
		}
	}
	// The first round finds the batch's length. It is odd, so that data which each step swaps ends up changed.
	for tries := 0; tries < mostTries; tries++ {
		var seconds float64
		if seconds, s.err = p.server.time(c.name, c.bytes, s.steps|1); s.err != nil {
			break
		}
		fitting := int(min(batch.Seconds()/max(seconds, 1e-9), mostSteps))
		enough := s.steps > 0 && 2*s.steps >= fitting || fitting <= 1 || tries == mostTries-1
		if s.steps = max(s.steps, fitting); enough {
			s.seconds = append(s.seconds, seconds)
			return
		}
	}
	if p.server.hasEnded() {
		p.server = nil
	}
	if ctx.Err() != nil || errors.Is(s.err, errLacking) && p.ID != mpitest.Dunlin().ID {
		return
	}
	problem := s.err.Error()
	if p.ID != mpitest.Dunlin().ID {
		problem, _, _ = strings.Cut(problem, "\n") // a peer's backtrace would bury the results
	}
	log.Printf("%s, %v: %s", p.Name, c, problem)
}

const mostTries, mostSteps = 4, 1e7
