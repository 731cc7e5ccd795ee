package place

import (
	"fmt"
	"strings"

	"k8s.io/utils/cpuset"

	"dunlin/core/boot/pmi"
)

// A Layout is a whole job's placement.
type Layout struct {
	Hosts    []Host // those that have ranks, in the order of their first
	Size     int
	Warnings []string
}

// A Host is a machine and its share of a job.
type Host struct {
	Name, User string
	Local      bool // it is the one that mpiexec runs on, and the user is mpiexec's
	Ranks      []Rank
}

// A Rank is a number in MPI_COMM_WORLD, and the position of its program on the command line.
type Rank struct{ Number, Program int }

// Mapping returns the layout as PMI gives it to the ranks.
func (l *Layout) Mapping() string {
	hostOf := make([]int, l.Size)
	for index, host := range l.Hosts {
		for _, rank := range host.Ranks {
			hostOf[rank.Number] = index
		}
	}
	return pmi.FormatMapping(hostOf)
}

// String gives each host a line, such as "node7: ranks 0-3,8".
func (l *Layout) String() string {
	var text strings.Builder
	for _, host := range l.Hosts {
		fmt.Fprintf(&text, "%s: ranks %s\n", host.Login(), cpuset.New(host.Numbers()...))
	}
	return text.String()
}

// HostNames returns the name of each host.
func (l *Layout) HostNames() []string {
	names := make([]string, len(l.Hosts))
	for i, host := range l.Hosts {
		names[i] = host.Name
	}
	return names
}

// Numbers returns those of the host's ranks, which rise.
func (h Host) Numbers() []int {
	numbers := make([]int, len(h.Ranks))
	for i, rank := range h.Ranks {
		numbers[i] = rank.Number
	}
	return numbers
}

// Login returns the host as ssh takes it.
func (h Host) Login() string { return strings.TrimPrefix(h.User+"@"+h.Name, "@") }
