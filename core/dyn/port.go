package dyn

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"time"

	"golang.org/x/sys/unix"

	"dunlin/core/errs"
	"dunlin/core/std"
	"dunlin/fabric/interjob"
	"dunlin/fabric/sys/limit"
	"dunlin/fabric/sys/settings"
)

// OpenPort implements MPI_Open_port.
func (d *Directory) OpenPort() string {
	port := d.Network.OpenPort()
	d.ports[port.Name()] = port
	return port.Name()
}

// HasPort reports whether a port is open, if only for a spawn or a join.
func (d *Directory) HasPort() bool { return len(d.ports) > 0 }

// ErrNoPort is for a name that is not one of this process's open ports.
func ErrNoPort() error {
	return errs.New(std.ERR_PORT, "port_name: this process has no such port: another has opened it, or it has been closed")
}

// ClosePort implements MPI_Close_port.
func (d *Directory) ClosePort(name string) error {
	port := d.ports[name]
	if port == nil {
		return ErrNoPort()
	}
	delete(d.ports, name)
	port.Close()
	return nil
}

// Accept is the Exchange of MPI_Comm_accept.
func (d *Directory) Accept(name string, ours []byte) ([]byte, error) {
	port := d.ports[name]
	if port == nil {
		return nil, ErrNoPort()
	}
	return d.await(port.Accept(ours))
}

// Call is the Exchange of MPI_Comm_connect.
func (d *Directory) Call(name string, timeout time.Duration, ours []byte) ([]byte, error) {
	return d.await(d.Network.Call(name, ours, timeout))
}

// await blames no argument, since a message must not show a port's secret.
func (d *Directory) await(exchange interjob.Exchange) ([]byte, error) {
	d.Engine.Wait(exchange.Done)
	theirs, err := exchange.Result()
	if err != nil {
		return nil, errs.New(std.ERR_PORT, "port_name: %v", err)
	}
	return theirs, nil
}

// Join is the Exchange of MPI_Comm_join. Each side writes the name of a port on the socket, and the lower one is used.
func (d *Directory) Join(socket int, timeout time.Duration, ours []byte) ([]byte, error) {
	name := d.OpenPort()
	defer func() { _ = d.ClosePort(name) }() // it is open
	own, other := make([]byte, interjob.MaxAddress+1), make([]byte, interjob.MaxAddress+1)
	copy(own, name)
	err := d.writeAll(socket, own)
	for unread := other; len(unread) > 0 && err == nil; {
		var n int
		d.Engine.Wait(func() bool { return d.ready(socket, unix.POLLIN) })
		if n, _, err = unix.Recvfrom(socket, unread, unix.MSG_DONTWAIT); err == nil && n == 0 {
			err = io.EOF
		}
		unread, err = unread[max(n, 0):], unlessPassing(err)
		if kind, _, _ := bytes.Cut(own, []byte{':'}); !bytes.HasPrefix(kind, other[:min(len(kind), len(other)-len(unread))]) {
			return nil, errs.Arg(std.ERR_ARG, "fd", "what has come on the socket is not from Dunlin's MPI_Comm_join")
		}
	}
	switch {
	case errors.Is(err, io.EOF):
		return nil, errs.Arg(std.ERR_OTHER, "fd", "the other end has closed the socket without joining")
	case err != nil:
		return nil, errs.Arg(std.ERR_ARG, "fd", "it must be a connected socket: %v", err)
	case bytes.Compare(own, other) < 0:
		return d.awaitJoiner(socket, name, timeout, ours)
	}
	return d.Call(unix.ByteSliceToString(other), 0, ours)
}

// awaitJoiner gives up if the other end goes away, or cannot reach this one.
func (d *Directory) awaitJoiner(socket int, name string, timeout time.Duration, ours []byte) ([]byte, error) {
	exchange, deadline := d.ports[name].Accept(ours), limit.New(timeout)
	d.Engine.Wait(func() bool {
		return exchange.Done() || d.ready(socket, unix.POLLRDHUP) || timeout > 0 && deadline.Expired()
	})
	if !exchange.Done() {
		return nil, errs.New(std.ERR_PORT, "the process at the other end of the socket has ended or is stopped, or no path leads from it to this one "+
			"(%s sets how long to wait, and 0 waits for ever)", settings.ConnectSeconds.Name)
	}
	return exchange.Result()
}

// ready reports whether a descriptor has an event or an error. That wakes nobody, so the next sleep is short.
func (d *Directory) ready(fd int, event int16) bool {
	d.Engine.WakeWithin(10 * time.Millisecond)
	n, _ := unix.Poll([]unix.PollFd{{Fd: int32(fd), Events: event}}, 0)
	return n > 0
}

func (d *Directory) writeAll(socket int, data []byte) error {
	for {
		n, err := unix.SendmsgN(socket, data, nil, nil, unix.MSG_DONTWAIT|unix.MSG_NOSIGNAL)
		if data, err = data[max(n, 0):], unlessPassing(err); err != nil {
			return fmt.Errorf("cannot write to it: %w", err)
		} else if len(data) == 0 {
			return nil
		}
		d.Engine.Wait(func() bool { return d.ready(socket, unix.POLLOUT) })
	}
}

func unlessPassing(err error) error {
	if errors.Is(err, unix.EINTR) || errors.Is(err, unix.EAGAIN) {
		return nil
	}
	return err
}
