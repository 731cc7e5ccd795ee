// Package dyn connects the processes of different jobs: by spawning, at ports, and through groups
// that have members in common. docs/dynamic-processes.md has the rules that it keeps.
package dyn

import (
	"bytes"
	"cmp"
	"fmt"
	"iter"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"golang.org/x/sys/unix"

	"dunlin/core/boot"
	"dunlin/core/comm"
	"dunlin/core/group"
	"dunlin/core/p2p"
	"dunlin/fabric/interjob"
)

// Config is what a Directory needs from its process.
type Config struct {
	Job     boot.Job
	Key     interjob.JobKey
	Engine  *p2p.Engine
	Network interjob.Network // the engine's fabric includes it
	// Groups visits those that the program has handles for.
	Groups iter.Seq[*group.Group]
}

// A Directory is one process's knowledge of other jobs. Its methods need the engine's lock.
type Directory struct {
	Config
	own     contact
	remotes map[group.Process]*remote
	jobs    map[interjob.JobKey]*job
	hosts   int // numbers given out, own job's included

	ports     map[string]interjob.Port
	launchers []int // the pids of the mpiexecs that this process has started, and not reaped
	spawned   int
}

// A contact is what a process tells those that it meets.
type contact struct {
	interjob.Identity
	jobSize, host int32
	context       uint32 // its id for the communicator that is being made
	address       [interjob.MaxAddress + 1]byte
	name          [160]byte
}

type remote struct {
	interjob.Identity
	job  *job
	host int
	name string
}

// A job is another than this process's own.
type job struct {
	key     interjob.JobKey
	size    int
	hosts   map[int32]int // from its numbers to this process's
	remotes int
	held    bool // some context has a member from it
}

// New returns a directory that knows no other job yet.
func New(config Config) *Directory {
	d := &Directory{
		Config: config, remotes: map[group.Process]*remote{}, jobs: map[interjob.JobKey]*job{},
		hosts: config.Job.Size(), ports: map[string]interjob.Port{},
	}
	rank := d.Job.Rank()
	d.own = contact{Identity: d.identity(group.Process(rank)), jobSize: int32(d.Job.Size()), host: int32(d.Job.Host(rank))}
	copy(d.own.address[:], d.Network.Address())
	copy(d.own.name[:len(d.own.name)-1], describe(d.Job))
	d.Engine.Released = d.released
	return d
}

// describe returns what other jobs call this process.
func describe(job boot.Job) string {
	host, _ := os.Hostname() // only messages need these
	program, _ := os.Executable()
	which := "another job"
	if name := boot.SpawnInfoOf(job).Name; name != "" {
		which = "spawned job " + name
	}
	return fmt.Sprintf("rank %d of %s (%.32s, pid %d on %s)", job.Rank(), which, filepath.Base(program), os.Getpid(), host)
}

// Name returns what messages call a process of another job, or "" for any other.
func (d *Directory) Name(p group.Process) string {
	if g := d.remotes[p]; g != nil {
		return g.name
	}
	return ""
}

// Host is group.HostOf for a process of another job. Jobs share no memory, so they count as sharing no host.
func (d *Directory) Host(p group.Process) int { return d.remotes[p].host }

func (d *Directory) identity(p group.Process) interjob.Identity {
	if g := d.remotes[p]; g != nil {
		return g.Identity
	}
	return interjob.Identity{Job: d.Key, Rank: p}
}

// Compare orders two processes as every other process does.
func (d *Directory) Compare(a, b group.Process) int {
	x, y := d.identity(a), d.identity(b)
	return cmp.Or(bytes.Compare(x.Job[:], y.Job[:]), cmp.Compare(x.Rank, y.Rank))
}

// admit returns the number of the process that a contact is from.
func (d *Directory) admit(c *contact) (group.Process, error) {
	name := unix.ByteSliceToString(c.name[:])
	if c.Job == d.Key {
		if uint(c.Rank) >= uint(d.Job.Size()) {
			return 0, fmt.Errorf("%s claims to be of this job", name)
		}
		return c.Rank, nil
	}
	p, err := d.Network.Introduce(c.Identity, unix.ByteSliceToString(c.address[:]), name)
	if err != nil || d.remotes[p] != nil {
		return p, err
	}
	j := d.jobs[c.Job]
	if j == nil {
		j = &job{key: c.Job, size: int(c.jobSize), hosts: map[int32]int{}}
		d.jobs[c.Job] = j
	}
	if j.remotes++; j.hosts[c.host] == 0 {
		j.hosts[c.host] = d.hosts
		d.hosts++
	}
	d.remotes[p] = &remote{Identity: c.Identity, job: j, host: j.hosts[c.host], name: name}
	return p, nil
}

// remotesIn visits the members of some groups that are from other jobs. A group may be nil.
func (d *Directory) remotesIn(groups ...*group.Group) iter.Seq2[group.Process, *remote] {
	return func(yield func(group.Process, *remote) bool) {
		for _, g := range slices.Compact(groups) {
			if g == nil || g.Below(d.Job.Size()) {
				continue
			}
			for rank := range g.Size() {
				if p := g.Process(rank); d.remotes[p] != nil && !yield(p, d.remotes[p]) {
					return
				}
			}
		}
	}
}

func (d *Directory) jobsIn(c *p2p.Context) map[*job][]group.Process {
	jobs := map[*job][]group.Process{}
	for p, g := range d.remotesIn(c.Local.Group, c.Remote.Group) {
		jobs[g.job] = append(jobs[g.job], p)
	}
	return jobs
}

// Offset returns where this job starts if the ranks of all the jobs in c are numbered through.
func (d *Directory) Offset(c *comm.Comm) (offset int) {
	for j := range d.jobsIn(c.Context) {
		if bytes.Compare(j.key[:], d.Key[:]) < 0 {
			offset += j.size
		}
	}
	return offset
}

// Among returns what stands in for the world in making a communicator from groups with members of other jobs.
func (d *Directory) Among(world *comm.Comm, members *group.Group) (_ *comm.Comm, suffix string) {
	processes := slices.SortedFunc(slices.Values(members.Members()), d.Compare)
	who := make([]interjob.Identity, len(processes))
	for i, p := range processes {
		who[i] = d.identity(p)
	}
	return comm.Among(world, group.New(processes), who)
}

// Settle makes this process depend on the jobs in a new communicator. It is collective.
//
// A job that fails is ended as a whole by its launcher, so a connection to any one of its processes
// tells of that. The barrier keeps that process from leaving before it knows of the connection.
func (d *Directory) Settle(c *comm.Comm) error {
	for j, members := range d.jobsIn(c.Context) {
		if !j.held {
			j.held = true
			d.Network.Hold(j.key, true)
			d.Network.Monitor(members[d.Job.Rank()%len(members)])
			for _, p := range members {
				d.Engine.Renew(p)
			}
		}
	}
	d.Engine.Wait(d.Network.Connected)
	return c.Barrier()
}

// released lets go of the jobs that no context but this one had members from.
func (d *Directory) released(gone *p2p.Context) {
	unused := d.jobsIn(gone)
	for c := range d.Engine.Contexts() {
		if len(unused) == 0 {
			return
		}
		for _, g := range d.remotesIn(c.Local.Group, c.Remote.Group) {
			delete(unused, g.job)
		}
	}
	for j := range unused {
		d.letGo(j)
	}
}

func (d *Directory) letGo(j *job) {
	j.held = false
	d.Network.Hold(j.key, false)
}

// sweep forgets the processes of other jobs that nothing refers to any more.
func (d *Directory) sweep() {
	unused := map[group.Process]bool{}
	for _, p := range d.Network.Unused() {
		unused[p] = true
	}
	keep := func(groups ...*group.Group) {
		for p := range d.remotesIn(groups...) {
			delete(unused, p)
		}
	}
	if len(unused) == 0 {
		return
	}
	for g := range d.Groups {
		keep(g)
	}
	for c := range d.Engine.Contexts() {
		keep(c.Local.Group, c.Remote.Group)
	}
	for p := range unused {
		if !d.Engine.Quiet(p) || !d.Network.Forget(p) {
			continue
		}
		d.Engine.Forget(p)
		if g := d.remotes[p]; g != nil {
			if g.job.remotes--; g.job.remotes == 0 {
				delete(d.jobs, g.Job)
			}
			delete(d.remotes, p)
		}
	}
}

// Finish follows the job's last barrier. It waits until each connected job has got as far, or has let go of this one.
func (d *Directory) Finish() {
	for port := range maps.Values(d.ports) {
		port.Close()
	}
	for j := range maps.Values(d.jobs) {
		d.letGo(j)
	}
	d.Engine.Progress() // what a peer said earlier may no longer hold
	d.Engine.Wait(d.Network.Released)
}
