package bind

import (
	"fmt"
	"os"
	"slices"

	"golang.org/x/sys/unix"
)

// A Plan gives each rank its CPUs, and keeps other jobs off them until it is released.
type Plan struct {
	shares []unit // by rank; nil if the job is not bound
	claims claims
}

var system = os.DirFS("/sys/devices/system")

// NewPlan divides the CPUs that this process may use. threads holds ThreadsWanted for each rank.
func NewPlan(options Options, threads []int) (*Plan, error) {
	unasked := options.Only == nil && options.Listed == nil && options.Units == 0
	if len(threads) == 0 || unasked && (options.Policy == None || options.Policy == Auto && len(threads) == 1) {
		return &Plan{}, nil
	}
	cpus := allowedCPUs(options.Policy, options.Spread)
	if len(cpus) == 0 {
		return &Plan{}, nil
	}
	return plan(options, threads, cpus, "@dunlin-core-")
}

// Count returns how many units of a kind this process may use.
func Count(kind Policy) int { return max(len(units(allowedCPUs(kind), kind)), 1) }

func allowedCPUs(kinds ...Policy) []cpu {
	cpus := readTopology(system, Allowed())
	for _, kind := range kinds {
		if kind == L2Cache || kind == L3Cache {
			readCaches(system, cpus, kind)
			break
		}
	}
	return cpus
}

// Allowed returns the numbers of the CPUs that this process may use, or nil if it cannot tell.
func Allowed() (ids []int) {
	var mask unix.CPUSet
	_ = unix.SchedGetaffinity(0, &mask)
	for id, count := 0, mask.Count(); len(ids) < count; id++ {
		if mask.IsSet(id) {
			ids = append(ids, id)
		}
	}
	return ids
}

func plan(o Options, threads []int, cpus []cpu, claimPrefix string) (p *Plan, err error) {
	p = &Plan{shares: make([]unit, len(threads)), claims: claims{prefix: claimPrefix, sockets: map[int]int{}}}
	if o.Listed != nil {
		for rank := 0; rank < len(threads) && err == nil; rank++ {
			p.shares[rank], err = choose(cpus, o.Listed[rank%len(o.Listed)])
		}
		return p, err
	}
	if found := len(units(cpus, o.Spread)); o.Units != 0 && o.Units != found {
		return nil, fmt.Errorf("the ranks were counted for %d units a host, as where mpiexec runs, but this one has %d: use -ppn", o.Units, found)
	}
	if o.Only != nil {
		if cpus, err = choose(cpus, o.Only); err != nil {
			return nil, err
		}
	}
	domains := []unit{cpus}
	if o.Spread != Auto && o.Policy != None {
		domains = units(cpus, o.Spread)
	}
	members := make([][]int, len(domains))
	for rank := range threads {
		domain := rank * len(domains) / len(threads)
		if o.Cyclic {
			domain = rank % len(domains)
		}
		members[domain] = append(members[domain], rank)
	}
	for domain, ranks := range members {
		wanted := make([]int, len(ranks))
		for i, rank := range ranks {
			wanted[i] = threads[rank]
		}
		shares := p.divide(o, domains[domain], wanted)
		for i, rank := range ranks {
			if shares != nil {
				p.shares[rank] = shares[i]
			} else if len(domains) > 1 || o.Only != nil {
				p.shares[rank] = domains[domain]
			}
		}
	}
	return p, nil
}

// choose keeps the order of cpus.
func choose(cpus []cpu, ids []int) (unit, error) {
	for _, id := range ids {
		if !slices.ContainsFunc(cpus, func(c cpu) bool { return c.id == id }) {
			return nil, fmt.Errorf("cannot bind to CPU %d: the job may not use it, or there is none", id)
		}
	}
	return slices.DeleteFunc(slices.Clone(cpus), func(c cpu) bool { return !slices.Contains(ids, c.id) }), nil
}

// divide returns each rank's share of cpus, or nil if all are to have the whole.
func (p *Plan) divide(o Options, cpus unit, threads []int) []unit {
	ranks, width := len(threads), max(o.Width, 1)
	if ranks == 0 || o.Policy == None {
		return nil
	}
	if o.Policy == Auto {
		shares := equalShares(cpus, threads)
		if shares == nil || !p.claims.take(cpus) {
			p.claims.release(cpus)
			return nil
		}
		return shares
	}
	all := units(cpus, o.Policy)
	if o.Policy <= Core {
		all = p.freeFirst(all, ranks*width)
	}
	shares := make([]unit, ranks)
	for rank := range shares {
		first := rank * width
		if o.Policy > Core && width == 1 {
			// These are shared by design, and the kernel balances the load within each.
			first = rank * len(all) / ranks
		}
		for i := range min(width, len(all)) {
			shares[rank] = append(shares[rank], all[(first+i)%len(all)]...)
		}
	}
	return shares
}

// equalShares returns nil if some rank would have fewer CPUs than threads.
func equalShares(cpus []cpu, threads []int) []unit {
	ranks := len(threads)
	all := units(cpus, Core)
	if len(all) < ranks {
		all = units(cpus, HardwareThread)
	}
	shares := make([]unit, ranks)
	for rank := range shares {
		shares[rank] = slices.Concat(all[rank*len(all)/ranks : (rank+1)*len(all)/ranks]...)
		if len(shares[rank]) < threads[rank] {
			return nil
		}
	}
	return shares
}

// freeFirst claims some units and moves them to the front. The user asked for binding, so when the free
// ones run out the ranks go on to those of other jobs, and then start over.
func (p *Plan) freeFirst(all []unit, wanted int) []unit {
	var free, busy []unit
	for _, u := range all {
		if len(free) < wanted && p.claims.take(u) {
			free = append(free, u)
		} else {
			busy = append(busy, u)
		}
	}
	return slices.Concat(free, busy)
}

// CPUs returns a rank's CPU numbers, or nil if it is not bound.
func (p *Plan) CPUs(rank int) []int {
	if p.shares == nil || p.shares[rank] == nil {
		return nil
	}
	ids := make([]int, len(p.shares[rank]))
	for i, c := range p.shares[rank] {
		ids[i] = c.id
	}
	return ids
}

// Release lets other jobs be pinned to the plan's cores.
func (p *Plan) Release() {
	for core := range p.claims.sockets {
		p.claims.release(unit{{core: core}})
	}
}
