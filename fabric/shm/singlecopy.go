package shm

import (
	"math/bits"
	"math/rand/v2"
	"os"
	"sync/atomic"
	"unsafe"

	"golang.org/x/sys/unix"

	"dunlin/fabric"
	"dunlin/fabric/sys/futex"
	"dunlin/fabric/sys/mem"
)

// Single copy is the fabric's fabric.Memory: the receiver has the kernel copy a Source straight from the sender's
// buffer. Its key is its address. Whenever that fails the data takes the ring, so a bad buffer still faults in
// the process that passed it.

// An identity lets a peer check that a process id means the same rank to it, which PID namespaces can break.
type identity struct {
	pid   int     // 0 if the rank takes no part in copying
	proof uintptr // in its private memory
	value uint64  // of that
}

// A half is the part of a copy that either process may copy. Whoever changes state first does.
type half struct {
	state    atomic.Int32 // the sender's local rank while it is on offer
	from, to uintptr
	size     int
}

const (
	beingCopied = -1 - iota
	copied
	withdrawn
)

type permission uint8

const (
	untried permission = iota
	allowed
	refused
)

// AllowCopies lets this rank and its peers copy from each other. It comes before any traffic.
func (f *Fabric) AllowCopies() {
	proof := mem.Static[uint64]()
	*proof = rand.Uint64()
	f.own.half.state.Store(withdrawn)
	f.own.identity = identity{os.Getpid(), mem.StaticAddr(proof), *proof}
	f.own.identified.Store(true)
	f.copying = true
}

// mayCopy reports whether this rank can read a peer's memory. Yama, seccomp and differing users can each
// forbid that, so it tries.
func (f *Fabric) mayCopy(link *link) bool {
	if theirs := &f.states[link.localRank]; link.copying == untried && theirs.identified.Load() {
		found := mem.Bytes(mem.StaticAddr(&link.proof), int(unsafe.Sizeof(link.proof)))
		if link.copying = refused; transfer(unix.SYS_PROCESS_VM_READV, theirs.pid, found, theirs.proof) && link.proof == theirs.value {
			link.copying = allowed
		}
	}
	return link.copying == allowed
}

// Expose implements fabric.Memory.
func (f *Fabric) Expose(r fabric.Region) (key fabric.Key, release func()) {
	if f.mayCopy(f.links[r.Peer]) { // then the peer probably may too
		key[0] = uint64(mem.Addr(r.Buffer))
	}
	return key, nil
}

// Move implements fabric.Memory. It finishes before it returns.
func (f *Fabric) Move(t fabric.Transfer) {
	switch link := f.links[t.Peer]; {
	case link.loss != nil:
		t.Done.Complete(link.loss)
	case f.mayCopy(link) && f.pull(link.localRank, t.Local, uintptr(t.Key[0]), t.PeerIdle):
		t.Done.Complete(nil)
	default:
		t.Done.Complete(fabric.ErrUseFrames)
	}
}

// pull fills room from an address of a peer's. With share, it offers half of the work to that peer.
func (f *Fabric) pull(localRank int, room []byte, address uintptr, share bool) (ok bool) {
	theirs := &f.states[localRank]
	switch {
	case localRank == f.self:
		mem.Copy(room, mem.Bytes(address, len(room)))
		return true
	case !share:
		ok = transfer(unix.SYS_PROCESS_VM_READV, theirs.pid, room, address)
	default:
		first := len(room) / 2
		h := &f.own.half
		h.from, h.to, h.size = address+uintptr(first), mem.Addr(room[first:]), len(room)-first
		h.state.Store(int32(localRank))
		theirs.helpWanted[f.self/64].Or(1 << (f.self % 64))
		theirs.alerts.Or(alertHelp)
		theirs.wakeup.Wake()
		ok = transfer(unix.SYS_PROCESS_VM_READV, theirs.pid, room[:first], address)
		if !h.withdraw(localRank) {
			ok = ok && transfer(unix.SYS_PROCESS_VM_READV, theirs.pid, room[first:], h.from)
		}
	}
	if ok {
		theirs.pulled.Add(int64(len(room)))
	}
	return ok
}

// withdraw ends an offer, and reports whether the sender has done the work. It waits for at most that one system call.
func (h *half) withdraw(localRank int) (done bool) {
	const spins = 1 << 14
	h.state.CompareAndSwap(int32(localRank), withdrawn)
	for polls := 0; h.state.Load() == beingCopied; polls++ {
		if polls > spins {
			futex.Yield()
		}
	}
	return h.state.Load() == copied
}

// helpAll does the halves that are on offer to this rank, and returns how many it did.
func (f *Fabric) helpAll() (helped int) {
	f.own.alerts.And(^uint32(alertHelp))
	for word := range f.inbox.Known {
		for asking := f.own.helpWanted[word].Swap(0); asking != 0; asking &= asking - 1 {
			if f.help(&f.states[word*64+bits.TrailingZeros64(asking)]) {
				helped++
			}
		}
	}
	return helped
}

// help reports whether the offer still stood.
func (f *Fabric) help(theirs *rankState) bool {
	h := &theirs.half
	if !h.state.CompareAndSwap(int32(f.self), beingCopied) {
		return false
	}
	outcome := int32(withdrawn)
	if transfer(unix.SYS_PROCESS_VM_WRITEV, theirs.pid, mem.Bytes(h.from, h.size), h.to) {
		outcome = copied
	}
	h.state.Store(outcome)
	return true
}

// transfer goes on after a short count, since one call moves less than 2 GiB.
func transfer(call uintptr, pid int, local []byte, remote uintptr) bool {
	for len(local) > 0 {
		here, there := unix.Iovec{Base: &local[0]}, unix.RemoteIovec{Base: remote, Len: len(local)}
		here.SetLen(len(local))
		n, _, errno := unix.Syscall6(call, uintptr(pid), uintptr(unsafe.Pointer(&here)), 1, uintptr(unsafe.Pointer(&there)), 1, 0)
		if errno != 0 || n == 0 {
			return false
		}
		local, remote = local[n:], remote+n
	}
	return true
}
