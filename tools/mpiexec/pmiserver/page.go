package pmiserver

import (
	"errors"
	"os"

	"golang.org/x/sys/unix"

	"dunlin/core/boot/pmi"
)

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

// takePage serves Dunlin's addition to PMI. It comes on a connection of its own, from C, since a process
// that crashes before MPI_Init has no core.
func (s *Server) takePage(c *conn, m pmi.Message) error {
	rank, err := m.Int("pmiid")
	if err != nil || s.ranks[rank] == nil || c.file == nil {
		return errors.New("a page without a rank or a file")
	}
	s.handler.TakePage(rank, c.pid, c.file)
	c.file = nil
	return nil
}
