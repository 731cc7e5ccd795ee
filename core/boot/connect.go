package boot

import (
	"errors"
	"fmt"
	"strconv"

	"golang.org/x/sys/unix"

	"dunlin/core/boot/pmi"
)

// errRankTaken tells a rank's child, which has a copy of the rank's environment, from the rank.
var errRankTaken = errors.New("another process is this rank")

// joinInherited joins over the socket that Hydra or Slurm left open.
func joinInherited(descriptor string, env Env) (*client, error) {
	fd, err := strconv.Atoi(descriptor)
	if err == nil {
		_, err = unix.GetsockoptInt(fd, unix.SOL_SOCKET, unix.SO_TYPE)
	}
	if err != nil {
		return nil, fmt.Errorf("%s=%s is not an open socket: a wrapper must leave it open, "+
			"and a process that is not a rank must unset it", pmi.DescriptorVariable, descriptor)
	}
	unix.CloseOnExec(fd)

	rank, rankErr := strconv.Atoi(env.Get("PMI_RANK"))
	size, sizeErr := strconv.Atoi(env.Get("PMI_SIZE"))
	if rankErr != nil || sizeErr != nil || rank < 0 || rank >= size {
		return nil, fmt.Errorf("PMI_RANK=%q and PMI_SIZE=%q do not name a rank", env.Get("PMI_RANK"), env.Get("PMI_SIZE"))
	}
	c := &client{conn: conn{fd: fd}, rank: rank, size: size}
	if err := c.greet(); err != nil {
		return nil, err
	}
	if c.layout, err = readLayout(c, pmi.MappingKey); err != nil {
		c.layout, err = surveyLayout(c)
	}
	return c, err
}

// joinMpiexec joins by name, which works whatever a wrapper did to the inherited descriptors.
func joinMpiexec(variable string) (*client, error) {
	address, err := pmi.ParseAddress(variable)
	if err != nil {
		return nil, err
	}
	fd, err := dial(address.Socket)
	if err != nil {
		return nil, err
	}
	c := &client{conn: conn{fd: fd}, rank: address.Rank}
	if err = c.claimRank(); err == nil {
		err = c.greet()
	}
	if err != nil {
		unix.Close(fd)
		return nil, err
	}
	if c.layout, err = readLayout(c, pmi.MappingKey); err != nil {
		c.layout = make(layout, c.size)
	}
	if unix.Getpid() == 1 {
		// The first process of a PID namespace is immune to the signal that a dying mpiexec sends,
		// but its parent is not. Where this is denied, the job runs all the same.
		_ = unix.Prctl(unix.PR_SET_PDEATHSIG, uintptr(unix.SIGKILL), 0, 0, 0)
	}
	return c, nil
}

func (c *client) claimRank() error {
	m, err := c.call(pmi.Format("initack", "pmiid", c.rank), "initack")
	switch {
	case err != nil:
		return err
	case !m.Failed():
		c.size, err = m.Int("size")
		return err
	case m["msg"] == pmi.RankTaken:
		return errRankTaken
	default:
		return fmt.Errorf("mpiexec refused rank %d: %s", c.rank, m["msg"])
	}
}

func dial(name string) (int, error) {
	fd, err := unix.Socket(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return 0, fmt.Errorf("opening a socket to mpiexec: %w", err)
	}
	defer unix.Close(fd)
	if err = connectToOwnUser(fd, name); err != nil {
		return 0, err
	}
	// If the program has closed stdout, the socket must not take its place.
	return unix.FcntlInt(uintptr(fd), unix.F_DUPFD_CLOEXEC, unix.Stderr+1)
}

// connectToOwnUser checks the peer because anyone can take an abstract name once mpiexec has gone.
func connectToOwnUser(fd int, name string) error {
	var err error = unix.EINTR
	for errors.Is(err, unix.EINTR) {
		err = unix.Connect(fd, &unix.SockaddrUnix{Name: name})
	}
	if err != nil {
		return fmt.Errorf("mpiexec has ended, or is in another network namespace (%s: %w)", name, err)
	}
	peer, err := unix.GetsockoptUcred(fd, unix.SOL_SOCKET, unix.SO_PEERCRED)
	if err != nil {
		return fmt.Errorf("identifying mpiexec: %w", err)
	}
	if int(peer.Uid) != unix.Geteuid() {
		return fmt.Errorf("mpiexec runs as user %d and this process as user %d", peer.Uid, unix.Geteuid())
	}
	return nil
}
