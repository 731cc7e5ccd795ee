package connect

import (
	"errors"
	"fmt"

	"dunlin/core/boot/starter"
	"dunlin/fabric"
	"dunlin/fabric/choice"
	"dunlin/fabric/shm"
	"dunlin/fabric/sys/futex"
	"dunlin/fabric/sys/limit"
	"dunlin/fabric/sys/mem"
	"dunlin/fabric/sys/settings"
)

// descriptorsToStart is enough for a launcher's library and every fabric.
const descriptorsToStart = 32

// Open joins the job that the environment names, over shared memory where that reaches and over
// networks elsewhere. After an error the connection is nil, or good only for ending the job.
func Open(env starter.Env, callbacks Callbacks) (*Connection, error) {
	limit.WantDescriptors(descriptorsToStart)
	job, err := starter.Join(env)
	if err != nil {
		return nil, err
	}
	c := &Connection{Job: job, CreateFile: shm.CreateFile, MapFile: shm.MapFile, MapByToken: shm.MapByToken, Yield: futex.Yield, callbacks: callbacks}
	callbacks.Joined(c)
	return c, c.opening.run(func() error { return c.openFabrics(env) })
}

// openFabrics takes every rank.
func (c *Connection) openFabrics(env starter.Env) error {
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
	if err := c.openShm(chosen, copying); err != nil { // it has a barrier
		return err
	}
	// If one rank misses a peer then all do, so they agree on whether there is a network.
	for rank := range fabric.Peer(job.Size()) {
		if c.inSharedMemory(rank) {
			continue
		}
		if chosen.AllowsNetwork() {
			return c.openNetworks(chosen, env)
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
func (c *Connection) openShm(chosen choice.Choice, copying bool) error {
	wanted := chosen.Allows(choice.Shm)
	local, err := shm.Open(c.Job, wanted)
	if errors.Is(err, shm.ErrAbsent) && !chosen.Requires(choice.Shm) {
		if c.MemoryDomain, c.Crowded = c.Job.Rank(), true; wanted {
			c.callbacks.Warn(fmt.Sprintf("%s. Using TCP instead, which is slower", limit.Explain(err.Error())))
		}
		return nil
	} else if err != nil {
		return err
	}
	if c.MemoryDomain, c.Crowded = int(local.First()), local.Crowded(); !wanted {
		return local.Close()
	}
	c.Fabric, c.Fabrics, c.UsesSharedMemory, c.local = local, []fabric.Fabric{local}, true, local
	local.Join(c.ensureControl())
	if copying {
		local.AllowCopies()
	}
	return nil
}

func (c *Connection) inSharedMemory(p fabric.Peer) bool { return c.local != nil && c.local.Reaches(p) }
