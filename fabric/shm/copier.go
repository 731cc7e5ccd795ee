package shm

import (
	"math/rand/v2"
	"os"
	"sync/atomic"
	"unsafe"

	"golang.org/x/sys/unix"

	"dunlin/fabric"
	"dunlin/fabric/sys/futex"
	"dunlin/fabric/sys/mem"
)

// An identity lets a peer check that a process id means the same rank to it, which PID namespaces can break.
type identity struct {
	pid   int     // 0 if the rank takes no part in copying
	proof uintptr // in its private memory
	value uint64  // of that
}

// A half is the part of a Pull that either process may copy. Whoever changes state first does.
type half struct {
	state    atomic.Int32 // the sender's station while it is on offer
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

// AllowCopies lets this rank and its peers use Pull on each other. It comes before any traffic.
func (f *Fabric) AllowCopies() {
	proof := mem.Static[uint64]()
	*proof = rand.Uint64()
	f.own.half.state.Store(withdrawn)
	f.own.identity = identity{os.Getpid(), mem.StaticAddr(proof), *proof}
	f.own.identified.Store(true)
}

// Copies implements fabric.Copier. Yama, seccomp and differing users can each forbid it, so it tries.
func (f *Fabric) Copies(p fabric.Peer) bool {
	if !f.Reaches(p) {
		return false
	}
	link := f.links[p]
	if theirs := &f.stations[link.station]; link.copying == untried && theirs.identified.Load() {
		found := mem.Bytes(mem.StaticAddr(&link.proof), int(unsafe.Sizeof(link.proof)))
		if link.copying = refused; transfer(unix.SYS_PROCESS_VM_READV, theirs.pid, found, theirs.proof) && link.proof == theirs.value {
			link.copying = allowed
		}
	}
	return link.copying == allowed
}

// Pull implements fabric.Copier.
func (f *Fabric) Pull(p fabric.Peer, room []byte, address uintptr, helper fabric.Helper) (ok bool) {
	station := f.links[p].station
	theirs := &f.stations[station]
	switch {
	case station == f.self:
		mem.Copy(room, mem.Bytes(address, len(room)))
		return true
	case helper == nil:
		ok = transfer(unix.SYS_PROCESS_VM_READV, theirs.pid, room, address)
	default:
		first := len(room) / 2
		h := &f.own.half
		h.from, h.to, h.size = address+uintptr(first), mem.Addr(room[first:]), len(room)-first
		h.state.Store(int32(station))
		helper.AskForHelp(p)
		ok = transfer(unix.SYS_PROCESS_VM_READV, theirs.pid, room[:first], address)
		if !h.withdraw(station) {
			ok = ok && transfer(unix.SYS_PROCESS_VM_READV, theirs.pid, room[first:], h.from)
		}
	}
	if ok {
		theirs.pulled.Add(int64(len(room)))
	}
	return ok
}

// withdraw ends an offer, and reports whether the sender has done the work. It waits for at most that one system call.
func (h *half) withdraw(station int) (done bool) {
	const spins = 1 << 14
	h.state.CompareAndSwap(int32(station), withdrawn)
	for polls := 0; h.state.Load() == beingCopied; polls++ {
		if polls > spins {
			futex.Yield()
		}
	}
	return h.state.Load() == copied
}

// Help implements fabric.Copier.
func (f *Fabric) Help(p fabric.Peer) {
	theirs := &f.stations[f.links[p].station]
	if h := &theirs.half; h.state.CompareAndSwap(int32(f.self), beingCopied) {
		outcome := int32(withdrawn)
		if transfer(unix.SYS_PROCESS_VM_WRITEV, theirs.pid, mem.Bytes(h.from, h.size), h.to) {
			outcome = copied
		}
		h.state.Store(outcome)
	}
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
