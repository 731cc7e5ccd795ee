package local

import (
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"dunlin/core/diag"
	"dunlin/core/site"
	"dunlin/fabric/sys/limit"
	"dunlin/tools/mpiexec/failure"
	"dunlin/tools/mpiexec/proc"
)

// readLimit bounds the reading of a program's file, which may be huge or on a stuck file server.
const readLimit = 5 * time.Second

// A postMortem is one whose Death still lacks what the failed rank's page says.
type postMortem struct {
	failure.PostMortem
	page *diag.Snapshot
}

func (rs *Ranks) takePostMortem() {
	f := rs.failure
	if rs.diagnosis.postMortem != nil || rs.shutdown.signal != 0 || f == nil && !rs.ShuttingDown() {
		return
	}
	p := &postMortem{PostMortem: failure.PostMortem{Host: rs.host.Index}}
	for _, r := range rs.all {
		if r.child.pid == 0 || !rs.ShuttingDown() || r.succeeded() {
			continue
		}
		death := rs.death(&firstFailure{rank: r, mpi: r.mpi, page: r.page})
		if s := r.page.read(); s != nil {
			death.AddSnapshot(s, nil)
		}
		p.Ranks = append(p.Ranks, death.Summary(r.number))
	}
	if f != nil && f.rank != nil {
		p.Rank, p.Death, p.page = f.rank.number, new(rs.death(f)), f.page.read()
	}
	rs.diagnosis.postMortem = p
}

// death gathers what is known of a rank's process, from anything but its page.
func (rs *Ranks) death(f *firstFailure) diag.Death {
	var inherited unix.Rlimit
	_ = unix.Getrlimit(unix.RLIMIT_STACK, &inherited) // it is then unknown
	d := diag.Death{Host: rs.host.Name, Status: -1, Stack: diag.Limit{Soft: inherited.Cur, Hard: inherited.Max}}
	if f.mpi != nil {
		d.Phase = diag.Running
	}
	status, known := f.waitStatus()
	if !known {
		return d
	}
	if d.Status = status.ExitStatus(); status.Signaled() {
		d.Signal = status.Signal()
	}
	if memory := rs.diagnosis.ownMemory; d.Signal == unix.SIGKILL || d.Status == proc.SignalStatus(unix.SIGKILL) {
		if f.page != nil {
			memory = f.page.memory
		}
		d.OOM = memory.Check()
	}
	return d
}

// sendPostMortem runs outside the event loop, because it reads the program's debug information.
func (rs *Ranks) sendPostMortem(p *postMortem) {
	if p == nil {
		return
	}
	if p.page != nil {
		located, death, page := make(chan diag.Death, 1), *p.Death, *p.page
		page.Calls = slices.Clone(page.Calls)
		go func() {
			death.AddSnapshot(&page, new(site.Describer))
			located <- death
		}()
		select {
		case *p.Death = <-located:
		case <-limit.NewTimer(readLimit).C:
			p.Death.AddSnapshot(p.page, nil)
		}
	}
	rs.notifyLater(p.PostMortem)
}
