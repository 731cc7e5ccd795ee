package place

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"dunlin/tools/mpiexec/hosts"
)

// A machine is a host, however often and by whichever name the lists mention it.
type machine struct {
	Host
	self         bool // whoever the user is
	guessed      bool // that it is this host
	index        int  // in the Layout, or -1
	given, limit int  // ranks so far, and the most that it may have, or 0
}

func (m *machine) full() bool { return m.limit > 0 && m.given >= m.limit }

// A registry has the machines of one job.
type registry struct {
	names    hosts.Names
	byKey    map[string]*machine
	warnings []string
}

// register makes a machine of each host, under its first name.
func register(programs []Request, common hosts.List) (*registry, error) {
	lists := []hosts.List{common}
	for _, p := range programs {
		lists = append(lists, p.Hosts)
	}
	r := &registry{names: hosts.NewNames(lists...), byKey: map[string]*machine{}}
	for _, entry := range slices.Concat(lists...) {
		key := r.names.Key(entry.Name)
		m := r.byKey[key]
		if m == nil {
			m = &machine{Host: Host{Name: entry.Name}, self: key == hosts.SelfKey, index: -1}
			r.byKey[key] = m
		}
		if m.self && !m.guessed && r.names.Guessed(entry.Name) {
			m.guessed = true
			r.warnings = append(r.warnings, fmt.Sprintf("taking %s for this host, %s, since it has no known address", entry.Name, hosts.Self()))
		}
		if m.User = cmp.Or(m.User, entry.User); entry.User != "" && entry.User != m.User {
			return r, fmt.Errorf("%s is named with two users, %s and %s, and a host's ranks have one", m.Name, m.User, entry.User)
		}
		m.Local = m.self && hosts.IsCaller(m.User)
	}
	return r, nil
}

// A block is some slots that follow each other on one host.
type block struct {
	*machine
	slots int
}

// blocks also reports whether the user has said how many slots there are.
func (r *registry) blocks(list hosts.List, rules Rules) (blocks []block, stated bool) {
	seen := map[*machine]bool{}
	for _, entry := range list {
		m := r.byKey[r.names.Key(entry.Name)]
		if rules.NoLocal && m.self || (rules.PerHost > 0 || rules.PerUnit > 0) && seen[m] {
			continue
		}
		slots := cmp.Or(rules.PerHost, entry.Slots, entry.MaxSlots)
		if rules.Sequential && rules.PerHost == 0 {
			slots = 1
		}
		stated = stated || slots > 0 || seen[m]
		seen[m], m.limit = true, max(m.limit, entry.MaxSlots)
		blocks = append(blocks, block{m, max(slots, 1)})
	}
	return blocks, stated
}

// distribute returns the host of each of count ranks, or of one for each slot if count is 0.
func (r *registry) distribute(list hosts.List, count int, rules Rules) ([]*machine, error) {
	blocks, stated := r.blocks(list, rules)
	if len(blocks) == 0 {
		return nil, errors.New("no host is left once this one is left out")
	}
	blocks, err := fitUnits(blocks, stated, count, rules)
	if err != nil {
		return nil, err
	}
	slots := total(blocks)
	switch count = cmp.Or(count, slots); {
	case count > RanksMax:
		return nil, errTooManyRanks
	case !stated && rules.PerUnit == 0:
		for i := range blocks {
			blocks[i].slots = (count + len(blocks) - 1 - i) / len(blocks)
		}
	case rules.Strict && count > slots:
		return nil, fmt.Errorf("%d ranks do not fit in %d slots, and oversubscribing is ruled out", count, slots)
	case rules.Capped && count > slots:
		r.warnings = append(r.warnings, fmt.Sprintf("ppr or npernode allows %d ranks, so for %d the hosts get more than it says", slots, count))
	}
	if rules.Cyclic {
		blocks = merged(blocks)
	}
	places := make([]*machine, 0, count)
	// When the slots run out, the list starts over.
	for before := -1; len(places) < count; {
		if before == len(places) {
			return nil, fmt.Errorf("%d ranks do not fit: max_slots allows %d", count, len(places))
		}
		before = len(places)
		places = fill(places, blocks, rules.Cyclic)
	}
	return renumber(places, rules.Numbering), nil
}

// fill goes through the blocks' slots once, or until places is at its capacity.
func fill(places []*machine, blocks []block, cyclic bool) []*machine {
	for waiting := slices.Clone(blocks); len(waiting) > 0 && len(places) < cap(places); {
		b := waiting[0]
		if b.slots == 0 || b.full() {
			waiting = waiting[1:]
			continue
		}
		places = append(places, b.machine)
		b.given++
		if waiting[0].slots--; cyclic {
			waiting = append(waiting[1:], waiting[0])
		}
	}
	return places
}

// merged makes one block of each host's.
func merged(blocks []block) []block {
	var whole []block
	position := map[*machine]int{}
	for _, b := range blocks {
		if _, seen := position[b.machine]; !seen {
			position[b.machine] = len(whole)
			whole = append(whole, block{machine: b.machine})
		}
		whole[position[b.machine]].slots += b.slots
	}
	return whole
}

func renumber(places []*machine, numbering Numbering) []*machine {
	if numbering == AsPlaced {
		return places
	}
	singles := make([]block, len(places))
	for i, m := range places {
		singles[i] = block{m, 1}
		m.given--
	}
	return fill(places[:0], merged(singles), numbering == InTurn)
}
