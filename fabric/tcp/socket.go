package tcp

import (
	"errors"
	"io"
	"net/netip"
	"strings"
	"unsafe"

	"dunlin/fabric/sys/descriptor"

	"golang.org/x/sys/unix"
)

// again repeats a system call that a signal interrupted.
func again[T any](call func() (T, error)) (T, error) {
	for {
		if result, err := call(); !errors.Is(err, unix.EINTR) {
			return result, err
		}
	}
}

const socketFlags = unix.SOCK_NONBLOCK | unix.SOCK_CLOEXEC

func newSocket(ip netip.Addr) (int, error) {
	family := unix.AF_INET6
	if ip.Is4() {
		family = unix.AF_INET
	}
	return descriptor.AboveStdio(unix.Socket(family, unix.SOCK_STREAM|socketFlags, 0))
}

func ownEnd(fd int) netip.AddrPort { return descriptor.AddressOf(unix.Getsockname(fd)) }
func farEnd(fd int) netip.AddrPort { return descriptor.AddressOf(unix.Getpeername(fd)) }

// setTCP sets an option that tunes a connection, which works without it too.
func setTCP(fd, option, value int) { _ = unix.SetsockoptInt(fd, unix.IPPROTO_TCP, option, value) }

// avoidPacing replaces BBR, which spreads out the bursts that MPI traffic consists of. Any user may choose Reno.
func avoidPacing(fd int) {
	if name, _ := unix.GetsockoptString(fd, unix.IPPROTO_TCP, unix.TCP_CONGESTION); strings.HasPrefix(name, "bbr") {
		_ = unix.SetsockoptString(fd, unix.IPPROTO_TCP, unix.TCP_CONGESTION, "reno")
	}
}

// The calls that move data never block, so they need not tell Go's scheduler. They allocate nothing,
// and move 0 bytes without an error when the socket is not ready.

func send(fd int, data []byte) (int, error) {
	return transfer(unix.SYS_SENDTO, fd, unsafe.Pointer(&data[0]), len(data), unix.MSG_NOSIGNAL)
}

func receive(fd int, room []byte) (int, error) {
	return transfer(unix.SYS_RECVFROM, fd, unsafe.Pointer(&room[0]), len(room), 0)
}

func sendParts(fd int, first, second, third []byte) (int, error) {
	parts := [...]unix.Iovec{part(first), part(second), part(third)}
	message := unix.Msghdr{Iov: &parts[0]}
	message.SetIovlen(len(parts))
	return transfer(unix.SYS_SENDMSG, fd, unsafe.Pointer(&message), unix.MSG_NOSIGNAL, 0)
}

func receiveParts(fd int, first, second []byte) (int, error) {
	parts := [...]unix.Iovec{part(first), part(second)}
	return transfer(unix.SYS_READV, fd, unsafe.Pointer(&parts[0]), len(parts), 0)
}

func part(data []byte) unix.Iovec {
	v := unix.Iovec{Base: unsafe.SliceData(data)}
	v.SetLen(len(data))
	return v
}

func transfer(call uintptr, fd int, data unsafe.Pointer, third, fourth int) (int, error) {
	for {
		n, _, errno := unix.RawSyscall6(call, uintptr(fd), uintptr(data), uintptr(third), uintptr(fourth), 0, 0)
		switch {
		case errno == unix.EINTR:
		case errno == unix.EAGAIN, errno == unix.ENOBUFS, errno == unix.ENOMEM:
			return 0, nil
		case errno != 0:
			return 0, errno
		case n == 0:
			return 0, io.EOF
		default:
			return int(n), nil
		}
	}
}

// pollReady returns the events that an epoll descriptor has now.
func pollReady(epoll int, events []unix.EpollEvent) []unix.EpollEvent {
	n, _, errno := unix.RawSyscall6(unix.SYS_EPOLL_PWAIT, uintptr(epoll), uintptr(unsafe.Pointer(&events[0])), uintptr(len(events)), 0, 0, 0)
	if errno != 0 {
		return nil
	}
	return events[:n]
}

// hungUp reports whether the other side closed a connection.
func hungUp(err error) bool {
	return errors.Is(err, io.EOF) || errors.Is(err, unix.ECONNRESET) || errors.Is(err, unix.EPIPE)
}

func refused(err error) bool { return errors.Is(err, unix.ECONNREFUSED) }

func unreachable(err error) bool {
	return errors.Is(err, unix.EHOSTUNREACH) || errors.Is(err, unix.ENETUNREACH) || errors.Is(err, unix.EHOSTDOWN) || errors.Is(err, unix.ENETDOWN)
}

func timedOut(err error) bool { return errors.Is(err, unix.ETIMEDOUT) }

func outOfDescriptors(err error) bool {
	return errors.Is(err, unix.EMFILE) || errors.Is(err, unix.ENFILE)
}
