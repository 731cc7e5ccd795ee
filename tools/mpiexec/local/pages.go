package local

import (
	"time"

	"dunlin/core/diag"
	"dunlin/tools/mpiexec/message"
)

// sampleInterval is how closely a status can tell for how long a rank has been computing.
const sampleInterval = time.Second

// A page is a process's diagnosis page. Its file closes once nothing refers to it.
type page struct {
	*diag.Reader
	pid    int
	memory *diag.OOMWatch
}

// read returns nil if there is nothing to read.
func (p *page) read() *diag.Snapshot {
	if p == nil {
		return nil
	}
	s, _ := p.Read()
	return s
}

// A diagnosis is what a host keeps in order to explain a failure.
type diagnosis struct {
	memory     map[diag.MemoryGroup]*diag.OOMWatch
	ownMemory  *diag.OOMWatch // for a rank without a page
	nextSample time.Time
	postMortem *postMortem // nil until the job fails
}

func (d *diagnosis) watchMemory(pid int) *diag.OOMWatch {
	group := diag.MemoryGroupOf(pid)
	if d.memory == nil {
		d.memory = map[diag.MemoryGroup]*diag.OOMWatch{}
	}
	if d.memory[group] == nil {
		d.memory[group] = diag.WatchOOM(group)
	}
	return d.memory[group]
}

func (rs *Ranks) setPage(r *rank, pid int, reader *diag.Reader) {
	r.page = &page{reader, pid, rs.diagnosis.watchMemory(pid)}
}

// NextSample returns the time of day at which CheckDeadlines has pages to sample, or zero if there are no ranks.
func (rs *Ranks) NextSample() time.Time {
	if len(rs.all) == 0 {
		return time.Time{}
	}
	return rs.diagnosis.nextSample
}

// samplePages takes a sample if one is due.
func (rs *Ranks) samplePages(now time.Time) {
	d := &rs.diagnosis
	if len(rs.all) == 0 || now.Before(d.nextSample) {
		return
	}
	for _, r := range rs.all {
		if r.page != nil {
			r.page.Sample()
		}
	}
	for _, memory := range d.memory {
		memory.Forget(now)
	}
	d.nextSample = now.Add(sampleInterval)
}

// ReportStatus answers a message.StatusRequest with what the pages say.
func (rs *Ranks) ReportStatus(id int) {
	if rs.host.Index == message.NoHost {
		return
	}
	ranks, pages := make([]diag.Rank, len(rs.all)), make([]*diag.Reader, len(rs.all))
	for i, r := range rs.all {
		ranks[i] = diag.Rank{Rank: r.number, Host: rs.host.Name, PID: r.child.pid, State: diag.BeforeMPI}
		switch {
		case r.child.pid == 0:
			ranks[i].State = diag.NotStarted
		case r.ended(), r.mpi != nil && r.mpi.left && r.page != nil && r.page.pid == r.mpi.pid:
			ranks[i].State = diag.Ended
		case r.page != nil:
			ranks[i].PID, pages[i] = r.page.pid, r.page.Reader
		}
	}
	go func() {
		diag.Survey(ranks, pages)
		rs.notifyLater(message.StatusReply{ID: id, Host: rs.host.Index, Ranks: ranks})
	}()
}
