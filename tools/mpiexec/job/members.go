package job

import (
	"errors"
	"fmt"
	"slices"

	"golang.org/x/sys/unix"

	"dunlin/core/boot"
	"dunlin/fabric/sys/procfs"
	"dunlin/tools/mpiexec/proc"
)

// Admit refuses a process that can only be a child of the rank's MPI program: one that comes while that
// program lives, or after the wrapper that could have run another has ended.
func (j *job) Admit(number, pid int, ownMPI bool) bool {
	r := j.byNumber[number]
	j.checkMember(r)
	if r.taken() {
		return false
	}
	m := &member{process: &r.started, ownMPI: ownMPI}
	if pid != r.started.pid {
		m.process = &process{pid: pid}
		j.watch(r, m)
	}
	r.unwatch()
	r.member = m
	r.joins++
	j.binding.Joined(slices.Index(j.ranks, r), pid)
	r.lookout.Stop()
	j.noteJoins(r.joins)
	j.noteLibrary(r, ownMPI)
	return true
}

func (r *rank) taken() bool { return r.present() || r.joins > 0 && !r.started.running() }

// Identify finds the rank among the process's ancestors.
func (j *job) Identify(pid int) boot.Identity {
	process := procfs.Of(pid)
	for ancestor := range process.Lineage {
		r := j.byPID[ancestor.ID]
		if r == nil {
			continue
		}
		r.lookout.Stop() // the process speaks for itself
		if j.checkMember(r); r.taken() || r.program.alone() {
			break
		}
		identity := boot.Identity{Rank: r.number, Size: j.Size, Named: pid == r.started.pid || process.NamedBy(r.program.spec.Args)}
		if identity.Named {
			j.fetchPage(r, pid)
		}
		return identity
	}
	return boot.Identity{}
}

func (j *job) noteJoins(joins int) {
	if joins > j.joins {
		j.joins = joins
		j.tell(joined{joins})
	}
}

func (j *job) watch(r *rank, m *member) {
	if m.pid == 0 {
		return // it is in a PID namespace that mpiexec cannot see into
	}
	var err error
	if m.watched, err = proc.Watch(m.pid, j.memberEnded); err != nil && !errors.Is(err, unix.ESRCH) {
		j.abandon(fmt.Errorf("rank %d on %s: %w", r.number, j.host.Name, err))
	}
	j.byPID[m.pid] = r
}

// checkMember notices a member that has ended while a forked child keeps its connection open.
func (j *job) checkMember(r *rank) {
	if r.present() && r.member.watched != nil && r.member.watched.Ended() {
		j.Left(r.number)
	}
}

func (j *job) Finalized(number int) { j.byNumber[number].member.finalized = true }

func (j *job) Aborted(number, status int, reason string) {
	r := j.byNumber[number]
	r.member.aborted = true
	j.record(&failure{rank: r, member: r.member, outcome: &outcome{status, reason}})
	j.beginShutdown(abortDelay)
}

func (j *job) Left(number int) {
	r := j.byNumber[number]
	if !r.present() {
		return
	}
	r.member.left = true
	if !r.member.finalized {
		j.record(&failure{rank: r, member: r.member})
		j.beginShutdown(settleDelay)
	}
}
