// Package dynamic has the calls that deal with other jobs: spawn, ports, and published names.
package dynamic

import (
	"time"

	"dunlin/core/args"
	"dunlin/core/boot"
	"dunlin/core/dyn"
	"dunlin/core/errs"
	"dunlin/core/group"
	"dunlin/core/handle"
	"dunlin/core/instance"
	"dunlin/core/object"
	"dunlin/core/std"
	"dunlin/fabric/sys/settings"
)

// A Part is one rank's share of this package.
type Part struct {
	inst    *instance.Instance
	objects *object.Tables

	parent *object.Comm // nil unless this job was spawned
	names  dyn.Names
}

// New returns a Part.
func New(inst *instance.Instance, objects *object.Tables) Part {
	return Part{inst: inst, objects: objects}
}

// openDirectory makes the process one that other jobs can reach.
func (p *Part) openDirectory() error {
	if p.inst.Directory != nil {
		return nil
	}
	key, err := p.inst.Connection.OpenInterJob(p.inst.Host.Get)
	if err != nil {
		return err
	}
	p.inst.Engine.Widen(p.inst.Connection.Fabric)
	p.inst.StartProgressThread() // a former partner can close its connection only if this process reads to the end
	p.inst.Directory = dyn.New(dyn.Config{
		Job: p.inst.Connection.Job, Key: key, Engine: p.inst.Engine, Network: p.inst.Connection.InterJob(),
		Groups: func(yield func(*group.Group) bool) {
			p.objects.Groups.All(func(g *object.Group) bool { return yield(g.Group) })
		},
	})
	return nil
}

// joinJob is dyn's Meet, with a new handle. swap runs only at the root.
func (p *Part) joinJob(c *object.Comm, root int, swap dyn.Exchange) (*object.Comm, error) {
	failure := p.openDirectory()
	if failed, err := c.Any(failure != nil); failed || err != nil {
		return nil, errs.First(failure, err, errs.New(std.ERR_OTHER, "another rank cannot set up TCP"))
	}
	made, err := p.inst.Directory.Meet(c.Comm, root, swap)
	return p.objects.NewComm(c, made, err)
}

// OpenPort implements MPI_Open_port.
func (p *Part) OpenPort(*object.Info) (string, error) {
	if err := p.openDirectory(); err != nil {
		return "", err
	}
	return p.inst.Directory.OpenPort(), nil
}

// ClosePort implements MPI_Close_port.
func (p *Part) ClosePort(name string) error {
	if p.inst.Directory == nil {
		return dyn.ErrNoPort()
	}
	return p.inst.Directory.ClosePort(name)
}

// CommAccept implements MPI_Comm_accept.
func (p *Part) CommAccept(port args.AtRoot[string], hints handle.ID, root int, c *object.Comm) (*object.Comm, error) {
	if err := c.CheckRoot(root); err != nil {
		return nil, err
	}
	return p.joinJob(c, root, func(ours []byte) ([]byte, error) {
		name, nameErr := port()
		if _, err := p.objects.FindHints(hints); err != nil || nameErr != nil {
			return nil, errs.First(nameErr, err)
		}
		return p.inst.Directory.Accept(name, ours)
	})
}

// CommConnect implements MPI_Comm_connect.
func (p *Part) CommConnect(port args.AtRoot[string], hints handle.ID, root int, c *object.Comm) (*object.Comm, error) {
	if err := c.CheckRoot(root); err != nil {
		return nil, err
	}
	return p.joinJob(c, root, func(ours []byte) ([]byte, error) {
		name, nameErr := port()
		given, hintsErr := p.objects.FindHints(hints)
		usual, settingErr := settings.ConnectSeconds.Read(p.inst.Host.Get)
		timeout, err := dyn.Timeout(given.Hint, time.Duration(usual)*time.Second)
		if err = errs.First(nameErr, hintsErr, settingErr, err); err != nil {
			return nil, err
		}
		return p.inst.Directory.Call(name, timeout, ours)
	})
}

// CommJoin implements MPI_Comm_join.
func (p *Part) CommJoin(socket int) (*object.Comm, error) {
	return p.joinJob(p.objects.Self, 0, func(ours []byte) ([]byte, error) {
		seconds, err := settings.ConnectSeconds.Read(p.inst.Host.Get)
		if err != nil {
			return nil, err
		}
		return p.inst.Directory.Join(socket, time.Duration(seconds)*time.Second, ours)
	})
}

// CommDisconnect implements MPI_Comm_disconnect.
func (p *Part) CommDisconnect(c *object.Comm) error {
	if !c.Handle().Dynamic() {
		return errs.Arg(std.ERR_COMM, "comm", "a predefined communicator cannot be disconnected")
	}
	if err := c.Attributes.Clear(c.Handle()); err != nil {
		return err
	}
	if p.inst.Directory != nil {
		p.inst.Directory.Network.Disconnecting(1)
		defer p.inst.Directory.Network.Disconnecting(-1)
	}
	// Every rank has finished its receives when it gets here.
	return errs.First(c.Barrier(), p.objects.FreeComm(c))
}

// PublishName implements MPI_Publish_name.
func (p *Part) PublishName(service string, _ *object.Info, port string) error {
	if len(port) >= std.MAX_PORT_NAME {
		return errs.New(std.ERR_PORT, "port_name: it is longer than MPI_MAX_PORT_NAME")
	}
	return p.names.Publish(service, port, p.inst.Host.Get)
}

// UnpublishName implements MPI_Unpublish_name.
func (p *Part) UnpublishName(service string, _ *object.Info, port string) error {
	return p.names.Unpublish(service, port, p.inst.Host.Get)
}

// LookupName implements MPI_Lookup_name.
func (p *Part) LookupName(service string, _ *object.Info) (string, error) {
	return dyn.Lookup(service, p.inst.Host.Get)
}

// ConnectToParent is the end of MPI_Init in a spawned job.
func (p *Part) ConnectToParent() (err error) {
	port := boot.SpawnInfoOf(p.inst.Connection.Job).ParentPort
	if port == "" {
		return nil
	}
	if p.parent, err = p.joinJob(p.objects.World, 0, func(ours []byte) ([]byte, error) { return p.inst.Directory.Call(port, 0, ours) }); err != nil {
		return errs.New(std.ERR_SPAWN, "cannot reach the process that has spawned this one: %v", err)
	}
	p.parent.Name, p.parent.IsParent = "MPI_COMM_PARENT", true
	return nil
}

// CommGetParent implements MPI_Comm_get_parent.
func (p *Part) CommGetParent() (*object.Comm, error) {
	if p.parent == nil || p.parent.Freed {
		return nil, nil
	}
	return p.parent, nil
}

// Disconnect follows the job's last barrier.
func (p *Part) Disconnect() {
	p.names.Close()
	if p.inst.Directory != nil {
		p.inst.Directory.Finish()
	}
}

// AwaitSpawned follows the closing of the fabrics.
func (p *Part) AwaitSpawned() {
	if p.inst.Directory != nil {
		p.inst.Directory.AwaitLaunchers()
	}
}
