package pmiserver

import "dunlin/core/boot/pmi"

// A Key names a value in one MPI_COMM_WORLD. When wrapper scripts run several MPI programs in turn, the
// nth process of each rank joins the nth world, even if other ranks are still in an earlier one.
type Key struct {
	World int
	Name  string
}

// Upstream leads to the parent's Store. Its answers come back through Found and Release.
type Upstream interface {
	Put(key Key, value string)
	Fetch(key Key)
	Arrive(world int)
}

// A Store holds what ranks have published, and their barriers. The stores of a job form a tree, whose
// root has every value. Each of the others has only those that were asked for below it, and asks for
// each once, so no host does work for pairs of ranks that never talk.
type Store struct {
	upstream Upstream // nil at the root
	members  int      // this host's ranks, and the stores just below it
	mapping  map[string]string
	values   map[Key]string
	fetching map[Key][]func(value string, found bool)
	waiting  map[int][]func() // in each world's barrier
}

// NewStore takes the value of pmi.MappingKey, and how many calls of Barrier complete one.
func NewStore(mapping string, members int, upstream Upstream) *Store {
	return &Store{
		upstream: upstream, members: members, mapping: pmi.SplitMapping(pmi.MappingKey, mapping),
		values: map[Key]string{}, fetching: map[Key][]func(string, bool){}, waiting: map[int][]func(){},
	}
}

// Put publishes a value. It reaches the root before any later barrier does.
func (s *Store) Put(key Key, value string) {
	s.values[key] = value
	if s.upstream != nil {
		s.upstream.Put(key, value)
	}
}

// Get calls answer, at once or from Found.
func (s *Store) Get(key Key, answer func(value string, found bool)) {
	value, found := s.mapping[key.Name]
	if !found {
		value, found = s.values[key]
	}
	if found || s.upstream == nil {
		answer(value, found)
	} else if s.fetching[key] = append(s.fetching[key], answer); len(s.fetching[key]) == 1 {
		s.upstream.Fetch(key)
	}
}

// Found takes the answer to a Fetch.
func (s *Store) Found(key Key, value string, found bool) {
	if found {
		s.values[key] = value
	}
	for _, answer := range s.fetching[key] {
		answer(value, found)
	}
	delete(s.fetching, key)
}

// Barrier calls proceed when every rank of the job has entered the barrier.
func (s *Store) Barrier(world int, proceed func()) {
	switch s.waiting[world] = append(s.waiting[world], proceed); {
	case len(s.waiting[world]) < s.members:
	case s.upstream != nil:
		s.upstream.Arrive(world)
	default:
		s.Release(world)
	}
}

// Release takes the answer to an Arrive.
func (s *Store) Release(world int) {
	for _, proceed := range s.waiting[world] {
		proceed()
	}
	delete(s.waiting, world)
}
