package connect

import (
	"errors"
	"fmt"
	"slices"

	"dunlin/core/boot/starter"
	"dunlin/fabric"
	"dunlin/fabric/choice"
	"dunlin/fabric/control"
	"dunlin/fabric/driver"
	"dunlin/fabric/interjob"
	"dunlin/fabric/router"
	"dunlin/fabric/shm"
	"dunlin/fabric/sys/futex"
	"dunlin/fabric/sys/limit"
	"dunlin/fabric/sys/mem"
	"dunlin/fabric/sys/settings"
	"dunlin/fabric/tcp"
)

// descriptorsToStart is enough for a launcher's library and every fabric.
const descriptorsToStart = 32

// Open joins the job that the environment names, over shared memory where that reaches and over
// networks elsewhere. After an error the connection is nil, or good only for ending the job.
func Open(env starter.Env, alarms Alarms) (*Connection, error) {
	limit.WantDescriptors(descriptorsToStart)
	job, err := starter.Join(env)
	if err != nil {
		return nil, err
	}
	c := &Connection{Job: job, Borrow: shm.Borrow, Share: shm.Region, Offer: futex.Yield}
	alarms.Joined(c)
	return c, c.opening.run(func() error { return c.openFabrics(env, alarms) })
}

// openFabrics takes every rank.
func (c *Connection) openFabrics(env starter.Env, alarms Alarms) error {
	job := c.Job
	chosen, err := choice.Read(env.Get)
	if err != nil {
		return err
	}
	if c.devices, err = chosen.Devices(job); err != nil {
		return err
	}
	copying, err := wantsSingleCopy(env)
	if err != nil {
		return err
	}
	if err := c.openShm(chosen, copying, alarms); err != nil { // it has a barrier
		return err
	}
	// If one rank misses a peer then all do, so they agree on whether there is a network.
	for rank := range fabric.Peer(job.Size()) {
		if c.HasRings != nil && c.HasRings(rank) {
			continue
		}
		if chosen.AllowsNetwork() {
			return c.openNetworks(chosen, env, alarms)
		}
		where := "is on another host"
		if job.Host(int(rank)) == job.Host(job.Rank()) {
			where = "shares no memory with this one"
		}
		return fmt.Errorf("rank %d %s, and %s allows no network: add tcp, or unset it", rank, where, chosen.Setting)
	}
	return nil
}

func wantsSingleCopy(env starter.Env) (bool, error) {
	const whereFaster, always = 1, 2
	level, err := settings.SingleCopy.Read(env.Get)
	// Valgrind would not see that a peer has filled a buffer, and would report each use of it.
	return !mem.UnderValgrind() && (level == always || level == whereFaster && mem.OnIntel), err
}

// openShm also runs when shared memory may carry nothing, to learn which ranks are close.
func (c *Connection) openShm(chosen choice.Choice, copying bool, alarms Alarms) error {
	wanted := chosen.Allows(choice.Shm)
	local, err := shm.Open(c.Job, wanted)
	if errors.Is(err, shm.ErrAbsent) && !chosen.Requires(choice.Shm) {
		if c.Island, c.Crowded = c.Job.Rank(), true; wanted {
			alarms.Warn(fmt.Sprintf("%s. Using TCP instead, which is slower", limit.Explain(err.Error())))
		}
		return nil
	} else if err != nil {
		return err
	}
	if c.Island, c.Crowded = int(local.First()), local.Crowded(); !wanted {
		return local.Close()
	}
	c.Fabric, c.Carriers, c.HasRings = local, []fabric.Fabric{local}, local.Reaches
	local.Join(c.control(alarms))
	if copying {
		local.AllowCopies()
	}
	return nil
}

// openNetworks also opens TCP when devices reach every rank: it finds dead hosts and spreads an abort.
func (c *Connection) openNetworks(chosen choice.Choice, env starter.Env, alarms Alarms) error {
	setup := driver.Setup{Getenv: env.Get, Control: c.control(alarms), Warn: alarms.Warn, MustCopy: mem.UnderValgrind()}
	setup.HostServed = c.HasRings != nil && !slices.ContainsFunc(fabric.Neighbours(c.Job), func(p fabric.Peer) bool { return !c.HasRings(p) })
	if err := c.opening.load(func() error { return c.devices.Start(setup) }); err != nil {
		return err
	}
	for _, device := range c.devices.Open {
		c.addNetwork(device)
	}
	// Either way a barrier follows the devices.
	if !chosen.Allows(choice.TCP) {
		return c.Job.Barrier()
	}
	config, err := tcp.ReadConfig(env.Get)
	if err != nil {
		return err
	}
	if c.TCP, err = tcp.Open(c.Job, tcp.Options{Config: config, Control: c.Control, Warn: alarms.Warn}); err != nil {
		return err
	}
	c.addNetwork(c.TCP)
	warning, err := c.devices.Warning()
	if warning != "" {
		alarms.Warn(warning)
	}
	return err
}

// networks is the part of a Connection that reaches beyond shared memory.
type networks struct {
	// TCP serves every peer that nothing better does, in this job. It may be nil.
	TCP *tcp.Fabric
	// Control is shared by the fabrics. It is nil until one is open.
	Control *control.Control
	// Router is nil until there is a network.
	Router *router.Router

	opening  *opening // nil unless the fabrics open in the background
	devices  *choice.Devices
	InterJob interjob.Network // nil until the process deals with another job
}

// control makes Control, whose event is in shared memory if there is any.
func (c *Connection) control(alarms Alarms) *control.Control {
	if c.Control == nil {
		config := control.Config{Job: c.Job, Wakeup: mem.Static[futex.Event](), Fail: alarms.Fail}
		if c.Fabric != nil {
			config.Wakeup = c.Fabric.Wakeup()
		}
		c.Control = control.New(config)
	}
	return c.Control
}

func (c *Connection) addNetwork(network fabric.Fabric) {
	if c.Router == nil {
		c.Router = router.New(router.Config{Control: c.Control, Near: c.Fabric, Reaches: c.HasRings, Choose: c.networkFor})
	}
	c.Router.Add(network)
	c.Fabric, c.Carriers, c.Networked, c.Connected = c.Router, append(c.Carriers, network), true, c.Control.Connected
}

func (c *Connection) networkFor(peer fabric.Peer) (fabric.Fabric, error) {
	if int(peer) >= c.Job.Size() {
		return c.InterJob, nil
	}
	if device, err := c.devices.Shared(peer); device != nil || err != nil {
		return device, err
	}
	if c.TCP == nil {
		return nil, fmt.Errorf("no device connects the two, and %s leaves out tcp: add it", settings.Fabrics.Name)
	}
	return c.TCP, nil
}
