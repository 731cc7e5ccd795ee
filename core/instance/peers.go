package instance

import (
	"cmp"
	"fmt"

	"dunlin/core/comm"
	"dunlin/core/group"
)

// PortOpen reports whether another job could connect to this process now.
func (in *Instance) PortOpen() bool { return in.Directory != nil && in.Directory.HasPort() }

// NameOf returns what messages call a process: "rank 3", or more for one of another job.
func (in *Instance) NameOf(process group.Process) string {
	if in.Directory != nil && int(process) >= in.Connection.Job.Size() {
		return cmp.Or(in.Directory.Name(process), "a process of another job")
	}
	return fmt.Sprint("rank ", process)
}

// HostOf returns the number of a process's host.
func (in *Instance) HostOf(process int) int {
	if process >= in.Connection.Job.Size() {
		return in.Directory.Host(group.Process(process))
	}
	return in.Connection.Job.Host(process)
}

// MemoryDomain is the same for those members of c that can share memory with this one, and for no other.
func (in *Instance) MemoryDomain(c *comm.Comm) int {
	return in.UniqueRank(c, in.Connection.MemoryDomain)
}

// UniqueRank turns a rank of this job into a number that stands for none of c's other jobs' ranks.
func (in *Instance) UniqueRank(c *comm.Comm, rank int) int {
	if in.Directory == nil {
		return rank
	}
	return in.Directory.Offset(c) + rank
}

// OwnJob reports whether all of a group belongs to this job.
func (in *Instance) OwnJob(g *group.Group) bool { return g.Below(in.Connection.Job.Size()) }

// Precedes orders two processes as every other process does.
func (in *Instance) Precedes(a, b group.Process) bool {
	if in.Directory == nil {
		return a < b
	}
	return in.Directory.Compare(a, b) < 0
}
