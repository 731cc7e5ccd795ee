package tcp

import (
	"crypto/rand"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"slices"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"

	"dunlin/fabric/interjob"
	"dunlin/fabric/progress"
	"dunlin/fabric/sys/fpmode"
	"dunlin/fabric/sys/settings"
)

// A call to a port starts like any other, under the port's own secret. The port sends its message when the
// program accepts, and the caller's message is the answer. So a caller that has given up is never accepted.
const (
	// reachTime bounds the wait for a port's host. Once that has answered, the process may just be suspended.
	reachTime = 10 * time.Second
	// maxExchanged has room for the contacts of the largest job.
	maxExchanged = 1 << 30
)

var errPortClosed = errors.New("the port has been closed")

// An exchange implements interjob.Exchange.
type exchange struct {
	*InterJob
	ours, theirs []byte
	err          error
	done         atomic.Bool
}

func (s *exchange) Done() bool              { return s.done.Load() }
func (s *exchange) Result() ([]byte, error) { return s.theirs, s.err }

func (s *exchange) finish(err error) {
	s.err = err
	s.done.Store(true)
	s.Wakeup().Wake()
}

// A port implements interjob.Port.
type port struct {
	*InterJob
	number  int32
	secret  secret
	callers []*handshake
	accepts []*exchange
}

// OpenPort implements interjob.Network.
func (g *InterJob) OpenPort() interjob.Port {
	g.Thread.Lock()
	defer g.Thread.Unlock()
	for first := true; first || g.ports[g.lastPort] != nil; first = false {
		g.lastPort = g.lastPort%math.MaxInt32 + 1 // the secret tells a port from an earlier one of its number
	}
	p := &port{InterJob: g, number: g.lastPort, secret: secret(rand.Text())}
	g.ports[p.number] = p
	return p
}

func (p *port) Name() string { return p.own.portName(p.number, p.secret) }

func (p *port) Close() {
	p.Thread.Lock()
	defer p.Thread.Unlock()
	delete(p.ports, p.number)
	p.pair()
}

func (p *port) Accept(message []byte) interjob.Exchange {
	p.Thread.Lock()
	defer p.Thread.Unlock()
	s := &exchange{InterJob: p.InterJob, ours: message}
	p.accepts = append(p.accepts, s)
	p.pair()
	return s
}

func (g *InterJob) answerPort(a *answer) {
	p, h := g.ports[a.caller.to], a.handshake
	if p == nil {
		h.close()
	} else if h.say([]byte{accepted}) {
		p.callers = append(p.callers, h)
		h.failed = func(error) {
			p.callers = slices.DeleteFunc(p.callers, func(other *handshake) bool { return other == h })
		}
		h.await(1, func([]byte) { h.abandon(nil) }) // it has nothing to say yet
		p.pair()
	}
}

// pair gives the oldest callers to the oldest Accepts.
func (p *port) pair() {
	if p.ports[p.number] != p {
		for _, h := range p.callers {
			h.close()
		}
		for _, s := range p.accepts {
			s.finish(errPortClosed)
		}
		p.callers, p.accepts = nil, nil
	}
	for len(p.callers) > 0 && len(p.accepts) > 0 {
		h, s := p.callers[0], p.accepts[0]
		p.callers, p.accepts = slices.Delete(p.callers, 0, 1), slices.Delete(p.accepts, 0, 1)
		h.failed = func(error) {
			p.accepts = slices.Insert(p.accepts, 0, s)
			p.pair()
		}
		h.sendMessage(s.ours, func() {
			h.receiveMessage(func(theirs []byte) {
				h.close()
				s.theirs = theirs
				s.finish(nil)
			})
		})
	}
}

// A portCall is the caller's side of an exchange.
type portCall struct {
	exchange
	dial     *dial
	deadline progress.Timer
	timeout  time.Duration
}

// Call implements interjob.Network.
func (g *InterJob) Call(name string, message []byte, timeout time.Duration) interjob.Exchange {
	c := &portCall{exchange: exchange{InterJob: g, ours: message}, timeout: timeout}
	theirs, err := parsePortName(name)
	if err != nil {
		c.finish(err)
		return c
	}
	g.Thread.Lock()
	defer g.Thread.Unlock()
	c.dial = &dial{Fabric: g.Fabric, purpose: forPort, contact: theirs, call: c}
	c.deadline.Handler = c.overdue
	g.Thread.Limit(reachTime, &c.deadline)
	c.dial.start()
	return c
}

func (c *portCall) end(err error) {
	c.Thread.Cancel(&c.deadline)
	c.dial.cancel()
	c.finish(err)
}

func (c *portCall) overdue() {
	if !slices.ContainsFunc(c.dial.attempts, func(a *attempt) bool { return a.handshake != nil && a.outcome == nil && farEnd(a.fd).IsValid() }) {
		c.unreached()
	} else if c.timeout > 0 {
		c.deadline.Handler = c.unaccepted
		c.Thread.Limit(max(c.timeout-reachTime, 0), &c.deadline)
	}
}

func (c *portCall) unaccepted() {
	fpmode.Default()
	c.end(fmt.Errorf("the port on %s is open, but has not accepted within %g s (%s or the info key timeout sets that, and 0 waits for ever)",
		c.dial.contact.host, c.timeout.Seconds(), settings.ConnectSeconds.Name))
}

func (c *portCall) unreached() {
	c.end(fmt.Errorf("the port on %s is closed, its process has ended, or no path leads to it: %s", c.dial.contact.host, c.dial.report()))
}

// queued follows the port's verdict.
func (c *portCall) queued(h *handshake) {
	if c.Thread.Cancel(&c.deadline); c.timeout > 0 {
		c.deadline.Handler = c.unaccepted
		c.Thread.Limit(c.timeout, &c.deadline)
	}
	h.failed = func(cause error) {
		if hungUp(cause) {
			cause = errors.New("it was closed, or its process has ended")
		}
		c.end(fmt.Errorf("the port on %s has not accepted: %w", c.dial.contact.host, cause))
	}
	h.receiveMessage(func(theirs []byte) {
		c.Thread.Cancel(&c.deadline)
		c.theirs = theirs
		h.sendMessage(c.ours, func() { c.end(nil) })
	})
}

func (h *handshake) sendMessage(message []byte, then func()) {
	// The kernel would end the connection while the receiver is suspended with its window full.
	const leastWindow = 16 << 10
	if len(message) > leastWindow {
		setTCP(h.fd, unix.TCP_USER_TIMEOUT, 0)
	}
	h.sendAll(append(binary.BigEndian.AppendUint32(nil, uint32(len(message))), message...), then)
}

// sendAll waits for room as often as it has to.
func (h *handshake) sendAll(unsent []byte, then func()) {
	h.when(unix.EPOLLOUT, func() {
		n, err := send(h.fd, unsent)
		if unsent = unsent[n:]; err != nil {
			h.abandon(err)
		} else if len(unsent) == 0 {
			then()
		}
	})
}

func (h *handshake) receiveMessage(handle func([]byte)) {
	h.await(4, func(header []byte) {
		if size := binary.BigEndian.Uint32(header); size == 0 || size > maxExchanged {
			h.abandon(fmt.Errorf("it announced a message of %d bytes", size))
		} else {
			h.await(int(size), handle)
		}
	})
}
