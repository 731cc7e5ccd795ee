package main

import (
	"cmp"
	"flag"
	"fmt"
	"log"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"dunlin/tools/mpitest"
)

type options struct {
	parts, cases, peers string
	languages, baseline string
	quick               bool
	from, to            int
	rounds              int
	budget              time.Duration
	length              float64
	printOnly           bool
	onHosts             bool
}

func parseOptions() (o options) {
	flag.StringVar(&o.parts, "parts", strings.Join(partNames(), ","), "run this `list` of parts, and rewrite only their blocks of the manual")
	flag.BoolVar(&o.quick, "quick", false, "run only the wide scene, in fewer rounds")
	flag.StringVar(&o.languages, "languages", strings.Join(languageNames(), ","), "run the wide scene in this `list` of languages")
	flag.BoolVar(&o.printOnly, "print", false, "write no file; -cases, -peers, -baseline, -languages, -from and -to imply this")
	flag.StringVar(&o.cases, "cases", "", "run the cases whose \"scene: name\" matches this `regexp`")
	flag.StringVar(&o.peers, "peers", strings.Join(peerIDs(), ","), "compare with this `list` of MPIs; may be empty")
	flag.StringVar(&o.baseline, "baseline", "", "compare with the Dunlin in this build `tree`, and with no other MPI")
	flag.IntVar(&o.from, "from", 0, "leave out messages of fewer `bytes`")
	flag.IntVar(&o.to, "to", math.MaxInt32, "leave out messages of more `bytes`")
	flag.IntVar(&o.rounds, "rounds", 0, "times to run each case on each MPI (default: each part's own)")
	flag.DurationVar(&o.budget, "time", 0, "time spent on a kernel's case in each round (default: each part's own)")
	flag.Float64Var(&o.length, "length", 1, "multiply the applications' work by this `factor`")
	flag.BoolVar(&o.onHosts, onHostsFlag, false, "for bench's own use: this is the first of two hosts that it has made")
	flag.Parse()
	if flag.NArg() > 0 || o.rounds < 0 || o.budget < 0 || !(o.length > 0) {
		flag.Usage()
		os.Exit(2)
	}
	if o.quick {
		o.parts = widePart
	}
	// Some of a table must not replace all of it.
	flag.Visit(func(f *flag.Flag) {
		o.printOnly = o.printOnly || slices.Contains([]string{"cases", "peers", "baseline", "languages", "from", "to"}, f.Name)
	})
	return o
}

func (o options) writes() bool { return !o.printOnly }

func (o options) wants(part string) bool {
	return slices.Contains(splitList(o.parts), part) && (!o.onHosts || part == hostsPart)
}

// chosenParts returns the parts that have any cases left.
func (o options) chosenParts() (parts []part, err error) {
	for _, name := range splitList(o.parts) {
		if !slices.Contains(partNames(), name) {
			return nil, fmt.Errorf("-parts: %q is not one of %s", name, strings.Join(partNames(), ", "))
		}
	}
	for _, name := range splitList(o.languages) {
		if !slices.Contains(languageNames(), strings.ToLower(name)) {
			return nil, fmt.Errorf("-languages: %q is not one of %s", name, strings.Join(languageNames(), ", "))
		}
	}
	wanted, err := regexp.Compile(o.cases)
	if err != nil {
		return nil, fmt.Errorf("-cases: %w", err)
	}
	for _, p := range allParts(o.length) {
		p.cases = slices.DeleteFunc(slices.Clone(p.cases), func(c benchCase) bool {
			return !wanted.MatchString(c.String()) || c.bytes < o.from || c.bytes > o.to
		})
		p.rounds, p.budget = cmp.Or(o.rounds, p.rounds), cmp.Or(o.budget, p.budget)
		if o.wants(p.name) && len(p.cases) > 0 {
			parts = append(parts, p)
		}
	}
	return parts, nil
}

func (o options) noCaseChosen() error {
	return fmt.Errorf("no case of the parts %q is chosen; a case's name is like %q, %q or %q",
		o.parts, "C collectives: Bcast, 8 B", oneHostCases[0], sweepCases()[2])
}

func languageNames() (names []string) {
	for _, l := range languages {
		names = append(names, strings.ToLower(l.name))
	}
	return names
}

func partNames() []string {
	names := []string{widePart}
	for _, p := range allParts(1) {
		names = append(names, p.name)
	}
	return append(names, machinePart)
}

func splitList(list string) []string { return strings.Fields(strings.ReplaceAll(list, ",", " ")) }

func peerIDs() []string {
	var ids []string
	for _, peer := range mpitest.Peers() {
		ids = append(ids, peer.ID)
	}
	return ids
}

// others returns what Dunlin is compared with.
func (o options) others() ([]mpitest.MPI, error) {
	if o.baseline == "" {
		return installedPeers(o.peers)
	}
	tree, err := filepath.Abs(o.baseline)
	baseline := mpitest.DunlinIn(tree)
	baseline.Name, baseline.Install = "Baseline", "-baseline takes a folder with bin and lib"
	return []mpitest.MPI{baseline}, cmp.Or(err, baseline.Installed())
}

// installedPeers says which of the listed peers are missing, and returns the rest.
func installedPeers(list string) ([]mpitest.MPI, error) {
	var peers []mpitest.MPI
	for _, id := range splitList(list) {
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
