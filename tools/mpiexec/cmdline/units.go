package cmdline

import (
	"cmp"
	"fmt"
	"slices"
	"sync"

	"dunlin/tools/mpiexec/bind"
	"dunlin/tools/mpiexec/place"
)

// A UnitCounter returns how many units of a kind each of some hosts has, among the CPUs that options leave.
type UnitCounter func(list []place.Host, kind bind.Policy, options bind.Options) ([]int, error)

// A unitCache remembers the counts, for a job and those that it spawns.
type unitCache struct {
	count UnitCounter

	mu    sync.Mutex
	known map[string]unitCount
}

type unitCount struct {
	units   int
	warning string
}

// CountUnitsWith lets Layout ask other hosts what they have, where ppr or PE= makes that matter.
// Otherwise it takes each to be like this one.
func (c *Command) CountUnitsWith(count UnitCounter) {
	if c.unitCache == nil {
		c.unitCache = &unitCache{count: count, known: map[string]unitCount{}}
	}
}

// withUnitCounts gives rules a way to count the hosts' units. Unless mayAsk is set, it uses only cached counts.
func (c *Command) withUnitCounts(rules place.Rules, options *bind.Options, mayAsk bool) place.Rules {
	kind, cpus := cmp.Or(rules.Unit, bind.Core), bind.Options{Only: options.Only, Excluded: options.Excluded}
	rules.Units = func(list []place.Host) []int {
		units := slices.Repeat([]int{bind.Count(kind, cpus)}, len(list))
		if c.unitCache == nil || len(list) == 1 && list[0].Local {
			return units
		}
		for i, count := range c.unitCache.counts(list, kind, cpus, mayAsk) {
			if units[i] = cmp.Or(count.units, units[i]); count.warning != "" {
				c.warn(count.warning)
			}
		}
		return units
	}
	return rules
}

func (u *unitCache) counts(list []place.Host, kind bind.Policy, cpus bind.Options, mayAsk bool) []unitCount {
	question := fmt.Sprint(" ", kind, cpus.Only, cpus.Excluded)
	recall := func() (all []unitCount) {
		u.mu.Lock()
		defer u.mu.Unlock()
		for _, host := range list {
			all = append(all, u.known[host.Login()+question])
		}
		return all
	}
	if all := recall(); !mayAsk || !slices.Contains(all, unitCount{}) {
		return all
	}
	units, err := u.count(list, kind, cpus)
	u.mu.Lock()
	for i, host := range list {
		if err != nil {
			u.known[host.Login()+question] = unitCount{warning: "taking every host to have the CPUs of this one, since not all have answered: " + err.Error()}
		} else {
			u.known[host.Login()+question] = unitCount{units: units[i]}
		}
	}
	u.mu.Unlock()
	return recall()
}
