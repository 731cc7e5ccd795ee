package tcp

import (
	"time"

	"dunlin/fabric"
	"dunlin/fabric/control"
	"dunlin/fabric/sys/limit"
)

// abortConnected is Transport.AbortConnected.
func (f *Fabric) abortConnected(status int) {
	for deadline := limit.New(control.AbortTime); !f.sendAborts(status) && !deadline.Expired(); {
		time.Sleep(time.Millisecond)
	}
}

// sendAborts reports whether all that was buffered is out.
func (f *Fabric) sendAborts(status int) (done bool) {
	f.Thread.Lock()
	defer f.Thread.Unlock()
	done = true
	for _, l := range f.links {
		if l.peer == f.self {
			continue
		}
		if !l.saidGoodbye {
			l.saidGoodbye = true
			f.record(l, recordAbort, int(uint8(status)), 0)
		}
		f.flush(l)
		done = done && l.head == l.tail
	}
	return done
}

// An abortCall is a connection that is made only to carry an abort.
type abortCall struct {
	status byte
	over   chan struct{} // closed once the status is sent, or cannot be
}

// abortPeer is Transport.AbortPeer.
func (f *Fabric) abortPeer(p fabric.Peer, status int) {
	if f.interJob != nil {
		return
	}
	theirs, err := f.lookUp(p)
	if err != nil {
		return // with no launcher to ask, the job is ending anyway
	}
	call, deadline := &abortCall{byte(status), make(chan struct{})}, limit.NewTimer(control.AbortTime)
	defer deadline.Stop()
	f.Thread.Lock()
	(&dial{Fabric: f, purpose: forAbort, peer: p, contact: theirs, abort: call}).start()
	f.Thread.Unlock()
	select {
	case <-call.over:
	case <-deadline.C:
	}
}

func (a *answer) answerAbort() {
	if a.say([]byte{accepted}) {
		a.await(1, func(status []byte) {
			a.close()
			a.HeardAbort(int(status[0]))
		})
	}
}
