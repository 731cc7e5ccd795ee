// Package rma is one-sided communication. docs/internals/windows.md describes the design.
//
// A target is near if the origin reaches its memory with loads and stores: the origin itself, and the ranks
// of its host if MPI allocated the window. Any other target is far. The origin collects its accesses to a far
// target in a batch, a message that the target's progress carries out. A batch can also take and release the
// target's lock, so a short epoch is one round trip, and it carries the signal that ends an active epoch.
package rma

import (
	"crypto/rand"

	"dunlin/core/check"
	"dunlin/core/coll"
	"dunlin/core/comm"
	"dunlin/core/datatype"
	"dunlin/core/errs"
	"dunlin/core/p2p"
	"dunlin/core/sched"
	"dunlin/core/std"
	"dunlin/fabric"
	"dunlin/fabric/sys/freelist"
)

// A Spec is one rank's arguments for making a window.
type Spec struct {
	Flavor     int
	Base       uintptr
	Size, Unit int64
	Contiguous bool // of a shared window
}

// A Config is what a window needs from its process.
type Config struct {
	Engine  *p2p.Engine
	Process *Process
	// SharedDomain is the same number on all ranks that can share memory with each other.
	SharedDomain int
	// MayShare allows a window to use shared memory where the program has not asked for it.
	MayShare bool
	// CreateFile makes a file that the domain's ranks can map with MapFile, until end is called.
	CreateFile func() (file fabric.SharedFile, end func())
	MapFile    func(file fabric.SharedFile, size int) ([]byte, error)
	// MapByToken is for where that fails. It maps the same memory for that many ranks with one token. Once all have it, they call done.
	MapByToken func(token string, ranks, size int) (memory []byte, done func(), err error)
	// Network reaches the memory of other hosts.
	Network Network
	// Tolerate returns nil if a call may go on after a mistake, and otherwise its refusal.
	Tolerate func(m *check.Mistake, refusal error) error
}

// A Window is one rank's part in a window. Its methods need the engine's lock.
type Window struct {
	targets      []target
	epoch        epoch
	lockedByFlag bool  // MPI_Win_lock_all holds the locks through the bias
	calls        uint8 // see pollSometimes
	locks        int   // targets locked one by one
	process      *Process

	Comm     *comm.Comm
	Flavor   int
	Tolerate func(m *check.Mistake, refusal error) error

	engine      *p2p.Engine
	own         *control
	near        []int32 // the ranks that share this one's mapping, in order
	nearIndex   int     // this rank's index in near
	mapping     []byte
	attachments attachments

	links         []*link // to the far members that have been used
	pending       int     // transfers under way
	freeTransfers freelist.List[transfer]
	freeBatches   freelist.List[batch]
	layouts       datatype.LayoutCache // of the origins' datatypes
	fault         error                // reported by a target, and not yet returned by a call

	remote

	pairs        []pair // the near ranks' signals
	bias         *bias  // nil unless every member is near
	slowLockAlls int    // calls of MPI_Win_lock_all that have taken each member's lock
	barrierState

	access, exposure members // of the groups of MPI_Win_start and MPI_Win_post
	exposed          bool    // between MPI_Win_post and MPI_Win_wait
}

// A memberInfo is what a member tells the others.
type memberInfo struct {
	size, unit int64
	domain     int32
	contiguous bool
	isolated   bool // it uses no shared memory
	hasRDMA    bool
	token      [26]byte // for Config.MapByToken
	file       fabric.SharedFile
}

// New makes a window. It is collective over parent.
func New(parent *comm.Comm, spec Spec, config Config) (*Window, error) {
	w := &Window{
		Flavor: spec.Flavor, Tolerate: config.Tolerate, engine: config.Engine, process: config.Process, targets: make([]target, parent.Size()),
		own: new(control), near: []int32{parent.Rank},
	}
	w.targets[parent.Rank] = target{Memory: Memory{Base: spec.Base}, control: w.own}
	own := memberInfo{size: spec.Size, unit: spec.Unit, domain: int32(config.SharedDomain), contiguous: spec.Contiguous, isolated: !config.MayShare, hasRDMA: config.Network.Remote != nil}
	if w.isAllocated() && parent.Size() > 1 {
		var end func()
		own.file, end = config.CreateFile()
		defer end()
		copy(own.token[:], rand.Text())
	}
	infos, err := w.exchangeInfo(parent, own)
	if err != nil {
		return nil, err
	}
	for rank, c := range infos {
		w.targets[rank].Size, w.targets[rank].Unit = c.size, c.unit
	}
	if w.isAllocated() {
		if err := w.allocate(infos, config); err != nil {
			w.Comm.Free()
			return nil, err
		}
	}
	if err := w.expose(infos, config.Network); err != nil {
		w.discard()
		return nil, err
	}
	w.chooseBarrier()
	w.engine.Serve(w.servedCount())
	return w, nil
}

// exchangeInfo makes the window's own communicator. Batches may come as soon as the others have this rank's info.
func (w *Window) exchangeInfo(parent *comm.Comm, own memberInfo) (infos []memberInfo, err error) {
	infos = make([]memberInfo, parent.Size())
	if failure := parent.Perform(func(s *sched.Schedule) {
		if w.Comm, err = parent.Dup(s); err == nil {
			w.Comm.Listener, w.Comm.Taker = w, w
			mine := comm.Data(s, []memberInfo{own})
			s.Fence()
			coll.Allgather(s.Local(), mine, comm.Data(s, infos).Slice(0, mine.Count))
		}
	}); failure != nil {
		return nil, failure
	}
	return infos, err
}

func (w *Window) isAllocated() bool {
	return w.Flavor == std.WIN_FLAVOR_ALLOCATE || w.Flavor == std.WIN_FLAVOR_SHARED
}

// servedCount is 1 if any origin needs this rank's help.
func (w *Window) servedCount() int {
	if len(w.near) < len(w.targets) {
		return 1
	}
	return 0
}

// LocalMemory returns this rank's part.
func (w *Window) LocalMemory() *Memory { return &w.targets[w.Comm.Rank].Memory }

// CheckIdle refuses a window that is in an epoch.
func (w *Window) CheckIdle() error {
	if w.exposed {
		return errs.New(std.ERR_RMA_SYNC, "the epoch of MPI_Win_post is still open: call MPI_Win_wait first")
	}
	return w.checkNoAccessEpoch()
}

func (w *Window) checkNoAccessEpoch() error {
	if w.epoch <= fenced {
		return nil
	}
	return w.errOpenEpoch()
}

func (w *Window) errOpenEpoch() error {
	return errs.New(std.ERR_RMA_SYNC, "%s", [...]string{
		locking:     "an epoch of MPI_Win_lock is still open: call MPI_Win_unlock first",
		lockedAll:   "the epoch of MPI_Win_lock_all is still open: call MPI_Win_unlock_all first",
		started:     "the epoch of MPI_Win_start is still open: call MPI_Win_complete first",
		fenceActive: "there have been accesses since the last MPI_Win_fence: call it again first",
	}[w.epoch])
}

// PrepareFree refuses a window that is in an epoch, or else ends that epoch.
func (w *Window) PrepareFree() error {
	err := w.CheckIdle()
	if err == nil || w.exposed || w.epoch == started { // ending those needs other ranks' calls
		return err
	}
	if err := w.Tolerate(check.FreeInEpoch, err); err != nil {
		return err
	}
	for _, l := range w.links {
		w.process.undefer(l)
	}
	return w.closeAll()
}

// Free ends an idle window. It is collective, so that no origin still needs this rank.
func (w *Window) Free() error {
	err := w.synchronize(inFree)
	w.engine.Wait(func() bool { return w.pending == 0 })
	w.engine.Serve(-w.servedCount())
	w.discard()
	return err
}

func (w *Window) discard() {
	w.Comm.Listener, w.Comm.Taker = nil, nil
	w.Comm.Free()
	w.unexpose()
	w.unmap()
}

func (w *Window) checkRank(rank int, name string) error {
	if uint(rank) < uint(len(w.targets)) {
		return nil
	}
	return w.errRank(name)
}

func (w *Window) errRank(name string) error {
	return errs.Arg(std.ERR_RANK, name, "the window has ranks 0 to %d", len(w.targets)-1)
}
