package boot

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"dunlin/core/boot/pmi"
	"dunlin/fabric/sys/descriptor"
	"dunlin/fabric/sys/settings"
)

// errRankTaken tells a rank's child, which has a copy of the rank's environment, from the rank.
var errRankTaken = errors.New("another process is this rank")

// OneInitAdvice is for a task whose step no longer serves it, as after an earlier program's MPI_Finalize.
const OneInitAdvice = "A Slurm step serves one MPI_Init in each task: " +
	"give each MPI program an srun of its own, or use Dunlin's mpiexec"

// JoinInherited joins over the socket that Hydra, Flux or Slurm left open.
func JoinInherited(env Env, watch Watch, slurm bool) (Job, error) {
	number := env.Get(pmi.DescriptorVariable)
	fd, err := strconv.Atoi(number)
	if err == nil {
		_, err = unix.GetsockoptInt(fd, unix.SOL_SOCKET, unix.SO_TYPE)
	}
	if err != nil {
		return nil, fmt.Errorf("%s=%s is not an open socket: a wrapper must leave it open, "+
			"and a process that is not a rank must set %s=1", pmi.DescriptorVariable, number, settings.Alone.Name)
	}
	unix.CloseOnExec(fd)

	rank, rankErr := strconv.Atoi(env.Get("PMI_RANK"))
	size, sizeErr := strconv.Atoi(env.Get("PMI_SIZE"))
	if rankErr != nil || sizeErr != nil || rank < 0 || rank >= size {
		return nil, fmt.Errorf("PMI_RANK=%q and PMI_SIZE=%q do not name a rank", env.Get("PMI_RANK"), env.Get("PMI_SIZE"))
	}
	c := &client{conn: conn{fd: fd}, shortLines: slurm}
	facts, err := c.handshake(rank, size)
	if slurm && errors.Is(err, errLauncherGone) {
		return nil, fmt.Errorf("%w. %s", err, OneInitAdvice)
	}
	if err != nil {
		return nil, err
	}
	if slurm {
		return JoinSlurmStep(c, facts, watch, env)
	}
	return JoinForeign(c, facts, watch)
}

// AddressAt returns the address of the rank for which Dunlin's mpiexec has made a descriptor, if it has.
func AddressAt(fd int) (address pmi.Address, ours bool) {
	name, _ := unix.Getsockname(fd)
	if socket, ok := name.(*unix.SockaddrUnix); ok && strings.HasPrefix(socket.Name, "@"+pmi.SocketPrefix) {
		address, err := pmi.ParseAddress(socket.Name)
		return address, err == nil
	}
	return address, false
}

// An Identity is what Dunlin's mpiexec makes of a process that has lost its environment.
type Identity struct {
	Rank, Size int
	// Named means that it is the program on the rank's command line. Otherwise it may be a helper.
	Named bool
}

// Identify asks the mpiexec that listens on a socket about this process. Size is 0 if it can be no rank.
func Identify(socket string) (Identity, error) {
	fd, err := dial(socket)
	if err != nil {
		return Identity{}, err
	}
	defer unix.Close(fd)
	m, err := (&conn{fd: fd}).call(pmi.Format("identify"), "identity")
	if err != nil || m.Failed() {
		return Identity{}, err
	}
	rank, rankErr := m.Int("rank")
	size, sizeErr := m.Int("size")
	return Identity{rank, size, m["named"] == "true"}, errors.Join(rankErr, sizeErr)
}

// Join joins a job of Dunlin's mpiexec. It does so by name, which works whatever a wrapper did to
// the inherited descriptors. If another process holds the rank, this one is a job of its own.
func Join(env Env) (Job, error) {
	address, err := pmi.ParseAddress(env.Get(pmi.AddressVariable))
	if err != nil {
		return nil, err
	}
	fd, err := dial(address.Socket)
	if err != nil {
		return nil, err
	}
	job, err := joinMpiexec(&client{conn: conn{fd: fd}, family: SpawnInfo{Socket: address.Socket}}, address.Rank)
	if err != nil {
		unix.Close(fd)
		if errors.Is(err, errRankTaken) {
			return Alone(), nil
		}
		return nil, err
	}
	if unix.Getpid() == 1 {
		// The first process of a PID namespace is immune to the signal that a dying mpiexec sends,
		// but its parent is not. Where this is denied, the job runs all the same.
		_ = unix.Prctl(unix.PR_SET_PDEATHSIG, uintptr(unix.SIGKILL), 0, 0, 0)
	}
	return job, nil
}

func joinMpiexec(c *client, rank int) (*launchedJob, error) {
	admission, err := c.claim(rank)
	if err != nil {
		return nil, err
	}
	size, err := admission.Int("size")
	if err != nil {
		return nil, err
	}
	facts, err := c.handshake(rank, size)
	if err != nil {
		return nil, err
	}
	facts.AppSize, _ = admission.Int("appsize") // else it is unknown
	job := &launchedJob{session: c, facts: facts, layout: make(layout, size)}
	if facts.Mapping != "" {
		job.layout, err = parseLayout(facts.Mapping, size)
	}
	return job, err
}

func (c *client) claim(rank int) (pmi.Message, error) {
	m, err := c.call(pmi.Format("initack", "pmiid", rank), "initack")
	switch {
	case err != nil:
		return nil, err
	case !m.Failed():
		c.family.Name, c.family.ParentPort = pmi.Unescape(m["job"]), pmi.Unescape(m["parent"])
		return m, nil
	case m["msg"] == pmi.RankTaken:
		return nil, errRankTaken
	default:
		return nil, fmt.Errorf("mpiexec refused rank %d: %s", rank, m["msg"])
	}
}

func dial(name string) (int, error) {
	fd, err := unixSocket()
	if err != nil {
		return 0, fmt.Errorf("opening a socket to mpiexec: %w", err)
	}
	if err = connectToOwnUser(fd, name); err != nil {
		unix.Close(fd)
		return 0, err
	}
	return fd, nil
}

func unixSocket() (int, error) {
	return descriptor.AboveStdio(unix.Socket(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0))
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
