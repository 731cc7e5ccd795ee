package place

import (
	"fmt"
	"slices"

	"dunlin/tools/mpiexec/hosts"
)

// A Pool is the hosts on which spawned jobs start, unless they name their own.
type Pool struct {
	Hosts  []Share
	Strict bool // no host may have more ranks than slots
}

// A Share is one host's slots, and the ranks that run there.
type Share struct {
	hosts.Entry
	Ranks int
}

// NewPool takes a job's lists of hosts, and starts with no ranks. With no list it has this host.
func NewPool(list hosts.List, rules Rules) *Pool {
	if list == nil {
		list = hosts.List{{Name: hosts.Self()}}
	}
	all, _ := register(nil, list) // the job has been placed on them
	blocks, stated := all.blocks(list, rules)
	p := &Pool{Strict: rules.Strict && stated}
	for _, b := range merged(blocks) {
		p.Hosts = append(p.Hosts, Share{Entry: hosts.Entry{Name: b.Name, User: b.User, Slots: b.slots, MaxSlots: b.limit}})
	}
	return p
}

// Slots returns how many the hosts have together.
func (p *Pool) Slots() (slots int) {
	for _, s := range p.Hosts {
		slots += s.Slots
	}
	return min(slots, RanksMax)
}

// Clone returns a pool that changes apart from this one.
func (p *Pool) Clone() *Pool { return &Pool{Hosts: slices.Clone(p.Hosts), Strict: p.Strict} }

// Count adds a job's ranks, or with a sign of -1 takes them away.
func (p *Pool) Count(layout *Layout, sign int) {
	var all hosts.List
	for _, s := range p.Hosts {
		all = append(all, s.Entry)
	}
	names, ranks := hosts.NewNames(all), map[string]int{}
	for _, h := range layout.Hosts {
		ranks[names.Key(h.Name)] += len(h.Ranks)
	}
	for i := range p.Hosts {
		p.Hosts[i].Ranks += sign * ranks[names.Key(p.Hosts[i].Name)]
	}
}

// Take returns a slot for each of some more ranks: the first that are free, and then one on the host
// that has the fewest ranks for its size.
func (p *Pool) Take(count int) (list hosts.List, _ error) {
	for len(list) < count {
		var best *Share
		for i := range p.Hosts {
			s := &p.Hosts[i]
			full := s.MaxSlots > 0 && s.Ranks >= s.MaxSlots || p.Strict && s.Ranks >= s.Slots
			if !full && (best == nil || best.Ranks >= best.Slots && s.Ranks*best.Slots < best.Ranks*s.Slots) {
				best = s
			}
		}
		if best == nil {
			return nil, fmt.Errorf("only %d of %d more ranks fit the job's hosts, and oversubscribing is ruled out", len(list), count)
		}
		best.Ranks++
		list = append(list, hosts.Entry{Name: best.Name, User: best.User, Slots: 1})
	}
	return list, nil
}
