package core

import (
	"errors"
	"fmt"

	"golang.org/x/sys/unix"

	"dunlin/core/boot/starter"
	"dunlin/core/mem"
	"dunlin/fabric"
	"dunlin/fabric/choice"
	"dunlin/fabric/futex"
	"dunlin/fabric/router"
	"dunlin/fabric/shm"
	"dunlin/fabric/tcp"
)

// Connect joins the job that the environment names, over shared memory where that reaches and over
// TCP elsewhere. After an error the connection is nil, or good only for ending the job.
func Connect(env starter.Env, alarms Alarms) (*Connection, error) {
	job, err := starter.Join(env)
	if err != nil {
		return nil, err
	}
	c := &Connection{Job: job, Share: shm.Region, Offer: func() { _, _, _ = unix.RawSyscall(unix.SYS_SCHED_YIELD, 0, 0, 0) }}
	alarms.Joined(c)
	chosen, err := choice.Read(env.Get)
	if err != nil {
		return c, err
	}
	if err := c.openShm(chosen, alarms); err != nil {
		return c, err
	}
	// If one rank misses a peer then all do, so they agree on whether there is a network.
	for rank := range fabric.Peer(job.Size()) {
		if c.HasRings != nil && c.HasRings(rank) {
			continue
		}
		if chosen.Allows(choice.TCP) {
			return c, c.openTCP(env, alarms)
		}
		where := "is on another host"
		if job.Host(int(rank)) == job.Host(job.Rank()) {
			where = "shares no memory with this one"
		}
		return c, fmt.Errorf("rank %d %s, and %s allows no network: add tcp, or unset it", rank, where, chosen.Setting)
	}
	return c, nil
}

// openShm also runs when shared memory may carry nothing, to learn which ranks are close.
func (c *Connection) openShm(chosen choice.Choice, alarms Alarms) error {
	wanted := chosen.Allows(choice.Shm)
	local, err := shm.Open(c.Job, wanted)
	if errors.Is(err, shm.ErrAbsent) && !chosen.Requires(choice.Shm) {
		if c.Island, c.Crowded = c.Job.Rank(), true; wanted {
			alarms.Warn(fmt.Sprintf("%v. Using TCP instead, which is slower", err))
		}
		return nil
	} else if err != nil {
		return err
	}
	if c.Island, c.Crowded = int(local.First()), local.Crowded(); !wanted {
		return local.Close()
	}
	c.Fabric, c.Carriers, c.HasRings = local, []fabric.Carrier{local}, local.Reaches
	c.Rings = func(peer fabric.Peer) (out, in uintptr) {
		link := local.Link(peer)
		return mem.StaticAddr(&link.Out), mem.StaticAddr(&link.In)
	}
	return nil
}

func (c *Connection) openTCP(env starter.Env, alarms Alarms) error {
	config, err := tcp.ReadConfig(env.Get)
	if err != nil {
		return err
	}
	options := tcp.Options{Config: config, Bell: mem.Static[futex.Bell](), Fail: alarms.Fail, Warn: alarms.Warn}
	near := c.Fabric
	if near != nil {
		options.Bell = near.Bell()
	}
	network, err := tcp.Open(c.Job, options)
	if err != nil {
		return err
	}
	c.Fabric, c.Carriers, c.Networked = network, append(c.Carriers, network), true
	c.Connected = network.Connected
	if near != nil {
		c.Fabric = router.New(near, c.HasRings, network)
	}
	return nil
}
