package boot

import (
	"errors"
	"fmt"
	"os"
	"time"

	"golang.org/x/sys/unix"

	"dunlin/fabric/sys/limit"
)

// Another launcher may let a barrier wait for ever for a rank that has died, as srun does without -K.
const (
	checkInterval = time.Second
	// deathChecks is how often a rank must be found dead. Until then the launcher may end the job, with a better status.
	deathChecks = 3
	// quietChecks is how long a barrier may take before a warning. Each further ranksPerDelay ranks wait that much
	// longer, so that a large job which is merely slow prints a few lines.
	quietChecks   = 10
	ranksPerDelay = 64
)

// A Watch is what a rank can find out about the others while it waits for them.
type Watch struct {
	// Token is the same for all the job's ranks on this host, and for no other job's.
	Token string
	// Awaited and Advice go into the message about a long wait. They may be empty.
	Awaited, Advice string
	// Dead describes the ranks that are known to have ended, or returns "". It may be nil.
	Dead func() string
}

// Barrier ends the job if a rank is known never to come, and otherwise says once that it waits.
func (f *foreignJob) Barrier() error {
	over := make(chan struct{})
	defer close(over)
	go f.watchBarrier(over)
	err := f.launchedJob.Barrier()
	if err == nil && f.monitor != nil && f.layout != nil {
		f.monitor.connecting.Do(f.connectMonitor)
	}
	return err
}

func (f *foreignJob) watchBarrier(over <-chan struct{}) {
	for checks, deaths := 1, 0; ; checks++ {
		next := limit.NewTimer(checkInterval)
		select {
		case <-over:
			next.Stop()
			return
		case <-next.C:
		}
		if dead := f.watch.dead(); dead == "" {
			deaths = 0
		} else if deaths++; deaths == deathChecks {
			f.endJob("cannot start MPI: " + dead)
		}
		if checks == quietChecks*(1+f.Rank()/ranksPerDelay) && deaths == 0 && !f.warned.Swap(true) {
			defer f.printOncePerHost("waiting", fmt.Sprintf("still waiting, after %d s, for the job's other ranks%s to start MPI: one is slow, "+
				"has ended, or is on a host that is down%s", checks, f.watch.Awaited, f.watch.Advice))()
		}
	}
}

func (w Watch) dead() string {
	if w.Dead == nil {
		return ""
	}
	return w.Dead()
}

// endJob does not return.
func (f *foreignJob) endJob(reason string) {
	f.printOncePerHost("ending", reason)
	pause(flushTime) // a step that is killed loses what its tasks last wrote
	f.launchedJob.Abort(1, reason)
	pause(killTime)
	unix.Exit(1)
}

// printOncePerHost leaves a message to the first rank that binds a name for it. Until release, no other says it.
func (f *foreignJob) printOncePerHost(topic, message string) (release func()) {
	release = func() {}
	if socket, err := unix.Socket(unix.AF_UNIX, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, 0); err == nil {
		release = func() { unix.Close(socket) }
		if errors.Is(unix.Bind(socket, &unix.SockaddrUnix{Name: fmt.Sprint("@dunlin-", topic, "-", f.watch.Token)}), unix.EADDRINUSE) {
			return release
		}
	}
	fmt.Fprintf(os.Stderr, "dunlin: rank %d: %s\n", f.Rank(), message)
	return release
}
