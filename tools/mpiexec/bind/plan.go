package bind

import (
	"os"
	"slices"

	"golang.org/x/sys/unix"
)

// A Plan gives each rank its CPUs, and keeps other jobs off them until it is released.
type Plan struct {
	shares []unit // by rank; nil if the job is not bound
	claims claims
}

// NewPlan divides the CPUs that this process may use. threads holds ThreadsWanted for each rank.
func NewPlan(policy Policy, threads []int) *Plan {
	var mask unix.CPUSet
	if policy == None || policy == Auto && len(threads) == 1 || unix.SchedGetaffinity(0, &mask) != nil {
		return &Plan{}
	}
	var allowed []int
	for id, count := 0, mask.Count(); len(allowed) < count; id++ {
		if mask.IsSet(id) {
			allowed = append(allowed, id)
		}
	}
	return plan(policy, threads, readTopology(os.DirFS("/sys/devices/system"), allowed), "@dunlin-core-")
}

func plan(policy Policy, threads []int, cpus []cpu, claimPrefix string) *Plan {
	p := &Plan{claims: claims{prefix: claimPrefix, sockets: map[int]int{}}}
	switch policy {
	case Auto:
		if p.shares = equalShares(cpus, threads); p.shares == nil || !p.claims.take(cpus) {
			p.shares = nil
			p.Release()
		}
	case Core, HardwareThread:
		p.shares = p.freeFirst(units(cpus, policy), len(threads))
	case NUMA, Socket:
		// These are shared by design, and the kernel balances the load within each.
		all := units(cpus, policy)
		for rank := range threads {
			p.shares = append(p.shares, all[rank*len(all)/len(threads)])
		}
	}
	return p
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

// freeFirst gives each rank one unit. The user asked for it, so when the free ones run out it goes
// on to those of other jobs, and then starts over.
func (p *Plan) freeFirst(all []unit, ranks int) []unit {
	var free, busy []unit
	for _, u := range all {
		if len(free) < ranks && p.claims.take(u) {
			free = append(free, u)
		} else {
			busy = append(busy, u)
		}
	}
	order := slices.Concat(free, busy)
	shares := make([]unit, ranks)
	for rank := range shares {
		shares[rank] = order[rank%len(order)]
	}
	return shares
}

// CPUs returns a rank's CPU numbers, or nil if it is not bound.
func (p *Plan) CPUs(rank int) []int {
	if p.shares == nil {
		return nil
	}
	ids := make([]int, len(p.shares[rank]))
	for i, c := range p.shares[rank] {
		ids[i] = c.id
	}
	return ids
}

// Release lets other jobs be pinned to the plan's cores.
func (p *Plan) Release() { p.claims.release() }
