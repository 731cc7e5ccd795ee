package remote

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"dunlin/core/version"
	"dunlin/fabric/sys/limit"
	"dunlin/tools/mpiexec/hosts"
	"dunlin/tools/mpiexec/link"
	"dunlin/tools/mpiexec/proc"
)

// The only argument of an mpiexec that is an agent.
const (
	shellFlag = "--dunlin-agent"
	slurmFlag = "--dunlin-slurm-agent"
)

// release must be the same at both ends of a link. The number changes with the messages.
const release = version.Dunlin + "/6"

const defaultFanout = 32

// An Agent is an mpiexec that has been told to start on another host.
type Agent interface {
	// Await returns when it has, or with the reason why it has not.
	Await() (link.Stream, error)
	// ErrorOutput returns what ssh or srun has printed about its end, if anything.
	ErrorOutput() string
	// Cancel stops waiting for it.
	Cancel()
}

// A Group is the agents that one process has started.
type Group struct {
	Agents    []Agent
	launchers []*launcher
}

// Resolve chooses the method for a job's hosts, and finds its command. It returns the names by which
// that knows the hosts.
func (o *Options) Resolve(names []string, getenv func(string) string) ([]string, error) {
	nodes := slurmNames(names, getenv)
	if o.Method == "" {
		o.Method = SSH
		if nodes != nil && (o.Command == nil || filepath.Base(o.Command[0]) == "srun") {
			o.Method = Slurm
		}
	}
	if o.Method == Slurm && nodes != nil {
		names = nodes
	}
	if o.Method == Fork {
		return names, nil
	}
	if o.Command == nil {
		o.Command = []string{map[Method]string{SSH: "ssh", RSH: "rsh", Slurm: "srun"}[o.Method]}
	}
	here, _ := os.Getwd()
	path, err := proc.Find(o.Command[0], getenv("PATH"), here)
	if err != nil {
		return nil, fmt.Errorf("cannot run %s, to reach other hosts: %w", o.Command[0], err)
	}
	o.Command[0] = path
	return names, nil
}

// slurmNames returns nil unless every host is in the allocation.
func slurmNames(names []string, getenv func(string) string) []string {
	allocated, _ := hosts.Slurm(getenv)
	wanted := make(hosts.List, len(names))
	for i, name := range names {
		wanted[i].Name = name
	}
	all, known := hosts.NewNames(allocated, wanted), map[string]string{}
	for _, node := range allocated {
		known[all.Key(node.Name)] = node.Name
	}
	nodes := make([]string, len(names))
	for i, name := range names {
		if nodes[i] = known[all.Key(name)]; nodes[i] == "" {
			return nil
		}
	}
	return nodes
}

// Split divides some hosts into branches. This process starts the first of each, and that the others.
func Split[Host any](o Options, all []Host) [][]Host {
	count := min(len(all), cmp.Or(o.Fanout, defaultFanout))
	if o.Method == Slurm {
		count = len(all) // srun has a tree of its own
	}
	branches := make([][]Host, count)
	for i := range branches {
		branches[i] = all[i*len(all)/count : (i+1)*len(all)/count]
	}
	return branches
}

// Start starts an agent on each host, and does not wait for them.
func Start(o Options, logins []string) (*Group, error) {
	group := &Group{}
	if len(logins) == 0 {
		return group, nil
	}
	self, err := proc.Self()
	if err != nil {
		return group, err
	}
	if o.Method == Slurm {
		return group, group.startStep(o, self, logins)
	}
	for _, login := range logins {
		agent, err := startShell(o, self, login)
		if err != nil {
			return group, fmt.Errorf("cannot reach %s: %w", login, err)
		}
		group.Agents, group.launchers = append(group.Agents, agent), append(group.launchers, agent.launcher)
	}
	return group, nil
}

// Close gives ssh or srun a moment to end by itself, once the agents' links are closed.
func (g *Group) Close() {
	var closing sync.WaitGroup
	for _, s := range g.launchers {
		closing.Go(s.close)
	}
	closing.Wait()
}

// Connect returns the stream to the mpiexec that started this one, if args make it an agent.
func Connect(args []string) (stream link.Stream, isAgent bool, err error) {
	switch {
	case slices.Equal(args, []string{shellFlag}):
		stream, err = connectByShell()
	case slices.Equal(args, []string{slurmFlag}):
		stream, err = connectByTCP()
	default:
		return stream, false, nil
	}
	return stream, true, err
}

// startLimit is generous because a login may wait for a slow file server.
func (o Options) startLimit() time.Duration { return 4 * o.DeadAfter }

// expire returns a channel that is closed when this process has run for some time, or never for 0.
// Time for which it is stopped does not count.
func expire(length time.Duration) <-chan struct{} {
	if length == 0 {
		return nil
	}
	return limit.NewTimer(length).C
}
