// Package stray finds out, from outside, that a rank runs on an MPI which does not join the job. No code of
// Dunlin's is in such a process, so /proc and the program's file are the only witnesses.
package stray

import (
	"sync"
	"time"

	"dunlin/fabric/sys/procfs"
)

const (
	// Looks are frequent at first, so as to see a short program, and then take a small share of the time.
	firstInterval = 2 * time.Millisecond
	lastInterval  = time.Second
	looksPerAge   = 16

	// warningDelay lets a helper end, and its rank join, before there is a warning.
	warningDelay = 2 * time.Second
	processesMax = 64
)

// A Finding is a process of the rank that has an MPI.
type Finding struct {
	Program  string
	Why      string // completes a sentence about the program
	Hopeless bool   // that MPI has no way to join
	Named    bool   // it is the program on the rank's command line, and no helper
}

// Certain reports whether the job cannot be what was asked for.
func (f Finding) Certain() bool { return f.Hopeless && f.Named }

// weight is 0 for the zero Finding.
func (f Finding) weight() (weight int) {
	for _, holds := range []bool{f.Why != "", f.Hopeless, f.Certain()} {
		if holds {
			weight++
		}
	}
	return weight
}

// A Lookout watches the processes of one rank.
type Lookout struct {
	pid     int
	path    string
	command []string

	stop, end chan struct{}
	stopping  sync.Once
	result    chan Finding

	found Finding
	files map[string]*Finding // by the path of a program; nil until it is seen twice
}

// Watch starts to look at a process that has been started from path, and at its descendants. It calls warn, at
// most once, if one that is hopeless has kept the rank from joining for a while.
func Watch(pid int, path string, command []string, warn func(Finding)) *Lookout {
	l := &Lookout{
		pid: pid, path: path, command: command, files: map[string]*Finding{},
		stop: make(chan struct{}), end: make(chan struct{}), result: make(chan Finding, 1),
	}
	go l.watch(warn)
	return l
}

// Stop is for a rank that has joined. The Lookout may be nil.
func (l *Lookout) Stop() {
	if l != nil {
		l.stopping.Do(func() { close(l.stop) })
	}
}

// Conclude is for a rank that has ended. The channel yields the weightiest finding, if any, and is then closed.
func (l *Lookout) Conclude() <-chan Finding {
	select {
	case <-l.stop:
		none := make(chan Finding)
		close(none)
		return none
	default:
		close(l.end)
		return l.result
	}
}

func (l *Lookout) watch(warn func(Finding)) {
	began := time.Now()
	for hopelessFor := time.Duration(0); ; {
		interval := min(max(time.Since(began)/looksPerAge, firstInterval), lastInterval)
		select {
		case <-l.stop:
			return
		case <-l.end:
			l.conclude()
			return
		case <-time.After(interval):
		}
		if !l.look() || hopelessFor >= warningDelay {
			continue
		}
		if hopelessFor += interval; hopelessFor >= warningDelay {
			warn(l.found)
		}
	}
}

// conclude reads the program's file, since a very short run escapes every look.
func (l *Lookout) conclude() {
	if !l.found.Certain() {
		found := examineFile(l.path)
		found.Program, found.Named = l.command[0], true
		l.keep(found)
	}
	if l.found.weight() > 0 {
		l.result <- l.found
	}
	close(l.result)
}

func (l *Lookout) keep(found Finding) {
	if found.weight() > l.found.weight() {
		l.found = found
	}
}

// look reports whether a hopeless process is running.
func (l *Lookout) look() (hopeless bool) {
	for ids, seen := []int{l.pid}, 0; seen < min(len(ids), processesMax); seen++ {
		p := procfs.Of(ids[seen])
		// The rank's number may have gone to another process. Another launcher's ranks are not this job's.
		if seen == 0 && p.ParentID != ownID() || p.StartsRanks() {
			continue
		}
		found := l.examine(p)
		l.keep(found)
		hopeless = hopeless || found.Hopeless
		ids = append(ids, p.Children()...)
	}
	return hopeless
}

var ownID = sync.OnceValue(func() int { return procfs.Self().ID })
