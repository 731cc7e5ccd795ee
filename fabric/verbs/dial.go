//go:build cgo

package verbs

import (
	"fmt"
	"math/rand/v2"
	"time"

	"dunlin/core/settings"
	"dunlin/fabric"
	"dunlin/fabric/service"
	"dunlin/fabric/verbs/ibv"
)

// Each side of a link makes one queue pair, whoever calls first, and joins it to the one named in the
// first hello that it gets. So calls that cross have nothing to settle, and a hello may be lost or repeated.
// A side sends frames once it knows that the other has joined.
//
//	A: here is mine, answer  ──>  B joins
//	A joins, and is ready    <──  B: here is mine, joined, answer
//	A: joined                ──>  B is ready, as it also is once a frame comes
type hello struct {
	QP, PSN uint32
	Joined  bool
	Answer  bool // the sender is not ready
}

const (
	firstRedial, longestRedial = 20 * time.Millisecond, time.Second

	wantedInline = 128
	retries      = 6  // Soft-RoCE takes 7, the most, to mean for ever
	rnrRetries   = 7  // as every device does here, for a receiver with no buffer
	rnrTimer     = 12 // 0.64 ms
)

type handshake struct {
	psn           uint32
	wanted        bool // by this side
	joined, ready bool
	redial        service.Timer
	waited        time.Duration // as the sum of the pauses, so that a job that was suspended does not give up
	obstacle      error         // the last that this side met
}

// Connect implements fabric.Fabric. Frames wait in the link's queue until it is ready.
func (f *Fabric) Connect(p fabric.Peer) error {
	f.thread.Lock()
	defer f.thread.Unlock()
	_, err := f.connect(p)
	return err
}

// connect may let go of the lock.
func (f *Fabric) connect(p fabric.Peer) (*link, error) {
	l := f.linkTo(p)
	if !l.card.known() {
		f.thread.Unlock()
		theirs, err := f.lookUp(p)
		if f.thread.Lock(); err != nil {
			return l, err
		}
		f.introduce(p, theirs)
	}
	if !l.wanted && !l.ready && !l.ended && f.makeQP(l) {
		l.wanted, l.redial.Handler = true, func() { f.dial(l) }
		f.dialling++
		f.dial(l)
	}
	return l, nil
}

// Connected implements fabric.Network.
func (f *Fabric) Connected() bool {
	f.thread.Lock()
	defer f.thread.Unlock()
	return f.dialling == 0 && f.unannounced == 0
}

func (f *Fabric) makeQP(l *link) bool {
	if l.qp != nil {
		return true
	}
	qp, inline, err := f.device.NewReliable(f.cq, f.srq, sendDepth, wantedInline)
	if err != nil {
		f.lose(l, 0, fmt.Errorf("no queue pair beyond %d can be made: %w", len(f.byQP), f.blameLimit(err)))
		return false
	}
	l.qp, l.inline, l.psn, f.byQP[qp.Number] = qp, inline, rand.Uint32N(1<<24), l
	return true
}

func (f *Fabric) dial(l *link) {
	if f.deadAfter > 0 && l.waited >= f.deadAfter {
		cause := fmt.Errorf("it has not answered a call within %s=%d seconds. %s", settings.DeadHostSeconds.Name, f.deadAfter/time.Second, f.whyUnanswered())
		if l.obstacle != nil {
			cause = fmt.Errorf("%w (%w)", cause, l.obstacle)
		}
		f.lose(l, 0, cause)
		return
	}
	f.greet(l)
	pause := min(max(l.waited, firstRedial), longestRedial)
	pause += rand.N(pause / 2) // so that a crowd that overfilled a mailbox does not come back together
	l.waited += pause
	f.thread.Within(pause, &l.redial)
}

func (f *Fabric) greet(l *link) {
	if err := f.mail(l, letter{Kind: letterHello, Hello: hello{QP: l.qp.Number, PSN: l.psn, Joined: l.joined, Answer: !l.ready}}); err != nil {
		l.obstacle = err
	}
}

func (f *Fabric) onHello(l *link, h hello) {
	if l.ended || !f.makeQP(l) {
		return
	}
	if !l.joined {
		if l.obstacle = f.join(l, h); l.obstacle != nil { // on RoCE, resolving an address can time out
			return
		}
		l.joined = true
	}
	if h.Joined {
		f.confirm(l)
	}
	if h.Answer {
		f.greet(l)
	}
	f.advance(l)
}

func (f *Fabric) join(l *link, h hello) error {
	return l.qp.Connect(ibv.QPAttr{
		Port: f.port.Number, PKeyIndex: f.pkeyIndex, Access: ibv.RemoteWrite | ibv.RemoteRead,
		Path: f.pathTo(&l.card), MTU: uint32(min(f.own.MTU, l.card.MTU)), PeerQP: h.QP, ReceivePSN: h.PSN, SendPSN: l.psn,
		ReadsIn: f.own.Reads, ReadsOut: uint8(min(int32(l.card.Reads), f.device.MaxReadsOut)),
		RNRTimer: rnrTimer, RNRRetries: rnrRetries, Timeout: f.timeout, Retries: retries,
	})
}

func (f *Fabric) confirm(l *link) {
	f.stopDialling(l)
	l.ready = true
}

func (f *Fabric) stopDialling(l *link) {
	if l.wanted {
		l.wanted = false
		f.dialling--
		f.thread.Cancel(&l.redial)
		f.setup.Bell.Ring()
	}
}
