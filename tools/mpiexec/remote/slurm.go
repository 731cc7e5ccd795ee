package remote

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"dunlin/fabric/sys/limit"
	"dunlin/tools/mpiexec/link"
	"dunlin/tools/mpiexec/proc"
)

// A step is one srun that starts an agent on every node. It cannot carry a link to each, so they
// connect back. Its stdin, which every task gets, tells them the port and the secret.
type step struct {
	*launcher
	self     string // the agents' program
	options  Options
	listener *listener
	expired  <-chan struct{}
}

// shapingVariables would make srun shape the step for ranks, and not for one agent a node.
var shapingVariables = strings.Fields(`SLURM_CPUS_PER_TASK SRUN_CPUS_PER_TASK SLURM_TRES_PER_TASK SLURM_EXACT
	SLURM_EXCLUSIVE SLURM_DISTRIBUTION SLURM_HOSTFILE SLURM_NTASKS_PER_GPU SLURM_NTASKS_PER_TRES SLURM_GPUS_PER_TASK
	SLURM_GPU_BIND SLURM_HINT SLURM_CPU_BIND SLURM_MEM_BIND SLURM_LABELIO SLURM_STDOUTMODE SLURM_STDERRMODE`)

func (g *Group) startStep(o Options, self string, nodes []string) error {
	// An agent that could not be accepted would only seem to be late.
	if err := proc.CheckDescriptors(len(nodes) + proc.StartDescriptors); err != nil {
		return fmt.Errorf("cannot reach %d nodes: %w", len(nodes), err)
	}
	socket, err := listen(o.Ports)
	if err != nil {
		return fmt.Errorf("cannot listen for the agents: %w", err)
	}
	count := strconv.Itoa(len(nodes))
	args := slices.Concat(o.Command, []string{
		"--nodes=" + count, "--ntasks=" + count, "--ntasks-per-node=1", "--nodelist=" + strings.Join(nodes, ","),
		"--overlap", "--whole", "--cpu-bind=none", "--mpi=none", "--input=all", "--export=ALL", "--chdir=/",
		"--kill-on-bad-exit=1", "--wait=0",
	}, o.Args, []string{self, slurmFlag})
	env := slices.DeleteFunc(os.Environ(), func(setting string) bool {
		name, _, _ := strings.Cut(setting, "=")
		return slices.Contains(shapingVariables, name)
	})
	started, err := startLauncher(args, env, true)
	if err != nil {
		socket.Close()
		return fmt.Errorf("cannot run %s: %w", args[0], err)
	}
	s := &step{launcher: started, self: self, options: o, listener: newListener(socket, rand.Text(), nodes), expired: expire(o.startLimit())}
	go func() { _, _ = io.Copy(io.Discard, s.stdout) }()
	// If srun has failed already, Await says why.
	_, _ = fmt.Fprintln(s.stdin, release, socket.Addr().(*net.TCPAddr).Port, s.listener.secret, int64(o.DeadAfter))
	s.stdin.Close()
	for _, node := range nodes {
		g.Agents = append(g.Agents, &slurmAgent{step: s, node: node, cancelled: make(chan struct{})})
	}
	g.launchers = append(g.launchers, started)
	return nil
}

// bareExit matches an excerpt in which a task has failed and no node has printed anything.
var bareExit = regexp.MustCompile(`^(?:(?:srun: |[^;]* CANCELLED AT ).*?; )??srun: error: (\S+): tasks? \S+: Exited with exit code (\d+)`)

// ErrorOutput adds a guess at the cause, since srun can drop the nodes' output if the step ends at once. A task whose
// program cannot be run exits with the error's number.
func (s *step) ErrorOutput() string {
	words := s.launcher.ErrorOutput()
	if match := bareExit.FindStringSubmatch(words); match != nil && s.listener.awaitsAny() {
		code, _ := strconv.Atoi(match[2])
		if cause := unix.Errno(code); cause == unix.ENOENT || cause == unix.EACCES || cause == unix.ENOEXEC {
			return fmt.Sprintf("%s probably cannot run %s: %v; %s", match[1], s.self, cause, words)
		}
	}
	return words
}

func listen(ports [2]int) (socket net.Listener, err error) {
	for port := ports[0]; port <= ports[1] && socket == nil; port++ {
		socket, err = net.Listen("tcp", ":"+strconv.Itoa(port))
	}
	return socket, err
}

// A slurmAgent is one node's agent.
type slurmAgent struct {
	*step
	node      string
	cancelled chan struct{}
	once      sync.Once
}

func (a *slurmAgent) Cancel() { a.once.Do(func() { close(a.cancelled) }) }

func (a *slurmAgent) Await() (link.Stream, error) {
	select {
	case conn := <-a.listener.admitted[a.node]:
		return streamOf(conn), nil
	case <-a.ended:
		return link.Stream{}, errors.New(cmp.Or(a.ErrorOutput(), a.name+" has ended without a word"))
	case <-a.expired:
		return link.Stream{}, fmt.Errorf("the agent on %s has not connected in %g s: %s", a.node, a.options.startLimit().Seconds(),
			cmp.Or(a.ErrorOutput(), a.name+" has said nothing"))
	case <-a.cancelled:
		return link.Stream{}, net.ErrClosed
	}
}

func streamOf(conn net.Conn) link.Stream {
	tcp := link.TCPConn{Local: conn.LocalAddr().(*net.TCPAddr).AddrPort(), Remote: conn.RemoteAddr().(*net.TCPAddr).AddrPort()}
	return link.Stream{Reader: conn, WriteCloser: conn, TCPConn: tcp}
}

func connectByTCP() (link.Stream, error) {
	var theirs, port, secret string
	var timeout time.Duration
	_, err := fmt.Fscanln(os.Stdin, &theirs, &port, &secret, &timeout)
	if theirs != "" && theirs != release {
		return link.Stream{}, fmt.Errorf("this is release %q, and the mpiexec that started it is %.40q", release, theirs)
	}
	if err != nil {
		return link.Stream{}, fmt.Errorf("srun has not passed on mpiexec's address: %w", err)
	}
	// Slurm gives the address from which srun reached this node.
	conn, err := dial(net.JoinHostPort(os.Getenv("SLURM_LAUNCH_NODE_IPADDR"), port), timeout)
	if err == nil {
		err = authenticate(conn, secret, os.Getenv("SLURMD_NODENAME"))
	}
	if err != nil {
		return link.Stream{}, fmt.Errorf("cannot connect to mpiexec (-launcher ssh needs no open port): %w", err)
	}
	return streamOf(conn), nil
}

// dial leaves the limit to TCP if timeout is 0.
func dial(address string, timeout time.Duration) (net.Conn, error) {
	if timeout == 0 {
		return net.Dial("tcp", address)
	}
	ctx, cancel := limit.WithTimeout(context.Background(), timeout)
	defer cancel()
	conn, err := new(net.Dialer).DialContext(ctx, "tcp", address)
	if err != nil && ctx.Err() != nil {
		err = fmt.Errorf("%s has not answered in %g s", address, timeout.Seconds())
	}
	return conn, err
}
