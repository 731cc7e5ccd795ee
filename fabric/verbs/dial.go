//go:build cgo

package verbs

import (
	"fmt"
	"math/rand/v2"
	"time"

	"dunlin/fabric"
	"dunlin/fabric/progress"
	"dunlin/fabric/sys/settings"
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
	psn              uint32
	wanted           bool // by this side
	joined, ready    bool
	redial           progress.Timer
	waited           time.Duration // as the sum of the pauses, so that a job that was suspended does not give up
	pause            time.Duration
	answeredBefore   int
	unresolvedBefore time.Duration
	obstacle         error // the last that this side met
}

// Connect implements fabric.Fabric. Frames wait in the link's queue until it is ready.
func (f *Fabric) Connect(p fabric.Peer) (fabric.Endpoint, error) {
	f.Thread.Lock()
	defer f.Thread.Unlock()
	_, err := f.connect(p)
	return fabric.Endpoint{MaxFrame: bufferSize, CostlyFrames: true, Bulk: fabric.ByPut, Memory: f}, err
}

// connect may let go of the lock.
func (f *Fabric) connect(p fabric.Peer) (*link, error) {
	l := f.linkTo(p)
	if !l.contact.known() {
		f.Thread.Unlock()
		theirs, err := f.lookUp(p)
		if f.Thread.Lock(); err != nil {
			return l, err
		}
		f.introduce(p, theirs)
	}
	if !l.wanted && !l.ready && !l.ended && f.makeQP(l) {
		l.wanted, l.unresolvedBefore, l.redial.Handler = true, f.unresolved, func() { f.dial(l) }
		f.dialling++
		f.dial(l)
	}
	return l, nil
}

// connecting is Transport.Connecting.
func (f *Fabric) connecting() bool {
	f.Thread.Lock()
	defer f.Thread.Unlock()
	return f.dialling > 0 || f.unannounced > 0
}

// tryQP makes the first link's queue pair early. That shows what the adapter grants and what it charges,
// while the job can still choose another fabric.
func (f *Fabric) tryQP() (err error) {
	before := pinnedSoFar()
	if f.freeQP, f.inline, err = f.device.NewReliable(f.cq, f.srq, sendDepth, 0, wantedInline); err != nil {
		return err
	}
	return f.planPins(pinnedSoFar() - before)
}

func (f *Fabric) makeQP(l *link) bool {
	if l.qp != nil {
		return true
	}
	if f.freeQP == nil {
		qp, _, err := f.device.NewReliable(f.cq, f.srq, sendDepth, f.inline, f.inline)
		if err != nil {
			f.lose(l, fmt.Errorf("no queue pair beyond %d can be made: %w", len(f.byQP), f.blameLimit(err)))
			return false
		}
		f.freeQP = qp
	}
	l.qp, f.freeQP = f.freeQP, nil
	l.psn, f.byQP[l.qp.Number] = rand.Uint32N(1<<24), l
	return true
}

func (f *Fabric) dial(l *link) {
	if f.deadAfter > 0 && f.silenceOf(l) >= f.deadAfter {
		cause := fmt.Errorf("it has not answered a call within %s=%d seconds. %s", settings.DeadHostSeconds.Name, f.deadAfter/time.Second, f.whyUnanswered())
		if l.obstacle != nil {
			cause = fmt.Errorf("%w (%w)", cause, l.obstacle)
		}
		f.lose(l, cause)
		return
	}
	f.greet(l)
	l.pause = min(max(2*l.pause, firstRedial), longestRedial)
	pause := l.pause + rand.N(l.pause/2) // so that a crowd that overfilled a mailbox does not come back together
	l.waited += pause
	f.Thread.Within(pause, &l.redial)
}

// silenceOf returns how long a call has gone unanswered. It starts again whenever another is answered, since
// adapters that thousands of ranks call at once can be busy for minutes.
func (f *Fabric) silenceOf(l *link) time.Duration {
	if l.answeredBefore != f.answered {
		l.answeredBefore, l.waited, l.unresolvedBefore = f.answered, 0, f.unresolved
	}
	if l.address != 0 {
		return l.waited
	}
	// Each attempt to find a RoCE port that is not there blocks for a second, which puts off all the other calls.
	return l.waited + f.unresolved - l.unresolvedBefore
}

func (f *Fabric) greet(l *link) {
	if err := f.sendNotice(l, notice{Kind: noticeHello, Hello: hello{QP: l.qp.Number, PSN: l.psn, Joined: l.joined, Answer: !l.ready}}); err != nil {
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
		Path: f.pathTo(&l.contact), MTU: uint32(min(f.own.MTU, l.contact.MTU)), PeerQP: h.QP, ReceivePSN: h.PSN, SendPSN: l.psn,
		ReadsIn: f.own.Reads, ReadsOut: uint8(min(int32(l.contact.Reads), f.device.MaxReadsOut)),
		RNRTimer: rnrTimer, RNRRetries: rnrRetries, Timeout: f.timeout, Retries: retries,
	})
}

func (f *Fabric) confirm(l *link) {
	if !l.ready {
		f.stopDialling(l)
		l.ready = true
		f.answered++
	}
}

func (f *Fabric) stopDialling(l *link) {
	if l.wanted {
		l.wanted = false
		f.dialling--
		f.Thread.Cancel(&l.redial)
		f.Wakeup().Wake()
	}
}
