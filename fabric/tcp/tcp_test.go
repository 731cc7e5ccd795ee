package tcp

import (
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"dunlin/core/boot"
	"dunlin/fabric/control"
	"dunlin/fabric/fabrictest"
	"dunlin/fabric/sys/futex"
	"dunlin/tools/mpitest"
)

// A rank is a fabric on loopback, and what it has had to say.
type rank struct {
	*Fabric
	failures chan error
	warnings chan string
}

// openJob takes NAME=value settings.
func openJob(t testing.TB, jobs []boot.Job, settings ...string) []rank {
	config, err := ReadConfig(mpitest.Getenv(append([]string{"DUNLIN_TCP_INTERFACES=127.0.0.1"}, settings...)...))
	require.NoError(t, err)
	ranks, errs := make([]rank, len(jobs)), make([]error, len(jobs))
	var opening sync.WaitGroup
	for i, job := range jobs {
		opening.Go(func() {
			r := rank{failures: make(chan error, 1), warnings: make(chan string, 100)}
			c := control.New(control.Config{Job: job, Wakeup: new(futex.Event), Fail: func(cause error) { r.failures <- cause }})
			r.Fabric, errs[i] = Open(job, Options{Config: config, Control: c, Warn: func(text string) { r.warnings <- text }})
			if ranks[i] = r; errs[i] != nil {
				job.Abort(1, "cannot open the fabric")
			}
		})
	}
	opening.Wait()
	require.Equal(t, make([]error, len(jobs)), errs)
	t.Cleanup(func() {
		for _, r := range ranks {
			assert.Empty(t, r.warnings)
			if len(r.failures) > 0 {
				t.Error(<-r.failures)
			}
		}
	})
	return ranks
}

// kill closes the sockets with no goodbye, as the kernel does for a process that has died.
func (r rank) kill() {
	r.Leave()
	for _, l := range r.links {
		unix.Close(l.fd)
	}
	for h := range r.handshakes {
		unix.Close(h.fd)
	}
	r.closeListeners()
	unix.Close(r.sockets)
}

func contract(t *testing.T, prepare func(rank), settings ...string) {
	fabrictest.Run(t, func(t *testing.T, size int) (ranks []fabrictest.Rank) {
		for _, r := range openJob(t, boot.InProcess(size), settings...) {
			prepare(r)
			ranks = append(ranks, fabrictest.Rank{Fabric: r.Fabric, Control: r.options.Control, Kill: r.kill})
		}
		return ranks
	})
}

func TestContract(t *testing.T) { contract(t, func(rank) {}) }

func TestContractOverIPv6(t *testing.T) { contract(t, func(rank) {}, "DUNLIN_TCP_INTERFACES=::1") }

// Accepted sockets inherit the listener's buffers. Small ones cut reads and writes at every odd place.
func TestContractWithSmallSocketBuffers(t *testing.T) {
	contract(t, func(r rank) {
		for _, option := range []int{unix.SO_SNDBUF, unix.SO_RCVBUF} {
			require.NoError(t, unix.SetsockoptInt(r.listeners[0].fd, unix.SOL_SOCKET, option, 20_001))
		}
		setTCP(r.listeners[0].fd, unix.TCP_MAXSEG, 1001)
	})
}
