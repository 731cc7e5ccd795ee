package connect

import (
	"fmt"
	"slices"

	"dunlin/core/boot/starter"
	"dunlin/fabric"
	"dunlin/fabric/choice"
	"dunlin/fabric/control"
	"dunlin/fabric/driver"
	"dunlin/fabric/router"
	"dunlin/fabric/sys/futex"
	"dunlin/fabric/sys/mem"
	"dunlin/fabric/sys/settings"
	"dunlin/fabric/tcp"
)

// openNetworks also opens TCP when devices reach every rank: it finds dead hosts and spreads an abort.
func (c *Connection) openNetworks(chosen choice.Choice, env starter.Env) error {
	setup := driver.Setup{Getenv: env.Get, Control: c.ensureControl(), Warn: c.callbacks.Warn, MustCopy: mem.UnderValgrind()}
	setup.HostServed = !slices.ContainsFunc(fabric.Neighbours(c.Job), func(p fabric.Peer) bool { return !c.inSharedMemory(p) })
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
	if c.tcp, err = tcp.Open(c.Job, tcp.Options{Config: config, Control: c.control, Warn: c.callbacks.Warn}); err != nil {
		return err
	}
	c.addNetwork(c.tcp)
	warning, err := c.devices.Warning()
	if warning != "" {
		c.callbacks.Warn(warning)
	}
	return err
}

// ensureControl makes the Control that the fabrics share. Its event is in shared memory if there is any.
func (c *Connection) ensureControl() *control.Control {
	if c.control == nil {
		config := control.Config{Job: c.Job, Wakeup: mem.Static[futex.Event](), Fail: c.callbacks.Fail}
		if c.Fabric != nil {
			config.Wakeup = c.Fabric.Wakeup()
		}
		c.control = control.New(config)
	}
	return c.control
}

func (c *Connection) addNetwork(network fabric.Fabric) {
	if c.router == nil {
		c.router = router.New(router.Config{Control: c.control, Near: c.Fabric, Reaches: c.inSharedMemory, Choose: c.networkFor})
	}
	c.router.Add(network)
	c.Fabric, c.Fabrics = c.router, append(c.Fabrics, network)
}

func (c *Connection) networkFor(peer fabric.Peer) (fabric.Fabric, error) {
	if int(peer) >= c.Job.Size() {
		return c.interJob, nil
	}
	if device, err := c.devices.Shared(peer); device != nil || err != nil {
		return device, err
	}
	if c.tcp == nil {
		return nil, fmt.Errorf("no device connects the two, and %s leaves out tcp: add it", settings.Fabrics.Name)
	}
	return c.tcp, nil
}

// Networked reports whether any network is open.
func (c *Connection) Networked() bool { return c.router != nil }

// Connected reports whether every peer that was called has answered. The fabric's Wakeup is signalled when that changes.
func (c *Connection) Connected() bool { return c.control == nil || c.control.Connected() }
