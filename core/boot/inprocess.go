package boot

import (
	"fmt"
	"maps"
	"sync"
)

// InProcess returns the ranks of a job that lives in this process, one for each goroutine.
// After an Abort, Barrier fails on every rank.
func InProcess(size int) []Job { return InProcessOn(make([]int, size)) }

// InProcessOn is InProcess with a layout: ranks share a host if they have the same number in hosts.
func InProcessOn(hosts []int) []Job {
	size := len(hosts)
	shared := &localLauncher{layout: newLayout(hosts), size: size, staged: map[entry]string{}, visible: map[entry]string{}}
	shared.changed.L = &shared.mu
	jobs := make([]Job, size)
	for rank := range jobs {
		jobs[rank] = &localRank{localLauncher: shared, rank: rank}
	}
	return jobs
}

type entry struct {
	rank int
	key  string
}

// A localLauncher stands in for the launcher.
type localLauncher struct {
	layout
	size int

	mu      sync.Mutex
	changed sync.Cond
	staged  map[entry]string // hidden until the next barrier, as the strictest launchers do
	visible map[entry]string
	arrived int
	rounds  int
	aborted error
}

type localRank struct {
	*localLauncher
	rank int
}

func (r *localRank) Rank() int         { return r.rank }
func (r *localRank) Size() int         { return r.size }
func (r *localRank) UniverseSize() int { return r.size }
func (r *localRank) Launched() bool    { return false }
func (r *localRank) Leave(int, bool)   {}
func (r *localRank) Finalize() error   { return nil }

func (r *localRank) Facts() Facts {
	return Facts{Rank: r.rank, Size: r.size, AppSize: r.size, UniverseSize: r.size}
}

func (r *localRank) Put(key, value string) error {
	if err := checkEntry(key, value); err != nil {
		return err
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.staged[entry{r.rank, key}] = value
	return nil
}

func (r *localRank) Barrier() error {
	r.mu.Lock()
	defer r.mu.Unlock()
	round := r.rounds
	if r.arrived++; r.arrived == r.size && r.aborted == nil {
		maps.Copy(r.visible, r.staged)
		clear(r.staged)
		r.arrived = 0
		r.rounds++
		r.changed.Broadcast()
	}
	for r.rounds == round {
		if r.aborted != nil {
			return r.aborted
		}
		r.changed.Wait()
	}
	return nil
}

func (r *localRank) Get(rank int, key string) (string, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	value, ok := r.visible[entry{rank, key}]
	if !ok {
		return "", errNoKey(key)
	}
	return value, nil
}

func (r *localRank) Abort(status int, reason string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.aborted == nil {
		r.aborted = fmt.Errorf("rank %d %s (status %d)", r.rank, reason, ExitStatus(status))
	}
	r.changed.Broadcast()
}
