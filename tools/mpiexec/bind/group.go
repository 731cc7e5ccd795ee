package bind

import (
	"errors"
	"fmt"
	"slices"
)

// A group binds those ranks of a host that have the same options.
type group struct {
	*Plan
	Options
	ranks []Rank // all the host's
	alone bool   // there is no other group
	taken unit   // by the groups before it
}

func (g *group) bind(members []int, allowed []cpu) error {
	// A site sets Intel MPI's variables for whole hosts, and that MPI runs a job on a part of one all the same.
	cpus, err := g.usable(allowed)
	if errors.Is(err, errAllExcluded) {
		g.Warnings, g.Excluded = append(g.Warnings, fmt.Sprintf("%v, so it is ignored", err)), nil
		cpus, err = g.usable(allowed)
	}
	switch {
	case err != nil:
		return err
	case g.Listed != nil || g.Slots != nil:
		if err = g.bindListed(members, cpus); err == nil || g.ListedBy == "" || g.Slots != nil {
			return err
		}
		g.Warnings = append(g.Warnings, fmt.Sprintf("ignoring %s: %v", g.ListedBy, err))
		for _, rank := range members {
			g.shares[rank] = nil
		}
	case g.ByNumber:
		cpus = slices.SortedFunc(slices.Values(cpus), func(a, b cpu) int { return a.id - b.id })
	}
	domains := []unit{cpus}
	if g.Spread != Auto && g.Policy != None {
		domains = nil
		for some := range slices.Chunk(units(cpus, g.Spread), max(g.Step, 1)) {
			domains = append(domains, slices.Concat(some...))
		}
	}
	for i, ranks := range g.distribute(members, len(domains)) {
		domain := domains[i]
		var shares []unit
		switch {
		case len(ranks) == 0 || g.Policy == None:
		case g.Policy == Auto:
			shares = g.shareEqually(domain, ranks)
		case g.Spread != Auto && g.Policy > g.Spread && g.Width <= 1:
			shares = slices.Repeat([]unit{enclosing(domain, units(cpus, g.Policy))}, len(ranks))
		default:
			if shares, err = g.giveUnits(domain, len(ranks)); err != nil {
				return err
			}
		}
		for k, rank := range ranks {
			if shares != nil {
				g.shares[rank] = shares[k]
			} else if len(domain) < len(allowed) {
				g.shares[rank] = domain
			}
		}
	}
	return nil
}

var errAllExcluded = errors.New("I_MPI_PIN_PROCESSOR_EXCLUDE_LIST leaves no CPU")

// usable returns those of cpus that the options allow, in the same order.
func (o *Options) usable(cpus []cpu) (_ unit, err error) {
	if o.Only != nil {
		if cpus, err = choose(cpus, o.Only); err != nil {
			return nil, err
		}
	}
	if cpus = slices.DeleteFunc(slices.Clone(cpus), func(c cpu) bool { return slices.Contains(o.Excluded, c.id) }); len(cpus) == 0 {
		return nil, errAllExcluded
	}
	return cpus, nil
}

// choose returns the CPUs with these ids, in the order of cpus.
func choose(cpus unit, ids []int) (unit, error) {
	for _, id := range ids {
		if !cpus.has(id) {
			return nil, fmt.Errorf("cannot bind to CPU %d: the job may not use it, or there is none", id)
		}
	}
	return slices.DeleteFunc(slices.Clone(cpus), func(c cpu) bool { return !slices.Contains(ids, c.id) }), nil
}

func (g *group) bindListed(members []int, cpus unit) (err error) {
	var listed [][]int
	for _, ids := range g.Listed {
		if ids = slices.DeleteFunc(slices.Clone(ids), func(id int) bool { return slices.Contains(g.Excluded, id) }); len(ids) > 0 {
			listed = append(listed, ids)
		}
	}
	for i, rank := range members {
		switch number := g.ranks[rank].Number; {
		case g.Slots != nil:
			if g.shares[rank], err = g.Slots[number].find(cpus, g.Policy); err != nil {
				err = fmt.Errorf("the rankfile's slot for rank %d: %w", number, err)
			}
		case listed == nil:
			err = errors.New("I_MPI_PIN_PROCESSOR_EXCLUDE_LIST leaves none of the CPUs that are listed")
		default:
			g.shares[rank], err = choose(cpus, listed[i%len(listed)])
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// distribute returns the ranks of each domain.
func (g *group) distribute(members []int, domains int) [][]int {
	counts, assigned := make([]int, domains), make([][]int, domains)
	for i := range members {
		counts[i/max(g.PerUnit, 1)%domains]++
	}
	domain := 0
	for _, rank := range members {
		for len(assigned[domain]) == counts[domain] {
			domain = (domain + 1) % domains
		}
		if assigned[domain] = append(assigned[domain], rank); g.Cyclic {
			domain = (domain + 1) % domains
		}
	}
	return assigned
}

// enclosing joins the larger units that a domain is a part of.
func enclosing(domain unit, larger []unit) (whole unit) {
	for _, u := range larger {
		if slices.ContainsFunc(domain, func(c cpu) bool { return u.has(c.id) }) {
			whole = append(whole, u...)
		}
	}
	return whole
}

// shareEqually returns each rank's share of cpus, or nil if the ranks are better left unbound.
func (g *group) shareEqually(cpus unit, ranks []int) []unit {
	all := units(cpus, Core)
	if len(all) < len(ranks) {
		all = units(cpus, HardwareThread)
	}
	shares := make([]unit, len(ranks))
	for i, rank := range ranks {
		first := i * len(all) / len(ranks)
		end := (i + 1) * len(all) / len(ranks)
		if g.Forced {
			end = max(end, first+1)
		}
		if shares[i] = slices.Concat(all[first:end]...); !g.Forced && (!g.alone || len(shares[i]) < g.ranks[rank].Threads) {
			return nil
		}
	}
	if free := g.claims.take(cpus); g.Forced {
		return shares
	} else if !free {
		g.claims.release(cpus)
		return nil
	}
	for i, rank := range ranks {
		if len(shares[i]) < len(cpus) {
			g.wider[rank] = cpus
		}
	}
	return shares
}

// giveUnits returns each rank's units of the Policy.
func (g *group) giveUnits(cpus unit, ranks int) ([]unit, error) {
	all, width := units(cpus, g.Policy), max(g.Width, 1)
	if err := g.checkOverload(cpus, ranks, width); err != nil {
		return nil, err
	}
	if g.Policy <= Core {
		all = g.freeFirst(all, ranks*width)
	}
	shares := make([]unit, ranks)
	for rank := range shares {
		first := rank * width
		if g.Policy > Core && width == 1 {
			// These are shared by design, and the kernel balances the load within each.
			first = rank * len(all) / ranks
		}
		for i := range min(width, len(all)) {
			shares[rank] = append(shares[rank], all[(first+i)%len(all)]...)
		}
	}
	return shares, nil
}

func (g *group) checkOverload(cpus unit, ranks, width int) error {
	kind := g.Policy
	if width == 1 {
		kind = min(kind, Core)
	}
	there := len(units(cpus, kind))
	if ranks*width <= there {
		return nil
	}
	name := map[Policy]string{HardwareThread: "hwthread", Core: "core", L2Cache: "l2cache", L3Cache: "l3cache", NUMA: "numa", Socket: "socket"}[kind]
	text := fmt.Sprintf("binding %d ranks to %s:%d takes %d of those, and they have %d", ranks, name, width, ranks*width, there)
	switch {
	case g.Overload == RefuseOverload:
		return errors.New(text + " (no-overload rules out sharing them)")
	case g.Overload == WarnIfWide && width > 1 && len(g.Warnings) == 0:
		g.Warnings = append(g.Warnings, text+", so they share or get fewer")
	}
	return nil
}

// freeFirst claims some units and moves them to the front. The user asked for binding, so when the free
// ones run out the ranks go on to those of other jobs, and then start over.
func (g *group) freeFirst(all []unit, wanted int) []unit {
	var free, busy, ours []unit
	for _, u := range all {
		switch {
		case g.taken.has(u[0].id):
			ours = append(ours, u)
		case len(free) < wanted && g.claims.take(u):
			free = append(free, u)
		default:
			busy = append(busy, u)
		}
	}
	return slices.Concat(free, busy, ours)
}
