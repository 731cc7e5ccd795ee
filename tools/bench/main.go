// Bench times Dunlin beside the other MPIs that are installed, and prints
// Markdown tables. Rounds are interleaved and their order rotates, so that drift
// in the machine's speed falls on every library alike.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/signal"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"time"

	"dunlin/tools/mpitest"
)

type options struct {
	cases, peers string
	rounds       int
	budget       time.Duration
	onHosts      bool
}

func main() {
	log.SetFlags(0)
	log.SetPrefix("bench: ")
	var o options
	flag.StringVar(&o.cases, "cases", "", "run the cases whose \"scene: name\" matches this `regexp`")
	flag.StringVar(&o.peers, "peers", strings.Join(peerIDs(), ","), "compare with this `list` of MPIs; may be empty")
	flag.IntVar(&o.rounds, "rounds", 5, "times to run each case on each MPI")
	flag.DurationVar(&o.budget, "time", 150*time.Millisecond, "time spent on a case in each round")
	flag.BoolVar(&o.onHosts, onHostsFlag, false, "for bench's own use: this is the first of two hosts that it has made")
	flag.Parse()
	if flag.NArg() > 0 || o.rounds < 1 || o.budget <= 0 {
		flag.Usage()
		os.Exit(2)
	}
	if err := bench(o); err != nil {
		log.Fatal(err)
	}
}

func bench(o options) error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	cases, err := chooseCases(o.cases)
	if err != nil {
		return err
	}
	peers, err := installedPeers(o.peers)
	if err != nil {
		return err
	}
	if o.onHosts {
		return compare(ctx, o, acrossHosts.casesAmong(cases), peers)
	}
	var failures []error
	for _, t := range []table{onOneHost, throughABIs, acrossHosts} {
		switch cases := t.casesAmong(cases); {
		case len(cases) == 0 || ctx.Err() != nil:
		case t == acrossHosts:
			failures = append(failures, runAgainOnHosts(ctx))
		default:
			failures = append(failures, compare(ctx, o, cases, peers))
		}
	}
	return errors.Join(failures...)
}

// compare times the cases of one table, and prints it.
func compare(ctx context.Context, o options, cases []benchCase, peers []mpitest.MPI) error {
	dir, err := os.MkdirTemp("", "dunlin-bench")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)

	mpis, tabulate, ours := append([]mpitest.MPI{mpitest.Dunlin()}, peers...), report, 1
	if cases[0].scene == abis {
		mpis, tabulate, ours = frontEnds(), reportABIs, len(frontEnds())
	}
	var contenders []*contender
	for _, m := range mpis {
		c, err := newContender(ctx, m, dir)
		if err != nil {
			return err
		}
		contenders = append(contenders, c)
	}
	if err := runRounds(ctx, o, cases, contenders); err != nil {
		return err
	}
	fmt.Printf("%s\nMedians of %d rounds, on %d CPUs.\n\n", tabulate(cases, contenders), o.rounds, runtime.NumCPU())
	if slices.ContainsFunc(contenders[:ours], func(c *contender) bool { return len(c.failed) > 0 }) {
		return errors.New("some cases failed on Dunlin")
	}
	return nil
}

func runRounds(ctx context.Context, o options, cases []benchCase, contenders []*contender) error {
	for round := range o.rounds {
		log.Printf("round %d of %d", round+1, o.rounds)
		for _, job := range intoJobs(cases) {
			for turn := range contenders {
				err := contenders[(round+turn)%len(contenders)].measure(ctx, job, o.budget)
				if ctx.Err() != nil {
					return context.Cause(ctx)
				}
				if err != nil {
					log.Print(err)
				}
			}
		}
	}
	return nil
}

func chooseCases(pattern string) ([]benchCase, error) {
	wanted, err := regexp.Compile(pattern)
	if err != nil {
		return nil, fmt.Errorf("-cases: %w", err)
	}
	cases := slices.DeleteFunc(slices.Clone(allCases), func(c benchCase) bool { return !wanted.MatchString(c.String()) })
	if len(cases) == 0 {
		return nil, fmt.Errorf("-cases %q matches none of %q", pattern, allCases)
	}
	return cases, nil
}

func peerIDs() []string {
	var ids []string
	for _, peer := range mpitest.Peers() {
		ids = append(ids, peer.ID)
	}
	return ids
}

// installedPeers says which of the listed peers are missing, and returns the rest.
func installedPeers(list string) ([]mpitest.MPI, error) {
	var peers []mpitest.MPI
	for id := range strings.FieldsSeq(strings.ReplaceAll(list, ",", " ")) {
		i := slices.Index(peerIDs(), id)
		if i < 0 {
			return nil, fmt.Errorf("-peers: %q is not one of %s", id, strings.Join(peerIDs(), ", "))
		}
		peer := mpitest.Peers()[i]
		if err := peer.Installed(); err != nil {
			log.Print(err)
			continue
		}
		peers = append(peers, peer)
	}
	return peers, nil
}
