package bind

import (
	"strconv"

	"golang.org/x/sys/unix"
)

// claims records the cores that this job is pinned to, where other jobs can see it. A claim is a name
// in the abstract socket namespace: taking one is atomic, works across users, and cannot outlive mpiexec.
type claims struct {
	prefix  string
	sockets map[int]int // by core
}

// take claims the cores of u, stopping at the first that another job has. Jobs that race take cores
// in the same order, so one of them gets all.
func (c *claims) take(u unit) bool {
	for _, thread := range u {
		if _, held := c.sockets[thread.core]; held {
			continue
		}
		fd, err := unix.Socket(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
		if err != nil {
			return false
		}
		if unix.Bind(fd, &unix.SockaddrUnix{Name: c.prefix + strconv.Itoa(thread.core)}) != nil {
			unix.Close(fd)
			return false
		}
		c.sockets[thread.core] = fd
	}
	return true
}

func (c *claims) release(u unit) {
	for _, thread := range u {
		if fd, held := c.sockets[thread.core]; held {
			unix.Close(fd)
			delete(c.sockets, thread.core)
		}
	}
}
