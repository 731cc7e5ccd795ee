package pmiserver

import (
	"os"

	"golang.org/x/sys/unix"

	"dunlin/core/boot/pmi"
)

// A conn is one socket from a rank's processes.
type conn struct {
	fd, pid int
	decoder pmi.Decoder
	file    *os.File // the last that it has sent

	admitted    bool
	rank, world int

	// An inherited socket serves one rank, and whichever of its processes writes to it.
	inherited bool
	sender    int // the process that wrote last
	version2  bool
	spawning  pmi.SpawnReader
}

// reply cannot find the socket full, since a rank reads each reply before it asks again. If the rank
// has gone, read finds that out.
func (c *conn) reply(command string, fields ...any) { c.send(pmi.Format(command, fields...)) }

func (c *conn) send(message []byte) {
	if c.fd >= 0 {
		_ = unix.Send(c.fd, message, unix.MSG_NOSIGNAL)
	}
}

// receive is read, and keeps a file or the sender's pid if that comes with the data.
func (c *conn) receive(buffer []byte) (int, error) {
	control := make([]byte, unix.CmsgLen(4)) // the kernel closes any more
	if c.inherited {
		control = make([]byte, unix.CmsgLen(unix.SizeofUcred))
	}
	n, controlBytes, _, _, err := unix.Recvmsg(c.fd, buffer, control, unix.MSG_CMSG_CLOEXEC)
	if err != nil {
		return n, err
	}
	if messages, _ := unix.ParseSocketControlMessage(control[:controlBytes]); len(messages) == 1 {
		if files, _ := unix.ParseUnixRights(&messages[0]); len(files) == 1 {
			c.file = os.NewFile(uintptr(files[0]), "page")
		} else if sender, err := unix.ParseUnixCredentials(&messages[0]); err == nil {
			c.sender = int(sender.Pid)
		}
	}
	return n, nil
}
