package collective

import "dunlin/core/request"

const CacheSize = planWays << planSetBits

func (p *Part) ClearCache() { clear(p.plans.sets[:]) }

// WatchCache returns a test of whether the next call's request has come from the cache.
func (p *Part) WatchCache() (hit func(*request.Request) bool) {
	turn, before := p.plans.turn, p.plans.sets
	return func(r *request.Request) bool {
		return r.Operation().(*plan).cached && turn == p.plans.turn && before == p.plans.sets
	}
}
