package core

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	"dunlin/core/connect"

	"dunlin/core/boot"
	"dunlin/core/comm"
	"dunlin/core/dyn"
	"dunlin/core/errs"
	"dunlin/core/group"
	"dunlin/core/handle"
	"dunlin/core/std"
	"dunlin/fabric/sys/settings"
)

// dynamic is a process's dealings with other jobs.
type dynamic struct {
	directory *dyn.Directory // nil until it has any
	parent    *Comm
	names     dyn.Names
}

// PortOpen reports whether another job could connect to this process now.
func (p *Process) PortOpen() bool { return p.directory != nil && p.directory.HasPort() }

// NameOf returns what messages call a process: "rank 3", or more for one of another job.
func (p *Process) NameOf(process group.Process) string {
	if p.directory != nil && int(process) >= p.connection.Job.Size() {
		return cmp.Or(p.directory.Name(process), "a process of another job")
	}
	return fmt.Sprint("rank ", process)
}

// openDirectory makes the process one that other jobs can reach.
func (p *Process) openDirectory() error {
	if p.directory != nil {
		return nil
	}
	key, err := p.connection.OpenInterJob(p.host.Get, connect.Alarms{Fail: func(cause error) { p.Die(cause.Error()) }, Warn: p.say})
	if err != nil {
		return err
	}
	p.engine.Widen(p.connection.Fabric)
	p.startService() // a former partner can close its connection only if this process reads to the end
	p.directory = dyn.New(dyn.Config{
		Job: p.connection.Job, Key: key, Engine: p.engine, Network: p.connection.InterJob,
		Groups: func(yield func(*group.Group) bool) { p.Groups.All(func(g *Group) bool { return yield(g.Group) }) },
	})
	return nil
}

// meetJob is dyn's Meet, with a new handle. swap runs only at the root.
func (p *Process) meetJob(c *Comm, root int, swap dyn.Swap) (*Comm, error) {
	failure := p.openDirectory()
	if failed, err := c.Any(failure != nil); failed || err != nil {
		return nil, firstError(failure, err, errs.New(std.ERR_OTHER, "another rank cannot set up TCP"))
	}
	made, err := p.directory.Meet(c.Comm, root, swap)
	return p.adopt(c, made, err)
}

func (c *Comm) checkRoot(root int) error {
	if err := c.checkIntra("comm"); err != nil {
		return err
	}
	if uint(root) >= uint(c.Size()) {
		return c.noSuchRank(std.ERR_ROOT, "root")
	}
	return nil
}

// findHints is for an info argument that matters only at the root.
func (p *Process) findHints(id handle.ID) (*Info, error) {
	if id == std.INFO_NULL {
		return nil, nil
	}
	return p.Infos.Find(id, "info")
}

// OpenPort implements MPI_Open_port.
func (p *Process) OpenPort(*Info) (string, error) {
	if err := p.openDirectory(); err != nil {
		return "", err
	}
	return p.directory.OpenPort(), nil
}

// ClosePort implements MPI_Close_port.
func (p *Process) ClosePort(name string) error {
	if p.directory == nil {
		return dyn.ErrNoPort()
	}
	return p.directory.ClosePort(name)
}

// CommAccept implements MPI_Comm_accept.
func (p *Process) CommAccept(port AtRoot[string], hints handle.ID, root int, c *Comm) (*Comm, error) {
	if err := c.checkRoot(root); err != nil {
		return nil, err
	}
	return p.meetJob(c, root, func(ours []byte) ([]byte, error) {
		name, nameErr := port()
		if _, err := p.findHints(hints); err != nil || nameErr != nil {
			return nil, firstError(nameErr, err)
		}
		return p.directory.Accept(name, ours)
	})
}

// CommConnect implements MPI_Comm_connect.
func (p *Process) CommConnect(port AtRoot[string], hints handle.ID, root int, c *Comm) (*Comm, error) {
	if err := c.checkRoot(root); err != nil {
		return nil, err
	}
	return p.meetJob(c, root, func(ours []byte) ([]byte, error) {
		name, nameErr := port()
		given, hintsErr := p.findHints(hints)
		usual, settingErr := settings.ConnectSeconds.Read(p.host.Get)
		timeout, err := dyn.Patience(given.get, time.Duration(usual)*time.Second)
		if err = firstError(nameErr, hintsErr, settingErr, err); err != nil {
			return nil, err
		}
		return p.directory.Call(name, timeout, ours)
	})
}

// CommJoin implements MPI_Comm_join.
func (p *Process) CommJoin(socket int) (*Comm, error) {
	return p.meetJob(p.self, 0, func(ours []byte) ([]byte, error) {
		seconds, err := settings.ConnectSeconds.Read(p.host.Get)
		if err != nil {
			return nil, err
		}
		return p.directory.Join(socket, time.Duration(seconds)*time.Second, ours)
	})
}

// CommDisconnect implements MPI_Comm_disconnect.
func (p *Process) CommDisconnect(c *Comm) error {
	if !c.id.Dynamic() {
		return errs.Arg(std.ERR_COMM, "comm", "a predefined communicator cannot be disconnected")
	}
	if err := c.attributes.Clear(c.id); err != nil {
		return err
	}
	if p.directory != nil {
		p.directory.Network.Disconnecting(1)
		defer p.directory.Network.Disconnecting(-1)
	}
	// Every rank has finished its receives when it gets here.
	return firstError(c.Barrier(), p.CommFree(c))
}

// PublishName implements MPI_Publish_name.
func (p *Process) PublishName(service string, _ *Info, port string) error {
	if len(port) >= std.MAX_PORT_NAME {
		return errs.New(std.ERR_PORT, "port_name: it is longer than MPI_MAX_PORT_NAME")
	}
	return p.names.Publish(service, port, p.host.Get)
}

// UnpublishName implements MPI_Unpublish_name.
func (p *Process) UnpublishName(service string, _ *Info, port string) error {
	return p.names.Unpublish(service, port, p.host.Get)
}

// LookupName implements MPI_Lookup_name.
func (p *Process) LookupName(service string, _ *Info) (string, error) {
	return dyn.Lookup(service, p.host.Get)
}

// meetParents is the end of MPI_Init in a spawned job.
func (p *Process) meetParents() (err error) {
	port := boot.SpawnInfoOf(p.connection.Job).ParentPort
	if port == "" {
		return nil
	}
	if p.parent, err = p.meetJob(p.world, 0, func(ours []byte) ([]byte, error) { return p.directory.Call(port, 0, ours) }); err != nil {
		return errs.New(std.ERR_SPAWN, "cannot reach the process that has spawned this one: %v", err)
	}
	p.parent.name, p.parent.inherited = "MPI_COMM_PARENT", true
	return nil
}

// Owned leaves out the parent, which the program has not made and need not free.
func (c *Comm) Owned() bool { return !c.inherited }

// CommGetParent implements MPI_Comm_get_parent.
func (p *Process) CommGetParent() (*Comm, error) {
	if p.parent == nil || p.parent.freed {
		return nil, nil
	}
	return p.parent, nil
}

// partWithJobs follows the job's last barrier.
func (p *Process) partWithJobs() {
	p.names.Close()
	if p.directory != nil {
		p.directory.Finish()
	}
}

// outlastSpawned follows the closing of the fabrics.
func (p *Process) outlastSpawned() {
	if p.directory != nil {
		p.directory.AwaitLaunchers()
	}
}

// The rest lets the other calls work on processes of several jobs.

func (p *Process) hostOf(process int) int {
	if process >= p.connection.Job.Size() {
		return p.directory.Host(group.Process(process))
	}
	return p.connection.Job.Host(process)
}

// island is the same for those members of c that can share memory with this one, and for no other.
func (p *Process) island(c *Comm) int { return p.apart(c, p.connection.Island) }

// apart turns a rank of this job into a number that stands for none of c's other jobs' ranks.
func (p *Process) apart(c *Comm, rank int) int {
	if p.directory == nil {
		return rank
	}
	return p.directory.Offset(c.Comm) + rank
}

func (p *Process) ownJob(g *group.Group) bool { return g.Below(p.connection.Job.Size()) }

// precedes orders two processes as every other process does.
func (p *Process) precedes(a, b group.Process) bool {
	if p.directory == nil {
		return a < b
	}
	return p.directory.Compare(a, b) < 0
}

// connectGroups is comm's Connect, for groups of any jobs.
func (p *Process) connectGroups(c *Comm, leader int, bridge comm.Bridge) (*Comm, error) {
	if bridge.Comm != nil {
		bridge.SeveralJobs = !p.ownJob(c.Local.Group) || int(bridge.Comm.Remote.Group.Process(int(bridge.Rank))) >= p.connection.Job.Size()
	}
	made, err := c.Connect(leader, bridge)
	if errors.Is(err, comm.ErrSeveralJobs) {
		return p.meetJob(c, leader, bridge.Swap)
	}
	return p.adopt(c, made, err)
}

// fromGroups makes a communicator that has no parent, of members that may be from any jobs.
func (p *Process) fromGroups(members *group.Group, tag string, build func(among *comm.Comm, tag string) (*comm.Comm, error)) (*comm.Comm, error) {
	if p.ownJob(members) || !members.Contains(p.process()) {
		return build(p.world.Comm, tag)
	}
	among, suffix := p.directory.Among(p.world.Comm, members)
	made, err := build(among, tag+suffix)
	if err == nil {
		err = p.directory.Settle(made)
	}
	return made, err
}
