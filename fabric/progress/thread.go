// Package progress is the progress thread: it runs the handlers of timers and descriptors while the
// program is busy with other things.
package progress

import (
	"errors"
	"fmt"
	"os"
	"time"

	"golang.org/x/sys/unix"

	"dunlin/fabric/sys/descriptor"
	"dunlin/fabric/sys/futex"
)

// A Thread runs handlers with its lock held, so that lock also guards whatever they share with the
// program's threads. It runs only while it has a Client that has set a timer or watched a descriptor.
// It sleeps on a futex until the first Watch, and from then on in epoll.
type Thread struct {
	lock     futex.Mutex
	fail     func(error)
	clients  int
	timers   timers
	expiring bool            // timers' handlers are running, and the next wake-up is set after them
	watches  map[int32]watch // by descriptor
	run      *run            // nil while it does not run
}

// A run is the time from a thread's start until its last client stops.
type run struct {
	alarm          futex.Event // ends a sleep on the futex
	epoll, timerfd int         // -1 until the first Watch
	ended          chan struct{}
}

type watch struct {
	client  *Client
	handler func()
}

// New returns a thread that does not run yet. If it cannot go on it calls fail, which should end the process.
func New(fail func(error)) *Thread { return &Thread{fail: fail, watches: map[int32]watch{}} }

// start is a no-op if the thread runs.
func (t *Thread) start() {
	if t.run != nil {
		return
	}
	r := &run{epoll: -1, timerfd: -1, ended: make(chan struct{})}
	t.run = r
	go func() {
		defer close(r.ended)
		defer func() {
			if cause := recover(); cause != nil {
				t.fail(fmt.Errorf("internal error in Dunlin's background thread, which is worth reporting: %v", cause))
			}
		}()
		if err := t.serve(r); err != nil {
			t.fail(fmt.Errorf("the library's descriptors no longer work, so the program may have closed them: %w", err))
		}
	}()
}

func (t *Thread) serve(r *run) error {
	var events [64]unix.EpollEvent
	for t.lock.Lock(); t.run == r; {
		if r.epoll < 0 {
			ticket, timeout := r.alarm.Arm(), t.untilFirstTimer()
			t.lock.Unlock()
			r.alarm.Sleep(ticket, timeout)
			r.alarm.Disarm()
			t.lock.Lock()
			t.expire()
			continue
		}
		t.lock.Unlock()
		n, err := unix.EpollWait(r.epoll, events[:], -1)
		if err != nil && !errors.Is(err, unix.EINTR) {
			return os.NewSyscallError("epoll_wait", err)
		}
		t.lock.Lock()
		for _, event := range events[:max(n, 0)] {
			if w, watched := t.watches[event.Fd]; watched {
				w.handler()
			} else if int(event.Fd) == r.timerfd {
				t.expire()
			}
		}
	}
	t.lock.Unlock()
	return nil
}

// openEpoll moves a thread from its futex to epoll, unless it is there.
func (t *Thread) openEpoll() error {
	if t.start(); t.run.epoll >= 0 {
		return nil
	}
	epoll, err := descriptor.AboveStdio(unix.EpollCreate1(unix.EPOLL_CLOEXEC))
	if err != nil {
		return os.NewSyscallError("epoll_create1", err)
	}
	timerfd, err := descriptor.AboveStdio(unix.TimerfdCreate(unix.CLOCK_MONOTONIC, unix.TFD_CLOEXEC|unix.TFD_NONBLOCK))
	if err != nil {
		unix.Close(epoll)
		return os.NewSyscallError("timerfd_create", err)
	}
	if err := unix.EpollCtl(epoll, unix.EPOLL_CTL_ADD, timerfd, &unix.EpollEvent{Events: unix.EPOLLIN, Fd: int32(timerfd)}); err != nil {
		unix.Close(epoll)
		unix.Close(timerfd)
		return os.NewSyscallError("epoll_ctl", err)
	}
	t.run.epoll, t.run.timerfd = epoll, timerfd
	t.run.alarm.Wake()
	t.run.wakeAfter(t.untilFirstTimer())
	return nil
}

// wakeAfter also clears the timerfd's last expiry. A thread on its futex works the delay out for itself.
func (r *run) wakeAfter(delay time.Duration) {
	if r.epoll < 0 {
		r.alarm.Wake()
		return
	}
	setting := unix.ItimerSpec{Value: unix.NsecToTimespec(max(int64(delay), 1))}
	_ = unix.TimerfdSettime(r.timerfd, 0, &setting, nil) // it fails only if the descriptor is gone
}

// finish waits for a run that has been told to end.
func (r *run) finish() {
	if <-r.ended; r.epoll >= 0 {
		unix.Close(r.timerfd)
		unix.Close(r.epoll)
	}
}
