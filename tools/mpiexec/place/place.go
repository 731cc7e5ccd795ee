// Package place decides which host each rank runs on.
package place

import (
	"cmp"
	"fmt"

	"dunlin/tools/mpiexec/bind"
	"dunlin/tools/mpiexec/hosts"
)

// RanksMax is more than any job can start, and small enough to allocate for.
const RanksMax = 1 << 20

// A Numbering says in which order the ranks that the hosts have been given are numbered.
type Numbering int

// The numberings.
const (
	AsPlaced   Numbering = iota
	HostByHost           // all of one host's, then the next's
	InTurn               // one of each host's, then another of each
)

// Rules are the options that concern placement.
type Rules struct {
	PerHost    int  // takes the place of each host's slots
	PerUnit    int  // likewise, for each of its units
	Capped     bool // those are meant as limits, so to exceed them gets a warning
	Width      int  // how many of a host's units each rank uses up, or 0
	Sequential bool // each mention of a host is one slot
	Cyclic     bool // give each host one rank in turn, instead of filling it
	Numbering  Numbering
	Strict     bool // refuse more ranks than slots
	NoLocal    bool

	Unit  bind.Policy        // that PerUnit and Width count; Auto means cores
	Units func([]Host) []int // how many each host has, which it may have to ask them; nil: one
}

// A Request is what one program asks for.
type Request struct {
	Ranks int        // 0: as many as there are slots
	Hosts hosts.List // nil: the job's
	Rules *Rules     // for its own hosts; nil: the job's
}

// Plan places the programs in order. Those without hosts of their own share the job's, or else this one.
func Plan(programs []Request, common hosts.List, rules Rules) (*Layout, error) {
	if common == nil {
		common = hosts.List{{Name: hosts.Self()}}
	}
	all, err := register(programs, common)
	if err != nil {
		return nil, err
	}
	shared := 0
	counts := make([]int, len(programs))
	for i, p := range programs {
		if counts[i] = p.Ranks; p.Hosts == nil {
			if len(programs) > 1 {
				counts[i] = max(p.Ranks, 1)
			}
			shared += counts[i]
		}
	}
	layout := &Layout{}
	var queue []*machine // where the next ranks on the job's hosts go
	for i, p := range programs {
		var places []*machine
		var err error
		switch {
		case p.Hosts != nil:
			places, err = all.distribute(p.Hosts, counts[i], *cmp.Or(p.Rules, &rules))
		case queue == nil:
			queue, err = all.distribute(common, shared, rules)
		}
		if err != nil {
			return nil, err
		}
		if p.Hosts == nil {
			count := cmp.Or(counts[i], len(queue))
			places, queue = queue[:count], queue[count:]
		}
		if err := layout.add(i, places); err != nil {
			return nil, err
		}
	}
	layout.Warnings = all.warnings
	return layout, nil
}

var errTooManyRanks = fmt.Errorf("a job can have at most %d ranks", RanksMax)

func (l *Layout) add(program int, places []*machine) error {
	if l.Size+len(places) > RanksMax {
		return errTooManyRanks
	}
	for _, m := range places {
		if m.index < 0 {
			m.index = len(l.Hosts)
			l.Hosts = append(l.Hosts, m.Host)
		}
		l.Hosts[m.index].Ranks = append(l.Hosts[m.index].Ranks, Rank{l.Size, program})
		l.Size++
	}
	return nil
}
