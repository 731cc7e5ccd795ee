// Package foreign finds out that a rank runs on a foreign MPI (one other than Dunlin) which does not join the
// job. No code of Dunlin's is in such a process, so the only evidence is in /proc and in the program's file.
package foreign

import (
	"sync"
	"time"

	"dunlin/fabric/sys/procfs"
)

const (
	// Polls are frequent at first, to catch a short program. The interval is the rank's age over pollsPerAge.
	firstInterval = 2 * time.Millisecond
	lastInterval  = time.Second
	pollsPerAge   = 16

	// warningDelay lets a helper end, and its rank join, before there is a warning.
	warningDelay = 2 * time.Second
	processesMax = 64
)

// A Finding is a process of the rank that has an MPI.
type Finding struct {
	Program    string
	Why        string // completes a sentence about the program
	CannotJoin bool   // that MPI has no way to join the job
	Named      bool   // it is the program on the rank's command line, and no helper
}

// Certain reports whether the program that the user named has surely run as a job of one.
func (f Finding) Certain() bool { return f.CannotJoin && f.Named }

// severity is 0 for the zero Finding.
func (f Finding) severity() (severity int) {
	for _, holds := range []bool{f.Why != "", f.CannotJoin, f.Certain()} {
		if holds {
			severity++
		}
	}
	return severity
}

// A Watcher watches the processes of one rank.
type Watcher struct {
	pid     int
	path    string
	command []string

	stop, end chan struct{}
	stopping  sync.Once
	result    chan Finding

	found Finding
	files map[string]*Finding // by the path of a program; nil until it is seen twice
}

// Watch starts to poll a process that has been started from path, and its descendants. It calls warn, at
// most once, if a process that cannot join has run for warningDelay.
func Watch(pid int, path string, command []string, warn func(Finding)) *Watcher {
	w := &Watcher{
		pid: pid, path: path, command: command, files: map[string]*Finding{},
		stop: make(chan struct{}), end: make(chan struct{}), result: make(chan Finding, 1),
	}
	go w.watch(warn)
	return w
}

// Stop is for a rank that has joined. The Watcher may be nil.
func (w *Watcher) Stop() {
	if w != nil {
		w.stopping.Do(func() { close(w.stop) })
	}
}

// Finish is for a rank that has ended. The channel yields the most severe finding, if any, and is then closed.
func (w *Watcher) Finish() <-chan Finding {
	select {
	case <-w.stop:
		none := make(chan Finding)
		close(none)
		return none
	default:
		close(w.end)
		return w.result
	}
}

func (w *Watcher) watch(warn func(Finding)) {
	began := time.Now()
	for seenFor := time.Duration(0); ; {
		interval := min(max(time.Since(began)/pollsPerAge, firstInterval), lastInterval)
		select {
		case <-w.stop:
			return
		case <-w.end:
			w.finish()
			return
		case <-time.After(interval):
		}
		if !w.poll() || seenFor >= warningDelay {
			continue
		}
		if seenFor += interval; seenFor >= warningDelay {
			warn(w.found)
		}
	}
}

// finish reads the program's file, since a very short run escapes every poll.
func (w *Watcher) finish() {
	if !w.found.Certain() {
		found := examineFile(w.path)
		found.Program, found.Named = w.command[0], true
		w.keep(found)
	}
	if w.found.severity() > 0 {
		w.result <- w.found
	}
	close(w.result)
}

func (w *Watcher) keep(found Finding) {
	if found.severity() > w.found.severity() {
		w.found = found
	}
}

// poll reports whether a process that cannot join is running.
func (w *Watcher) poll() (cannotJoin bool) {
	for ids, seen := []int{w.pid}, 0; seen < min(len(ids), processesMax); seen++ {
		p := procfs.Of(ids[seen])
		// The rank's number may have gone to another process. Another launcher's ranks are not this job's.
		if seen == 0 && p.ParentID != ownID() || p.StartsRanks() {
			continue
		}
		found := w.examine(p)
		w.keep(found)
		cannotJoin = cannotJoin || found.CannotJoin
		ids = append(ids, p.Children()...)
	}
	return cannotJoin
}

var ownID = sync.OnceValue(func() int { return procfs.Self().ID })
