package progress

import (
	"os"
	"slices"

	"golang.org/x/sys/unix"

	"dunlin/fabric/sys/futex"
)

// A Client is one user's timers and descriptors on a Thread. Every method but Stop needs the lock, which is
// the thread's, and so the same for all of its clients. A handler that blocks holds all of them up.
type Client struct {
	*futex.Mutex
	thread  *Thread
	stopped bool
}

// NewClient adds a user to the thread. It takes the lock.
func (t *Thread) NewClient() *Client {
	t.lock.Lock()
	defer t.lock.Unlock()
	t.clients++
	return &Client{Mutex: &t.lock, thread: t}
}

// Watch runs handler when fd has one of epoll's events, and at times when it has none.
// It replaces any earlier Watch of fd.
func (c *Client) Watch(fd int, events uint32, handler func()) error {
	t := c.thread
	if c.stopped {
		return nil
	}
	if err := t.openEpoll(); err != nil {
		return err
	}
	operation := unix.EPOLL_CTL_ADD
	if _, watched := t.watches[int32(fd)]; watched {
		operation = unix.EPOLL_CTL_MOD
	}
	if err := unix.EpollCtl(t.run.epoll, operation, fd, &unix.EpollEvent{Events: events, Fd: int32(fd)}); err != nil {
		return os.NewSyscallError("epoll_ctl", err)
	}
	t.watches[int32(fd)] = watch{c, handler}
	return nil
}

// Forget ends any Watch of fd. Closing is not enough, since a forked child may have a copy.
func (c *Client) Forget(fd int) {
	if t := c.thread; t.watches[int32(fd)].client == c {
		delete(t.watches, int32(fd))
		_ = unix.EpollCtl(t.run.epoll, unix.EPOLL_CTL_DEL, fd, nil) // it fails only if fd is gone already
	}
}

// Stop returns once none of the client's handlers can run. After the last client's, the thread has ended.
// It takes the lock.
func (c *Client) Stop() {
	if r := c.leave(); r != nil {
		r.finish()
	}
}

// leave returns the thread's run if that is to end.
func (c *Client) leave() (ending *run) {
	c.Lock()
	defer c.Unlock()
	if c.stopped {
		return nil
	}
	t := c.thread
	for fd := range t.watches {
		c.Forget(int(fd))
	}
	for _, timer := range slices.Clone(t.timers) {
		if timer.client == c {
			c.Cancel(timer)
		}
	}
	c.stopped = true
	if t.clients--; t.clients == 0 && t.run != nil {
		ending, t.run = t.run, nil
		ending.wakeAfter(0)
	}
	return ending
}
