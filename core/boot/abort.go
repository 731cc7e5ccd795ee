package boot

import (
	"crypto/rand"
	"crypto/subtle"
	"errors"
	"fmt"
	"net/netip"
	"strings"
	"sync"
	"sync/atomic"

	"dunlin/fabric/sys/descriptor"

	"golang.org/x/sys/unix"
)

// An abortListener tells a rank that is outside MPI of an abort. It is a UDP socket on which a thread sleeps.
// The datagram is the rank's own secret and one byte of exit status; any other is ignored.
// Where that does not work, the launcher kills the rank all the same.
type abortListener struct {
	job        Job
	socket     int // -1 if it could not be opened
	stopped    atomic.Bool
	forwarding sync.Once
}

func abortKey(rank int) string { return fmt.Sprint("dunlin-abort-", rank) }

// listen opens the socket, on the address from which this host reaches the launcher's. A Barrier must follow.
func (a *abortListener) listen(launcher string, onAbort func(status int)) error {
	socket, address, err := listenTowards(launcher)
	if a.socket = socket; err != nil {
		return nil
	}
	secret := rand.Text()
	go a.await(secret, onAbort)
	return a.job.Put(abortKey(a.job.Rank()), secret+"@"+address.String())
}

func (a *abortListener) await(secret string, onAbort func(status int)) {
	defer unix.Close(a.socket)
	datagram := make([]byte, len(secret)+2)
	for {
		n, _, err := unix.Recvfrom(a.socket, datagram, 0)
		if a.stopped.Load() || err != nil && !errors.Is(err, unix.EINTR) {
			return
		}
		if n == len(secret)+1 && subtle.ConstantTimeCompare(datagram[:n-1], []byte(secret)) == 1 {
			status := int(datagram[n-1])
			a.forward(status)
			onAbort(status)
		}
	}
}

func (a *abortListener) stop() {
	a.stopped.Store(true)
	_ = unix.Shutdown(a.socket, unix.SHUT_RD) // it reports ENOTCONN, but wakes the thread
}

// forward sends the abort to this rank's neighbours in a binary tree, which do the same.
func (a *abortListener) forward(status int) {
	a.forwarding.Do(func() {
		own := a.job.Rank()
		for _, rank := range []int{(own - 1) / 2, 2*own + 1, 2*own + 2} {
			if rank == own || rank >= a.job.Size() {
				continue
			}
			entry, _ := a.job.Get(rank, abortKey(rank))
			secret, text, _ := strings.Cut(entry, "@")
			if address, err := netip.ParseAddrPort(text); err == nil {
				_ = unix.Sendto(a.socket, append([]byte(secret), byte(status)), 0, descriptor.Sockaddr(address))
			}
		}
	})
}

func listenTowards(peer string) (socket int, address netip.AddrPort, err error) {
	ip, err := netip.ParseAddr(peer)
	if err != nil {
		return -1, address, err
	}
	family := unix.AF_INET6
	if ip = ip.Unmap(); ip.Is4() { // as AddressOf gives it
		family = unix.AF_INET
	}
	// Connecting sends nothing, and picks the route.
	probe, address, err := openUDP(family, unix.Connect, netip.AddrPortFrom(ip, 1))
	if err != nil {
		return -1, address, err
	}
	unix.Close(probe)
	return openUDP(family, unix.Bind, netip.AddrPortFrom(address.Addr(), 0))
}

// openUDP connects or binds a new socket, and returns its own address.
func openUDP(family int, attach func(int, unix.Sockaddr) error, to netip.AddrPort) (socket int, own netip.AddrPort, err error) {
	fd, err := descriptor.AboveStdio(unix.Socket(family, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, 0))
	if err != nil {
		return -1, own, err
	}
	if err = attach(fd, descriptor.Sockaddr(to)); err != nil {
		unix.Close(fd)
		return -1, own, err
	}
	return fd, descriptor.AddressOf(unix.Getsockname(fd)), nil
}
