package tcp

import "golang.org/x/sys/unix"

// Two processes that have let go of each other's jobs close their connection, or a server would keep one
// for every client that it has had. Either may meet the other again at any moment, so the link survives:
//
//	one end sends all that it has, and shuts its side down
//	the other reads to the end, sends all that it has, and closes
//	the first reads to the end, and closes
//
// What is sent meanwhile waits in the link's buffer for a new connection. An end refuses that until it has
// closed the old one, which keeps frames in order.

// idleClosing is a link's part in that.
type idleClosing struct {
	held         bool // this end has said on this connection that it holds the peer's job
	letGo        bool // and later that it does not
	wasHeld      bool // the peer has said on it that it holds this job; only then does it expect the closing
	shut         bool // this end sends no more on it
	wasConnected bool // the link has had a connection, so nobody else will call for it
}

// closeIfIdle starts the closing, if it is due.
func (g *InterJob) closeIfIdle(l *link) {
	if l.letGo && l.wasHeld && !l.shut && l.fd >= 0 && !l.unsent() && l.released.Load() && !g.needed[g.remote(l.peer).Job] {
		l.shut = true
		_ = unix.Shutdown(l.fd, unix.SHUT_WR) // the receiving side learns of any failure
	}
}

// endsIdle handles the end of a link's input, unless that can only mean that the peer has died.
func (g *InterJob) endsIdle(l *link) bool {
	if !l.shut {
		if !l.letGo || !l.released.Load() {
			return false
		}
		if g.flush(l); l.broken != nil {
			return false
		} else if l.unsent() {
			return true // the next Poll reads the end again
		}
	}
	wanted := l.unsent() || g.remote(l.peer).monitored || !l.released.Load()
	g.hangUpSocket(l)
	l.idleClosing = idleClosing{wasConnected: true}
	if l.released.Store(false); wanted {
		g.callAgain(l)
	}
	return true
}

func (g *InterJob) callAgain(l *link) {
	if theirs := g.remote(l.peer); l.dial == nil && !g.closing && theirs.contact.secret != nil {
		l.dial = &dial{Fabric: g.Fabric, purpose: forData, peer: l.peer, contact: theirs.contact}
		l.dial.start()
	}
}
