package core

import (
	"fmt"

	"golang.org/x/sys/unix"

	"dunlin/core/boot"
	"dunlin/core/mem"
	"dunlin/fabric"
	"dunlin/fabric/choice"
	"dunlin/fabric/shm"
)

// Connect joins the job that the environment names, over shared memory. After an error the
// connection is nil, or has only its Job.
func Connect(env boot.Env) (*Connection, error) {
	job, err := boot.Join(env)
	if err != nil {
		return nil, err
	}
	connection := &Connection{Job: job}
	if _, err := choice.Read(env.Get); err != nil {
		return connection, err
	}
	local, err := shm.Open(job)
	if err != nil {
		return connection, err
	}
	for rank := range fabric.Peer(job.Size()) {
		if !local.Reaches(rank) {
			return connection, fmt.Errorf("rank %d is on another host, or in another network namespace, and this release runs a job on one host only", rank)
		}
	}
	connection.Fabric, connection.Crowded = local, local.Crowded()
	connection.Carriers = []fabric.Carrier{local}
	connection.Offer = func() { _, _, _ = unix.RawSyscall(unix.SYS_SCHED_YIELD, 0, 0, 0) }
	connection.Rings = func(peer fabric.Peer) (out, in uintptr) {
		link := local.Link(peer)
		return mem.StaticAddr(&link.Out), mem.StaticAddr(&link.In)
	}
	return connection, nil
}
