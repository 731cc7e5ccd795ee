package bind

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"dunlin/fabric/sys/procfs"
)

// The default binding must not hold more threads on a rank's share than it has CPUs. A rank can show that
// it has more in three ways: on the command line, in the environment with which its MPI program starts,
// and by running them. The last two undo the binding.

var threadVariables = []string{
	"OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS", "GOTO_NUM_THREADS", "BLIS_NUM_THREADS",
	"NUMBA_NUM_THREADS", "NUMEXPR_NUM_THREADS", "JULIA_NUM_THREADS", "KOKKOS_NUM_THREADS", "RAYON_NUM_THREADS",
}

// ThreadsWanted returns the most threads that a rank's environment asks any runtime for. texts may hold
// more settings, as the arguments of env or sh -c do.
func ThreadsWanted(env map[string]string, texts ...string) int {
	most := 1
	for _, name := range threadVariables {
		most = max(most, teamSize(env[name]))
		for _, text := range texts {
			for _, rest := range strings.Split(text, name+"=")[1:] {
				rest = strings.TrimLeft(rest, `"'`)
				most = max(most, teamSize(strings.TrimSuffix(rest, strings.TrimLeft(rest, "0123456789,"))))
			}
		}
	}
	return most
}

// teamSize reads a list that gives the size of each level of nested teams.
func teamSize(list string) int {
	threads := 1
	for level := range strings.SplitSeq(list, ",") {
		if n, err := strconv.ParseUint(strings.TrimSpace(level), 10, 31); err == nil && n > 0 {
			threads = min(threads*int(n), 1<<30)
		}
	}
	return threads
}

// Joined checks the environment of a process that is in MPI_Init, since a wrapper may have changed it.
func (p *Plan) Joined(rank, pid int) {
	if p.wider == nil || p.wider[rank] == nil || pid == 0 {
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.undone {
		p.widen(func() []int { return []int{pid} }) // it may have been starting then
		return
	}
	if ThreadsWanted(procfs.Of(pid).Environment()) > len(p.shares[rank]) {
		p.undo()
		p.widen(func() []int { return []int{pid} }) // it may have left the session
	}
}

func (p *Plan) undo() {
	p.undone = true
	for _, cpus := range p.wider {
		p.claims.release(cpus)
	}
	p.widen(descendants)
}

// widen gives the bound threads of some processes their rank's wider set of CPUs. It repeats after any change,
// since threads may have been started meanwhile.
func (p *Plan) widen(processes func() []int) {
	for changed, rounds := true, 0; changed && rounds < 4; rounds++ {
		changed = false
		for _, t := range p.boundThreads(processes()) {
			changed = unix.SchedSetaffinity(t.id, new(p.wider[t.rank].mask())) == nil || changed
		}
	}
}

func (u unit) mask() (mask unix.CPUSet) {
	for _, c := range u {
		mask.Set(c.id)
	}
	return mask
}

type thread struct{ process, id, rank int }

// boundThreads leaves out those that the program or a wrapper has bound to other CPUs.
func (p *Plan) boundThreads(processes []int) (threads []thread) {
	rankOf := map[unix.CPUSet]int{}
	for rank, share := range p.shares {
		if p.wider[rank] != nil {
			rankOf[share.mask()] = rank
		}
	}
	for _, pid := range processes {
		for _, id := range threadsOf(pid) {
			var mask unix.CPUSet
			_ = unix.SchedGetaffinity(id, &mask) // one that has ended matches no share
			if rank, bound := rankOf[mask]; bound {
				threads = append(threads, thread{pid, id, rank})
			}
		}
	}
	return threads
}

// watchThreads undoes the default binding if two samples in a row find a rank oversubscribed. It samples more
// rarely as the job goes on, and the more threads there are, so that it costs next to nothing.
func (p *Plan) watchThreads(done <-chan struct{}) {
	const shortest, longest, perThread = 100 * time.Millisecond, 5 * time.Second, 2 * time.Millisecond
	began, pause, wasOversubscribed := time.Now(), shortest, false
	var ticks map[thread]int
	for {
		select {
		case <-done:
			return
		case <-time.After(pause):
		}
		var oversubscribed bool
		if ticks, oversubscribed = p.sample(ticks); oversubscribed && wasOversubscribed {
			p.mu.Lock()
			p.undo()
			p.mu.Unlock()
		}
		pause = min(max(time.Since(began)/10, time.Duration(len(ticks))*perThread, shortest), longest)
		if wasOversubscribed = oversubscribed && !wasOversubscribed; wasOversubscribed {
			pause = shortest
		}
	}
}

// sample returns each thread's processor time, and reports whether a rank has more busy threads than CPUs.
// A busy one is running or waiting to, and has had a quarter of the time of the busiest since before.
func (p *Plan) sample(before map[thread]int) (ticks map[thread]int, oversubscribed bool) {
	ticks = map[thread]int{}
	running := map[int][]int{}
	for _, t := range p.boundThreads(descendants()) {
		s := readStat(fmt.Sprintf("/proc/%d/task/%d/stat", t.process, t.id))
		if ticks[t] = s.ticks; s.running && s.ticks > before[t] {
			running[t.rank] = append(running[t.rank], s.ticks-before[t])
		}
	}
	for rank, used := range running {
		most := slices.Max(used)
		oversubscribed = oversubscribed || len(slices.DeleteFunc(used, func(n int) bool { return 4*n < most })) > len(p.shares[rank])
	}
	return ticks, oversubscribed
}
