// Package pmiserver is the launcher's side of PMI-1, on an abstract Unix socket for Dunlin's ranks, and on
// an inherited one for programs that run on a foreign MPI: an MPICH or Intel MPI of their own.
//
// It serves all ranks from one edge-triggered epoll set, on the caller's goroutine. So the Handler
// hears of events in the order in which they happened, and a rank's death is not mistaken for the
// errors that it causes in the others.
package pmiserver

import (
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"sync"

	"golang.org/x/sys/unix"

	"dunlin/core/boot"
	"dunlin/core/boot/pmi"
	"dunlin/fabric/sys/procfs"
)

// A Handler follows the processes that act as ranks. A rank may have several, one after another.
type Handler interface {
	// Admit decides whether a process may be this rank. If so, nothing more is heard of the last one.
	// foreign says that its MPI is not Dunlin, and uses the inherited socket.
	Admit(rank, pid int, foreign bool) bool
	// Identify tells what a process that has lost its environment is.
	Identify(pid int) boot.Identity
	// Refused reports a request of a foreign MPI that cannot be served, in words that follow "rank 3".
	Refused(rank int, why string)
	// TakePage hands over the diagnosis page of a process that has a rank's environment. It may never ask to be admitted.
	TakePage(rank, pid int, page *os.File)
	Finalized(rank int)
	Aborted(rank, status int, reason string)
	// Left means that the rank's process has closed its connection, as it does by ending.
	Left(rank int)
}

// A Job is what the ranks of one host are told.
type Job struct {
	Size, Universe int
	ID             string // the same on every host, and for no other job
	Mapping        string
	Apps           map[int]App // of this host's ranks
	Origin
	// Spawn starts another job. It calls answer once, when that has ended or could not start.
	Spawn func(request pmi.Spawn, answer func(pmi.Outcome))
	// Names carries out a request about the job's published names, and calls answer once.
	Names func(request NameRequest, answer func(NameAnswer))
}

// An App is the program that a rank runs: its number, and how many ranks run it.
type App struct{ Number, Size int }

// A Server serves one job's ranks on one host.
type Server struct {
	job      Job
	store    *Store
	handler  Handler
	socket   string
	listener int
	epoll    int
	waiter   *os.File // epoll, for Go's poller to wait on
	ready    chan struct{}
	conns    map[int]*conn      // by descriptor
	ranks    map[int]*rankState // by rank

	attributes   map[Key]*attribute
	wholeMapping func() string
}

// Listen starts to accept ranks.
func Listen(job Job, store *Store, handler Handler) (*Server, error) {
	s := &Server{
		job: job, store: store, handler: handler, socket: "@" + pmi.SocketPrefix + rand.Text(), listener: -1,
		ready: make(chan struct{}, 1), conns: map[int]*conn{}, ranks: map[int]*rankState{}, attributes: map[Key]*attribute{},
		wholeMapping: sync.OnceValue(func() string { return wholeMapping(job.Mapping, job.Size) }),
	}
	for rank, app := range job.Apps {
		s.ranks[rank] = &rankState{app: app}
	}
	if err := s.open(); err != nil {
		s.Close()
		return nil, fmt.Errorf("cannot listen for ranks: %w", err)
	}
	procfs.Mark(s.socket[1:])
	return s, nil
}

func (s *Server) open() (err error) {
	if s.epoll, err = unix.EpollCreate1(unix.EPOLL_CLOEXEC); err != nil {
		return err
	}
	err = unix.SetNonblock(s.epoll, true)
	s.waiter = os.NewFile(uintptr(s.epoll), "epoll")
	if err != nil {
		return err
	}
	if s.listener, err = unix.Socket(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC|unix.SOCK_NONBLOCK, 0); err != nil {
		return err
	}
	raw, err := s.waiter.SyscallConn()
	if err != nil {
		return err
	}
	err = errors.Join(unix.Bind(s.listener, &unix.SockaddrUnix{Name: s.socket}),
		unix.Listen(s.listener, unix.SOMAXCONN), s.watch(s.listener))
	// Read calls back whenever epoll has events, until Close.
	go func() { _ = raw.Read(s.signalReady) }()
	return err
}

func (s *Server) signalReady(uintptr) (done bool) {
	select {
	case s.ready <- struct{}{}:
	default:
	}
	return false
}

func (s *Server) watch(fd int) error {
	return unix.EpollCtl(s.epoll, unix.EPOLL_CTL_ADD, fd, &unix.EpollEvent{Events: unix.EPOLLIN | unix.EPOLLET, Fd: int32(fd)})
}

// Address returns what a rank needs in order to join.
func (s *Server) Address(rank int) pmi.Address { return pmi.Address{Socket: s.socket, Rank: rank} }

// Ready receives a value when Serve may have work.
func (s *Server) Ready() <-chan struct{} { return s.ready }

// Serve answers the requests that have arrived, and calls the Handler. It never blocks.
func (s *Server) Serve() error {
	events := make([]unix.EpollEvent, 64)
	for {
		n, err := unix.EpollWait(s.epoll, events, 0)
		if errors.Is(err, unix.EINTR) {
			continue
		}
		if n <= 0 {
			return err
		}
		var acceptErr error
		for _, event := range events[:n] {
			if fd := int(event.Fd); fd == s.listener {
				acceptErr = s.accept()
			} else if c := s.conns[fd]; c != nil {
				s.read(c)
			}
		}
		if acceptErr != nil {
			return fmt.Errorf("cannot accept a rank's connection: %w", acceptErr)
		}
	}
}

func (s *Server) accept() error {
	for {
		fd, _, err := unix.Accept4(s.listener, unix.SOCK_CLOEXEC|unix.SOCK_NONBLOCK)
		if errors.Is(err, unix.EAGAIN) {
			return nil
		}
		if err != nil {
			return err
		}
		// An abstract socket has no permissions: anyone on the host can connect.
		peer, err := unix.GetsockoptUcred(fd, unix.SOL_SOCKET, unix.SO_PEERCRED)
		if err != nil || int(peer.Uid) != os.Geteuid() {
			unix.Close(fd)
			continue
		}
		s.conns[fd] = &conn{fd: fd, pid: int(peer.Pid)}
		if err := s.watch(fd); err != nil {
			return err
		}
	}
}

// read handles all that c has sent, and drops it if it has hung up or does not speak PMI.
func (s *Server) read(c *conn) {
	var buffer [pmi.LineMax]byte
	for {
		n, err := c.receive(buffer[:])
		if errors.Is(err, unix.EAGAIN) {
			return
		}
		if n <= 0 || s.handleAll(c, buffer[:n]) != nil {
			s.drop(c)
			if c.admitted {
				s.handler.Left(c.rank)
			}
			return
		}
	}
}

func (s *Server) handleAll(c *conn, data []byte) error {
	if c.inherited {
		return s.handleInherited(c, data)
	}
	c.expectSpawn(data)
	c.decoder.Feed(data)
	for {
		m, err := c.decoder.Next()
		if m == nil {
			return err
		}
		if err := s.handle(c, m); err != nil {
			return err
		}
	}
}

func (s *Server) drop(c *conn) {
	if c.fd >= 0 {
		delete(s.conns, c.fd)
		unix.Close(c.fd)
		c.fd = -1
	}
}

// Close disconnects every rank.
func (s *Server) Close() {
	for _, c := range s.conns {
		s.drop(c)
	}
	unix.Close(s.listener)
	s.waiter.Close()
}
