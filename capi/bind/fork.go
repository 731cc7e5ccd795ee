package bind

import (
	"os"
	"time"

	"dunlin/capi/frame"
	"dunlin/capi/resident"
	"dunlin/core/std"
)

// forkWait bounds the wait for a thread that keeps the lock, as one in MPI_Finalize may until this fork's
// child has done its work. That child then cannot call MPI.
const forkWait = 2 * time.Second

// forking is written only while the world is stopped.
type forking struct {
	stoppedBy int // the process that has stopped it, or 0
	forked    bool
}

// Stopped reports whether the world is stopped, for a fork or in its child.
func (b *Binding) Stopped() bool { return b.stoppedBy != 0 }

// fork runs one stage of a fork.
func (b *Binding) fork(f *frame.Call) {
	switch f.Args[0] {
	case frame.BeforeFork:
		if b.process.LockWithin(forkWait) {
			b.stop()
		} else {
			f.Result = b.otherError()
		}
	case frame.InParent:
		b.start()
	case frame.InChild:
		b.becomeChild()
	}
}

// stop needs the lock, which start or becomeChild releases.
func (b *Binding) stop() {
	resident.StopWorld()
	b.stoppedBy = os.Getpid()
}

func (b *Binding) start() {
	b.stoppedBy = 0
	resident.StartWorld()
	b.process.Unlock()
}

func (b *Binding) becomeChild() {
	if !b.forked {
		resident.KeepStopped()
		b.forked = true
		b.process.Forked()
	}
}

// runWhileStopped runs a child's call, or one from another library's fork handler that runs between ours.
func (c *Caller) runWhileStopped(f *frame.Call) {
	b := c.Binding
	if !b.forked && b.stoppedBy == os.Getpid() {
		b.start()
		c.Run(f)
		b.process.Lock()
		b.stop()
		return
	}
	b.becomeChild()
	if function := functionOf(f); !function.local {
		b.process.RefuseInChild(function.name)
		f.Result = b.otherError()
		return
	}
	// The front end lets in one thread at a time. Callbacks still release the lock, and take it back.
	b.process.Lock()
	c.begin(f)
	c.performAlone()
	b.process.Unlock()
}

func (b *Binding) otherError() int32 {
	return int32(b.dialects[frame.C].fromCore(setError, std.ERR_OTHER))
}
