package local

import (
	"errors"
	"fmt"
	"os"
	"slices"

	"golang.org/x/sys/unix"

	"dunlin/core/boot"
	"dunlin/core/diag"
	"dunlin/fabric/sys/procfs"
	"dunlin/tools/mpiexec/message"
	"dunlin/tools/mpiexec/proc"
)

// Requests receives a value when Serve may have work.
func (rs *Ranks) Requests() <-chan struct{} {
	if rs.server == nil {
		return nil
	}
	return rs.server.Ready()
}

// Serve answers the PMI requests that have arrived.
func (rs *Ranks) Serve() {
	if rs.server == nil {
		return
	}
	if err := rs.server.Serve(); err != nil {
		rs.Fail(err)
	}
}

// Worlds returns the most times that any rank of the job has joined, which is 0 for a job that uses no MPI.
func (rs *Ranks) Worlds() int { return rs.worlds }

// SetWorlds takes that count from the head.
func (rs *Ranks) SetWorlds(worlds int) { rs.worlds = max(rs.worlds, worlds) }

// ReportWorlds takes the count of a rank here or below, and passes it up if it is the highest so far.
func (rs *Ranks) ReportWorlds(worlds int) {
	if worlds > rs.worlds {
		rs.worlds = worlds
		rs.owner.Notify(message.Joined{Worlds: worlds})
	}
}

// A pmiHandler is the pmiserver.Handler of some Ranks.
type pmiHandler struct{ *Ranks }

// Admit refuses a process that can only be a child of the rank's MPI program: one that comes while that
// program lives, or after the wrapper that could have run another has ended.
func (h pmiHandler) Admit(number, pid int, foreign bool) bool {
	r := h.byNumber[number]
	if h.checkProcess(r); r.taken() {
		return false
	}
	m := &mpiProcess{process: &r.child, foreign: foreign}
	if pid != r.child.pid {
		m.process = &process{pid: pid}
		h.watch(r, m)
	}
	r.unwatch()
	r.mpi = m
	r.joins++
	h.binding.Joined(slices.Index(h.all, r), pid)
	r.watcher.Stop()
	h.ReportWorlds(r.joins)
	h.reportLibrary(r)
	return true
}

func (r *rank) taken() bool { return r.connected() || r.joins > 0 && !r.child.running() }

func (rs *Ranks) watch(r *rank, m *mpiProcess) {
	if m.pid == 0 {
		return // it is in a PID namespace that mpiexec cannot see into
	}
	var err error
	if m.watched, err = proc.Watch(m.pid, rs.processEnded); err != nil && !errors.Is(err, unix.ESRCH) {
		rs.Fail(rs.rankError(r.number, err))
	}
	rs.byPID[m.pid] = r
}

// Identify finds the rank among the process's ancestors.
func (h pmiHandler) Identify(pid int) boot.Identity {
	process := procfs.Of(pid)
	for ancestor := range process.Lineage {
		r := h.byPID[ancestor.ID]
		if r == nil {
			continue
		}
		r.watcher.Stop() // the process runs on Dunlin, which reports any failure to join
		if h.checkProcess(r); r.taken() || r.program.alone() {
			break
		}
		identity := boot.Identity{Rank: r.number, Size: h.job.Size, Named: pid == r.child.pid || process.NamedBy(r.program.spec.Args)}
		if identity.Named {
			// It did not know where to send its page.
			if reader, err := diag.Open(pid); err == nil {
				h.setPage(r, pid, reader)
			}
		}
		return identity
	}
	return boot.Identity{}
}

// TakePage refuses the page of a child of the rank's MPI program.
func (h pmiHandler) TakePage(number, pid int, file *os.File) {
	r := h.byNumber[number]
	if h.checkProcess(r); r.connected() && r.mpi.pid != pid {
		file.Close()
		return
	}
	h.setPage(r, pid, diag.NewReader(file))
}

func (h pmiHandler) Refused(number int, why string) {
	h.owner.Notify(message.Notice{Text: fmt.Sprintf("rank %d on %s %s", number, h.host.Name, why)})
}

func (h pmiHandler) Finalized(number int) { h.byNumber[number].mpi.finalized = true }

func (h pmiHandler) Aborted(number, status int, reason string) {
	r := h.byNumber[number]
	r.mpi.aborted = true
	h.record(&firstFailure{rank: r, mpi: r.mpi, outcome: &outcome{status, reason}})
	h.BeginShutdown(abortDelay)
}

func (h pmiHandler) Left(number int) { h.disconnect(h.byNumber[number]) }

// disconnect notes that a rank's MPI process has gone, which fails the job unless it has finalized.
func (rs *Ranks) disconnect(r *rank) {
	if !r.connected() {
		return
	}
	r.mpi.left = true
	if !r.mpi.finalized {
		rs.record(&firstFailure{rank: r, mpi: r.mpi})
		rs.BeginShutdown(exitDelay)
	}
}
