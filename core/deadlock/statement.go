// Package deadlock proves that ranks wait for each other for good. Ranks that have waited for a while
// exchange statements over the job's own fabric, so it works under any launcher. Nothing here does
// I/O or reads a clock.
package deadlock

import (
	"fmt"
	"iter"
	"slices"
	"strings"

	"dunlin/core/site"
)

// A Rank is one in the job, as in MPI_COMM_WORLD.
type Rank = int32

// A Statement is what a rank says of itself while it can do nothing until a frame comes.
type Statement struct {
	Rank Rank
	// Serial changes whenever a thread begins or ends a long wait.
	Serial uint64
	Waits  []Wait // of its threads
	// Final is set in MPI_Finalize's barrier, which nobody leaves while another rank is outside.
	Final bool
	// Finals counts those that the rank has left: a job with sessions has several.
	Finals int
	// Background has the ranks whose frames could make this one send others without returning to
	// the program, as the next round of a nonblocking collective does.
	Background Ranks
	// Sent and Handled count the frames to and from each rank. Sent has Backlog added while any waits for room.
	Sent, Handled map[Rank]uint32
	// Withholds is set if the rank could let a sender go on by buffering its message.
	Withholds bool
	// Doubt says why the rank may go on all the same, if it may.
	Doubt string

	Host  string
	PID   int
	Hints []string // such as a message that nearly fits
}

// Add adds a thread's wait, and reports whether it was needed. It is not if a report would not show it,
// and it could end only when an earlier one could.
func (s *Statement) Add(w Wait) bool {
	if len(s.Waits) >= mostAtPlace && slices.ContainsFunc(s.Waits, w.endsWith) {
		return false
	}
	s.Waits = append(s.Waits, w)
	return true
}

func (w Wait) endsWith(other Wait) bool {
	return w.Any == other.Any && slices.EqualFunc(w.Needs, other.Needs, func(a, b Need) bool {
		return a.Internal == b.Internal && a.Bufferable == b.Bufferable && slices.Equal(a.From, b.From)
	})
}

// Backlog puts a count of sent frames beyond what the receiver can have handled. A smaller addition could agree
// with a later statement of the receiver's, made after only some of the waiting frames had followed.
const Backlog = 1 << 31

// A Wait is a call that ends once all of its needs are met, or with Any, one of them.
type Wait struct {
	Name, Call string // without and with the arguments
	Site       site.Site
	Any        bool
	Needs      []Need
}

// A Need is something that any one of some ranks could bring about.
type Need struct {
	From Ranks
	// Internal is set if that rank's progress could do so. Otherwise it takes a new call by its program.
	Internal bool
	// Bufferable is set for a send that waits only because that rank has not buffered it.
	Bufferable bool
	// Text completes "waits for". It is empty for a step of a collective's algorithm.
	Text string
}

// Ranks is a set, as ascending runs from a first rank to a last.
type Ranks [][2]Rank

// RanksOf returns the set of those listed.
func RanksOf(ranks ...Rank) (set Ranks) {
	for _, r := range slices.Sorted(slices.Values(ranks)) {
		if last := len(set) - 1; last >= 0 && r <= set[last][1]+1 {
			set[last][1] = r
		} else {
			set = append(set, [2]Rank{r, r})
		}
	}
	return set
}

// All yields the members in order.
func (set Ranks) All() iter.Seq[Rank] {
	return func(yield func(Rank) bool) {
		for _, run := range set {
			for r := int(run[0]); r <= int(run[1]); r++ {
				if !yield(Rank(r)) {
					return
				}
			}
		}
	}
}

func (set Ranks) single() bool { return len(set) == 1 && set[0][0] == set[0][1] }

// String returns "rank 3" or "ranks 0-2, 5", and cuts a long list short.
func (set Ranks) String() string {
	const most = 6
	if set.single() {
		return fmt.Sprint("rank ", set[0][0])
	}
	var runs []string
	for _, run := range set[:min(len(set), most)] {
		if run[0] == run[1] {
			runs = append(runs, fmt.Sprint(run[0]))
		} else {
			runs = append(runs, fmt.Sprint(run[0], "-", run[1]))
		}
	}
	text := "ranks " + strings.Join(runs, ", ")
	if len(set) > most {
		text += fmt.Sprintf(" and %d more", len(slices.Collect(set[most:].All())))
	}
	return text
}

// sets yields every set of ranks that the statement depends on.
func (s *Statement) sets(yield func(Ranks) bool) {
	for _, w := range s.Waits {
		for _, n := range w.Needs {
			if !yield(n.From) {
				return
			}
		}
	}
	for r := range s.Background.All() {
		if !yield(RanksOf(r)) {
			return
		}
	}
}
