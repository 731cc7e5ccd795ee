// Package pmix joins a job through libpmix, as Open MPI's mpirun and srun --mpi=pmix need.
//
// It makes only blocking calls and registers no callback, so libpmix's thread never enters Go.
package pmix

import (
	"errors"
	"fmt"
	"runtime"
	"strconv"
	"sync"
	"unsafe"

	"golang.org/x/sys/unix"

	"dunlin/core/boot"
	"dunlin/fabric/sys/dl"
)

// ErrNoJob reports a server that admits a rank, and cannot tell it the size of its job.
var ErrNoJob = errors.New("the PMIx server no longer describes the job")

// A Library is a loaded libpmix and, after Join, the session with its server.
type Library struct {
	path                                           string
	init, put, commit, fence, get, abort, finalize dl.Function
	self                                           proc

	getting sync.Mutex // PMIx 5 loses or mixes up the answers to two requests about one rank
}

// Load opens a libpmix.
func Load(path string) (*Library, error) {
	l := &Library{path: path}
	return l, dl.Load(path, dl.Local, map[string]*dl.Function{
		"PMIx_Init": &l.init, "PMIx_Put": &l.put, "PMIx_Commit": &l.commit, "PMIx_Fence": &l.fence,
		"PMIx_Get": &l.get, "PMIx_Abort": &l.abort, "PMIx_Finalize": &l.finalize,
	})
}

// Join connects to the server that the environment names. It is collective. slurm says that the server is Slurm's,
// which gives every task program number 0, even under --multi-prog.
func (l *Library) Join(watch boot.Watch, slurm bool) (boot.Job, error) {
	var status int
	dl.WithSignalsBlocked(func() { status = l.init.Call(uintptr(unsafe.Pointer(&l.self)), 0, 0) })
	if err := l.check("PMIx_Init", status); err != nil {
		return nil, err
	}
	facts := boot.Facts{Rank: int(l.self.rank), AppNum: -1}
	atHand := directive(keyOptional, kindBool, 1)
	size, err := l.lookUp(wholeJob, keyJobSize, atHand)
	if errors.Is(err, boot.ErrNoKey) {
		return nil, ErrNoJob
	}
	if facts.Size, _ = strconv.Atoi(size); facts.Size <= facts.Rank {
		return nil, errors.Join(fmt.Errorf("%s gives rank %d a job of size %q", l.path, facts.Rank, size), err)
	}
	// A server need not know these.
	universe, _ := l.lookUp(wholeJob, keyUniverseSize, atHand)
	facts.Mapping, _ = l.lookUp(wholeJob, keyMapping, atHand)
	facts.UniverseSize, _ = strconv.Atoi(universe)
	if appNum, err := l.lookUp(l.self.rank, keyAppNum, atHand); err == nil && !slurm {
		facts.AppNum, _ = strconv.Atoi(appNum)
		// Asked for a program's size, Open MPI's servers may give another program's.
		if apps, _ := l.lookUp(wholeJob, keyApps, atHand); apps == "1" {
			facts.AppSize = facts.Size
		}
	}
	return boot.JoinForeign(l, facts, watch)
}

func (l *Library) check(call string, status int) error {
	if status != 0 {
		return fmt.Errorf("%s in %s failed with status %d", call, l.path, status)
	}
	return nil
}

// Put implements boot.Session.
func (l *Library) Put(key, text string) error {
	var pinner runtime.Pinner
	defer pinner.Unpin()
	bytes := dl.String(text)
	pinner.Pin(bytes)
	v := &value{kind: kindString, data: [3]uint64{uint64(uintptr(bytes))}}
	return l.check("PMIx_Put", l.put.Call(scopeGlobal, uintptr(dl.String(key)), uintptr(unsafe.Pointer(v))))
}

// Barrier brings the data to every host, so that a later Get need not wait for the network.
func (l *Library) Barrier() error {
	if err := l.check("PMIx_Commit", l.commit.Call()); err != nil {
		return err
	}
	return l.check("PMIx_Fence", l.fence.Call(0, 0, uintptr(unsafe.Pointer(directive(keyCollect, kindBool, 1))), 1))
}

// Get lets the server ask the rank's host, which Open MPI 5's does even after a collecting fence.
func (l *Library) Get(rank int, key string) (string, error) {
	const seconds = 120
	return l.lookUp(uint32(rank), key, directive(keyTimeout, kindInt, seconds))
}

// lookUp returns a string, or a number in decimal. reach limits the search.
func (l *Library) lookUp(rank uint32, key string, reach *info) (string, error) {
	l.getting.Lock()
	defer l.getting.Unlock()
	owner := &proc{l.self.namespace, rank}
	var found *value
	status := l.get.Call(uintptr(unsafe.Pointer(owner)), uintptr(dl.String(key)),
		uintptr(unsafe.Pointer(reach)), 1, uintptr(unsafe.Pointer(&found)))
	if status == statusNotFound {
		return "", boot.ErrNoKey
	}
	if err := l.check("PMIx_Get", status); err != nil {
		return "", err
	}
	defer dl.Free(unsafe.Pointer(found))
	switch found.kind {
	case kindString:
		defer dl.Free(unsafe.Pointer(*found.text()))
		return unix.BytePtrToString(*found.text()), nil
	case kindUint32:
		return fmt.Sprint(uint32(found.data[0])), nil
	}
	return "", fmt.Errorf("%s gives %s the unexpected type %d", l.path, key, found.kind)
}

// Abort implements boot.Session.
func (l *Library) Abort(status int, reason string) {
	l.abort.Call(uintptr(status), uintptr(dl.String(reason)), 0, 0)
}

// Finalize also ends libpmix's thread.
func (l *Library) Finalize() error { return l.check("PMIx_Finalize", l.finalize.Call(0, 0)) }
