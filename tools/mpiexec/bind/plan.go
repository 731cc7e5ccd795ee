package bind

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"sync"

	"dunlin/fabric/sys/procfs"
)

// A Rank is one of a host's. Those that point to the same Options are bound together.
type Rank struct {
	Number  int // in the job
	Threads int // from ThreadsWanted
	Options *Options
}

// A Plan gives each rank its CPUs, and keeps other jobs off them until it is released.
type Plan struct {
	Warnings []string // about what was asked for and cannot be had

	shares []unit // by the rank's number on the host; nil if the job is not bound
	wider  []unit // likewise, what it gets if the default binding is undone; nil if it was asked for
	done   chan struct{}

	mu     sync.Mutex
	claims claims
	undone bool
}

var system = os.DirFS("/sys/devices/system")

// Divide divides the CPUs that this process may use.
func Divide(ranks []Rank) (*Plan, error) {
	asked, kinds := false, []Policy{}
	for _, r := range ranks {
		o := r.Options
		asked = asked || o.Policy > None || o.Policy == Auto && o.Spread != Auto || o.Restricted() || o.Listed != nil
		kinds = append(kinds, o.Policy, o.Spread)
	}
	if !asked && (len(ranks) < 2 || !slices.ContainsFunc(ranks, func(r Rank) bool { return r.Options.Policy == Auto })) {
		return &Plan{}, nil
	}
	cpus, warnings := allowedCPUs(kinds...)
	switch {
	case len(cpus) == 0 && asked:
		return nil, errors.New("cannot bind the ranks, because the kernel does not say which CPUs the job may use")
	case len(cpus) == 0:
		return &Plan{}, nil
	}
	p, err := plan(ranks, cpus, "@dunlin-core-")
	if err != nil {
		return nil, err
	}
	p.Warnings = append(p.Warnings, warnings...)
	if slices.ContainsFunc(p.wider, func(u unit) bool { return u != nil }) {
		p.done = make(chan struct{})
		go p.watchThreads(p.done)
	}
	return p, nil
}

// Count returns how many units of a kind this process has to give out.
func Count(kind Policy, o Options) int {
	cpus, _ := allowedCPUs(kind)
	cpus, _ = o.usable(cpus) // binding will say what is wrong
	return max(len(units(cpus, kind)), 1)
}

func allowedCPUs(kinds ...Policy) (cpus []cpu, warnings []string) {
	cpus = readTopology(system, procfs.AllowedCPUs())
	for i, level := range []Policy{L2Cache, L3Cache} {
		if slices.Contains(kinds, level) && !readCaches(system, cpus, level) {
			warnings = append(warnings, fmt.Sprintf("the kernel describes no l%dcache, so each core counts as one", i+2))
		}
	}
	return cpus, warnings
}

func plan(ranks []Rank, cpus []cpu, claimPrefix string) (*Plan, error) {
	p := &Plan{
		shares: make([]unit, len(ranks)), wider: make([]unit, len(ranks)),
		claims: claims{prefix: claimPrefix, sockets: map[int]int{}},
	}
	var order []*Options
	members := map[*Options][]int{}
	for i, r := range ranks {
		if members[r.Options] == nil {
			order = append(order, r.Options)
		}
		members[r.Options] = append(members[r.Options], i)
	}
	for _, o := range order {
		g := group{Plan: p, Options: *o, ranks: ranks, alone: len(order) == 1, taken: slices.Concat(p.shares...)}
		if err := g.bind(members[o], cpus); err != nil {
			p.Release()
			return nil, err
		}
	}
	return p, nil
}

// CPUs returns a rank's CPU numbers, or nil if it is not bound.
func (p *Plan) CPUs(rank int) []int {
	p.mu.Lock()
	defer p.mu.Unlock()
	switch {
	case p.shares == nil:
		return nil
	case p.undone && p.wider[rank] != nil:
		return p.wider[rank].ids()
	}
	return p.shares[rank].ids()
}

// Release lets other jobs be pinned to the plan's cores.
func (p *Plan) Release() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.done != nil {
		close(p.done)
		p.done = nil
	}
	for core := range p.claims.sockets {
		p.claims.release(unit{{core: core}})
	}
}
