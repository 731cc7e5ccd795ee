package failure

import (
	"errors"
	"fmt"
	"hash/crc32"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"dunlin/core/boot"
	"dunlin/core/diag"
	"dunlin/core/site"
	"dunlin/fabric"
	"dunlin/fabric/sys/descriptor"
	"dunlin/fabric/sys/procfs"

	"golang.org/x/sys/unix"
)

// This file notices a rank of the same host that has died. Dunlin's mpiexec knows that by itself.
// Another launcher may let the survivors wait for ever, and shared memory does not tell them. So there the
// ranks of a host form a ring, and each watches the next.

func needsWatch(job boot.Job) bool { return job.Size() > 1 && !job.Launched() }

func processKey(rank int) string { return fmt.Sprint("dunlin-process-", rank) }

// pidSpace tells whether two processes mean the same by a pid.
func pidSpace() string { return "space:" + procfs.Namespace("pid") }

// Announce lets others find this process. It comes before the first barrier. launcher is the address of Dunlin's mpiexec, if any.
func (p *Part) Announce(job boot.Job, launcher string) {
	switch socket, _, _ := strings.Cut(launcher, ":"); {
	case job.Launched():
		p.inst.Page.Join(job.Rank(), false)
		p.inst.Page.SetJob(1<<32 | uint64(crc32.ChecksumIEEE([]byte(socket))))
	case needsWatch(job):
		p.inst.Page.Join(job.Rank(), true)
		_ = job.Put(processKey(job.Rank()), fmt.Sprint(os.Getpid(), " ", pidSpace())) // the barrier will fail too
	}
}

// pidOf returns 0 for a rank that this one cannot see.
func pidOf(job boot.Job, rank int) (pid int) {
	var space string
	value, _ := job.Get(rank, processKey(rank))
	if _, err := fmt.Sscan(value, &pid, &space); err != nil || space != pidSpace() {
		return 0
	}
	return pid
}

// WatchNeighbour starts watching the next rank of the host, if the launcher makes that necessary.
func (p *Part) WatchNeighbour() {
	job := p.inst.Connection.Job
	if p.inst.Page == nil || !needsWatch(job) {
		return
	}
	ring := fabric.Neighbours(job)
	p.inst.Page.SetJob(uint64(pidOf(job, int(ring[0]))))
	next := int(ring[(slices.Index(ring, fabric.Peer(job.Rank()))+1)%len(ring)])
	pid := pidOf(job, next)
	if next == job.Rank() || pid == 0 {
		return
	}
	ended, err := descriptor.AboveStdio(unix.PidfdOpen(pid, 0))
	if errors.Is(err, unix.ESRCH) {
		go p.reportDisappearance(next)
	}
	if err != nil {
		return
	}
	page, pageErr := diag.Open(pid) // which a rank that is dying has closed
	memory := diag.WatchOOM(diag.MemoryGroupOf(pid))
	go func() {
		defer unix.Close(ended)
		if pageErr == nil {
			defer page.Close()
		}
		watch := []unix.PollFd{{Fd: int32(ended), Events: unix.POLLIN}}
		for ; watch[0].Revents == 0; memory.Forget(time.Now()) {
			_, _ = unix.Poll(watch, int(time.Minute.Milliseconds()))
		}
		switch {
		case watch[0].Revents&unix.POLLIN == 0:
		case pageErr == nil:
			p.reportDeath(next, page, memory.Check())
		default:
			p.reportDisappearance(next)
		}
	}()
}

// reportDisappearance is reportDeath without the rank's page. It has ended too early unless this one has begun to finalize.
func (p *Part) reportDisappearance(rank int) {
	time.Sleep(fabric.Grace)
	p.inst.Lock()
	passed, inside := p.inst.FinalBarriers()
	p.inst.Unlock()
	if host, _ := os.Hostname(); passed == 0 && !inside && atomic.LoadUint32(&p.inst.Page.Header.Ending) == 0 {
		p.Fail(fmt.Errorf("cannot talk to rank %d on %s: %w", rank, host, fabric.ErrVanished))
	}
}

// reportDeath ends the job for a rank that has ended too early, unless the launcher soon does.
func (p *Part) reportDeath(rank int, page *diag.Reader, oom diag.OOM) {
	s, err := page.Read()
	if err != nil || s.Phase == diag.Finalized || s.Ending != 0 && s.Ending != diag.Faulted && s.Ending != diag.Exited {
		return // an abort spreads by itself
	}
	time.Sleep(fabric.Grace)
	if atomic.LoadUint32(&p.inst.Page.Header.Ending) != 0 {
		return
	}
	death := diag.Death{Status: -1, OOM: oom}
	death.Host, _ = os.Hostname()
	message := fmt.Sprintf("cannot talk to rank %d on %s: %v", rank, death.Host, fabric.ErrVanished)
	if s.Ending == 0 { // so it could not speak for itself
		if death.AddSnapshot(s, new(site.Describer)); oom.Seen {
			death.Signal = unix.SIGKILL
		}
		message = strings.TrimSuffix(message+"\n"+death.Details().String(), "\n")
	}
	p.Fail(fabric.Gone{Cause: errors.New(message)})
}
