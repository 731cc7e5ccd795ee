// Package service is a rank's one background thread. It sleeps in epoll, and runs the handlers of
// descriptors and timers while the program is busy with other things.
package service

import (
	"errors"
	"fmt"
	"os"

	"golang.org/x/sys/unix"

	"dunlin/fabric/sys/futex"
)

// A Thread runs handlers with its lock held. Every method but Run and Stop needs that lock, which
// therefore also guards whatever the handlers share with the program's threads.
type Thread struct {
	futex.Mutex
	epoll    int
	handlers map[int32]func() // by descriptor
	clock
	stopping bool
	stopped  chan struct{}
}

// New returns a thread that does not run yet.
func New() (*Thread, error) {
	epoll, err := Own(unix.EpollCreate1(unix.EPOLL_CLOEXEC))
	if err != nil {
		return nil, os.NewSyscallError("epoll_create1", err)
	}
	t := &Thread{epoll: epoll, handlers: map[int32]func(){}, stopped: make(chan struct{})}
	if err := t.openClock(); err != nil {
		unix.Close(epoll)
		return nil, err
	}
	return t, t.Watch(t.timerfd, unix.EPOLLIN, t.expire)
}

// Own takes the result of a call that makes a descriptor. If the program has closed a standard
// stream, it moves the descriptor out of that place.
func Own(fd int, err error) (int, error) {
	if err != nil || fd > unix.Stderr {
		return fd, err
	}
	defer unix.Close(fd)
	return unix.FcntlInt(uintptr(fd), unix.F_DUPFD_CLOEXEC, unix.Stderr+1)
}

// Watch runs handler when fd has one of epoll's events, and at times when it has none.
// It replaces any earlier Watch of fd.
func (t *Thread) Watch(fd int, events uint32, handler func()) error {
	operation := unix.EPOLL_CTL_ADD
	if t.handlers[int32(fd)] != nil {
		operation = unix.EPOLL_CTL_MOD
	}
	if err := unix.EpollCtl(t.epoll, operation, fd, &unix.EpollEvent{Events: events, Fd: int32(fd)}); err != nil {
		return os.NewSyscallError("epoll_ctl", err)
	}
	t.handlers[int32(fd)] = handler
	return nil
}

// Forget ends any Watch of fd. Closing is not enough, since a forked child may have a copy.
func (t *Thread) Forget(fd int) {
	if t.handlers[int32(fd)] != nil {
		delete(t.handlers, int32(fd))
		_ = unix.EpollCtl(t.epoll, unix.EPOLL_CTL_DEL, fd, nil) // it fails only if fd is gone already
	}
}

// Run starts the thread. If it cannot go on, it calls fail, which should end the process.
func (t *Thread) Run(fail func(error)) {
	go func() {
		defer close(t.stopped)
		defer func() {
			if cause := recover(); cause != nil {
				fail(fmt.Errorf("internal error in Dunlin's background thread, which is worth reporting: %v", cause))
			}
		}()
		if err := t.serve(); err != nil {
			fail(fmt.Errorf("the library's descriptors no longer work, so the program may have closed them: %w", err))
		}
	}()
}

func (t *Thread) serve() error {
	var events [64]unix.EpollEvent
	for stopping := false; !stopping; {
		n, err := unix.EpollWait(t.epoll, events[:], -1)
		if errors.Is(err, unix.EINTR) {
			continue
		} else if err != nil {
			return os.NewSyscallError("epoll_wait", err)
		}
		t.Lock()
		for _, event := range events[:n] {
			if handler := t.handlers[event.Fd]; handler != nil && !t.stopping {
				handler()
			}
		}
		stopping = t.stopping
		t.Unlock()
	}
	return nil
}

// Stop ends a running thread, and returns once no handler can run.
func (t *Thread) Stop() {
	t.Lock()
	t.stopping = true
	t.After(0, func() {})
	t.Unlock()
	<-t.stopped
	t.Close()
}

// Close releases a thread that does not run.
func (t *Thread) Close() {
	unix.Close(t.timerfd)
	unix.Close(t.epoll)
}
