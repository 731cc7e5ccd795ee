package tcp

import (
	"bytes"
	"cmp"
	"crypto/rand"
	"fmt"
	"net/netip"
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"dunlin/fabric"
	"dunlin/fabric/interjob"
	"dunlin/fabric/sys/descriptor"
)

// A fabric for other jobs' processes has a listener and a secret of its own, and no launcher to ask.
// Each end of a link tells the other whether it still holds that one's job, and may leave once none of its
// links says so.
const (
	// guestGrace lets the program finish a disconnection that the lost process has finished already.
	guestGrace = time.Second
	// partingGraces is how many of those it may take while it is in one.
	partingGraces = 10
)

// Guests implements interjob.Network.
type Guests struct {
	*Fabric
	identity interjob.Identity
	own      card

	byNumber   []*guest // from the job's size on; nil where the number is free
	byIdentity map[interjob.Identity]fabric.Peer
	needed     map[interjob.JobKey]bool
	partings   int
	hangUps    int // an epoll descriptor for the links, which the service thread watches

	ports    map[int32]*port
	lastPort int32
}

type guest struct {
	interjob.Identity
	peer     fabric.Peer
	card     card // empty if it has called before it was introduced
	name     string
	anchored bool       // since its job was last held
	watch    *handshake // this end's, on its host
	loss     error      // why it is lost
	parted   bool       // it has left in good order
}

// OpenGuests listens for other jobs. It involves no other rank.
func OpenGuests(job fabric.Job, key interjob.JobKey, options Options) (*Guests, error) {
	g := &Guests{
		Fabric: newFabric(job, options), identity: interjob.Identity{Job: key, Rank: int32(job.Rank())},
		byIdentity: map[interjob.Identity]fabric.Peer{}, needed: map[interjob.JobKey]bool{}, ports: map[int32]*port{},
	}
	g.guests, g.self, g.secret = g, -1, secret(rand.Text())
	var err error
	if g.own, err = g.prepare(); err == nil {
		g.hangUps, err = descriptor.AboveStdio(unix.EpollCreate1(unix.EPOLL_CLOEXEC))
	}
	if err == nil {
		g.Thread.Lock()
		err = g.Thread.Watch(g.hangUps, unix.EPOLLIN, g.onHangUp)
		g.Thread.Unlock()
	}
	if err == nil {
		err = g.takeCalls()
	}
	if err != nil {
		g.undo()
		return nil, fmt.Errorf("cannot set up TCP: %w", err)
	}
	return g, nil
}

// undo closes what a failed OpenGuests has opened, since the program may go on and try again.
func (g *Guests) undo() {
	g.Leave()
	g.closeListeners()
	for _, fd := range []int{g.sockets, g.hangUps} {
		if fd > unix.Stderr {
			unix.Close(fd)
		}
	}
}

// Close implements fabric.Fabric.
func (g *Guests) Close() error {
	defer unix.Close(g.hangUps)
	return g.Fabric.Close()
}

// Name implements fabric.Fabric.
func (g *Guests) Name() string { return "tcp to other jobs" }

// Address implements interjob.Network.
func (g *Guests) Address() string { return g.own.invitation(0, g.secret) }

func (g *Guests) guest(p fabric.Peer) *guest { return g.byNumber[int(p)-g.job.Size()] }

func (g *Guests) number(who interjob.Identity) fabric.Peer {
	p, known := g.byIdentity[who]
	if known {
		return p
	}
	free := slices.Index(g.byNumber, nil)
	if free < 0 {
		free, g.byNumber = len(g.byNumber), append(g.byNumber, nil)
	}
	p = fabric.Peer(g.job.Size() + free)
	g.byNumber[free], g.byIdentity[who] = &guest{Identity: who, peer: p, name: fmt.Sprintf("rank %d of another job", who.Rank)}, p
	return p
}

// Introduce implements interjob.Network.
func (g *Guests) Introduce(who interjob.Identity, address, name string) (fabric.Peer, error) {
	theirs, err := parseInvitation(address)
	if err != nil {
		return 0, fmt.Errorf("the address of %s: %w", name, err)
	}
	g.Thread.Lock()
	defer g.Thread.Unlock()
	p := g.number(who)
	g.guest(p).card, g.guest(p).name = theirs, name
	return p, nil
}

func (g *Guests) cardOf(p fabric.Peer) (card, error) {
	g.Thread.Lock()
	defer g.Thread.Unlock()
	if theirs := g.guest(p); theirs != nil && theirs.card.secret != nil {
		return theirs.card, nil
	}
	return card{}, errStranger
}

func (g *Guests) unused(p fabric.Peer) bool {
	l := g.links[p]
	return g.guest(p) != nil && !g.needed[g.guest(p).Job] && (l == nil || l.fd < 0 && l.dial == nil)
}

// Unused implements interjob.Network.
func (g *Guests) Unused() (peers []fabric.Peer) {
	g.Thread.Lock()
	defer g.Thread.Unlock()
	for _, p := range g.byIdentity {
		if g.unused(p) {
			peers = append(peers, p)
		}
	}
	return peers
}

// Forget implements interjob.Network.
func (g *Guests) Forget(p fabric.Peer) bool {
	g.Thread.Lock()
	defer g.Thread.Unlock()
	if !g.unused(p) {
		return false
	}
	delete(g.links, p)
	delete(g.byIdentity, g.guest(p).Identity)
	g.byNumber[int(p)-g.job.Size()] = nil
	return true
}

// Hold implements interjob.Network.
func (g *Guests) Hold(job interjob.JobKey, held bool) {
	g.Thread.Lock()
	defer g.Thread.Unlock()
	if g.needed[job] == held {
		return
	}
	if delete(g.needed, job); held {
		g.needed[job] = true
	}
	for _, l := range g.links {
		theirs := g.guest(l.peer)
		if theirs.Job != job {
			continue
		}
		if theirs.anchored = false; l.fd >= 0 && !l.shut {
			g.tellHold(l)
		}
	}
}

// welcome follows each new connection, on which a job counts as held until it is said not to be.
func (g *Guests) welcome(l *link) {
	g.tellHold(l)
	// Poll finds out without this too.
	_ = unix.EpollCtl(g.hangUps, unix.EPOLL_CTL_ADD, l.fd, &unix.EpollEvent{Events: unix.EPOLLRDHUP | unix.EPOLLONESHOT, Fd: l.peer})
}

func (g *Guests) dismiss(l *link) {
	theirs := g.guest(l.peer)
	if theirs.parted = l.parted; theirs.watch != nil && !theirs.anchored {
		theirs.watch.close()
		theirs.watch = nil
	}
	_ = unix.EpollCtl(g.hangUps, unix.EPOLL_CTL_DEL, l.fd, nil)
}

// onHangUp notices a guest's end while the program computes. It cannot see a goodbye, but one that
// knows that its job is held does not say any. One that has been let go of may just be closing the connection.
func (g *Guests) onHangUp() {
	for _, event := range pollReady(g.hangUps, make([]unix.EpollEvent, 16)) {
		if theirs := g.guest(event.Fd); g.needed[theirs.Job] && theirs.loss == nil && !g.links[event.Fd].letGo {
			g.lose(theirs, fabric.ErrVanished)
		}
	}
}

func (g *Guests) tellHold(l *link) {
	held := 0
	if g.needed[g.guest(l.peer).Job] {
		held, l.held = 1, true
	} else if l.held {
		l.letGo = true
	}
	g.record(l, recordHold, held, 0)
	g.flush(l)
}

// Disconnecting implements interjob.Network.
func (g *Guests) Disconnecting(change int) {
	g.Thread.Lock()
	defer g.Thread.Unlock()
	g.partings += change
}

// Released implements interjob.Network.
func (g *Guests) Released() bool {
	g.Thread.Lock()
	defer g.Thread.Unlock()
	for _, l := range g.links {
		if l.dial != nil || l.fd >= 0 && !l.released.Load() {
			return false
		}
	}
	return true
}

// Connected implements interjob.Network.
func (g *Guests) Connected() bool { return !g.connecting() }

// Monitor implements interjob.Network.
func (g *Guests) Monitor(p fabric.Peer) {
	_ = g.connect(p) // it has been introduced
	g.Thread.Lock()
	defer g.Thread.Unlock()
	theirs := g.guest(p)
	elsewhere := slices.ContainsFunc(theirs.card.addresses, func(a netip.AddrPort) bool { return !g.isOwn(a.Addr()) })
	if elsewhere && !theirs.anchored && theirs.watch == nil && g.options.deadAfter > 0 {
		(&dial{Fabric: g.Fabric, purpose: forWatch, peer: p, card: theirs.card}).start()
	}
	theirs.anchored = true
}

// lose reports the loss of a guest, if this job goes on holding that one's.
func (g *Guests) lose(theirs *guest, cause error) {
	if theirs == nil {
		return
	}
	theirs.loss = cause // Poll knows more than onHangUp
	graces := 0
	var decide func()
	decide = func() {
		switch graces++; {
		case theirs.parted:
		case !g.needed[theirs.Job]:
			g.releaseAll(theirs.Job)
		case g.partings > 0 && graces < partingGraces:
			g.Thread.After(guestGrace, decide)
		default:
			// The cause is not wrapped: it has had its grace period, and no launcher of this job's can explain it.
			g.Lost(theirs.peer, fmt.Errorf("lost %s, which this job is connected to: %s", theirs.name, theirs.loss.Error()))
		}
	}
	if p, known := g.byIdentity[theirs.Identity]; known && g.links[p] != nil && g.links[p].dial != nil {
		g.end(g.links[p], cause)
	}
	g.Thread.After(guestGrace, decide)
}

// releaseAll stops waiting for a job that has failed, whose host may never close its connections.
func (g *Guests) releaseAll(job interjob.JobKey) {
	for _, l := range g.links {
		if g.guest(l.peer).Job == job {
			l.released.Store(true)
		}
	}
	g.Wakeup().Wake()
}

// readHello accepts a call from any process that knows the secret of what it calls.
func (g *Guests) readHello(a *answer) (hello, bool) {
	h, ok := parseHello(a.message)
	called := g.ports[h.to]
	if called != nil {
		a.transcript.secret = called.secret
	}
	ok = ok && a.verify(signsHello, a.message)
	if h.purpose == forPort {
		return h, ok && called != nil
	}
	return h, ok && h.to == 0 && (h.purpose == forData || h.purpose == forWatch) && h.job != g.identity.Job
}

// answer takes a call that has been proved.
func (g *Guests) answer(a *answer) {
	if a.caller.purpose == forPort {
		g.answerPort(a)
		return
	}
	who := interjob.Identity{Job: a.caller.job, Rank: a.caller.from}
	if a.caller.from = g.number(who); a.caller.purpose == forData {
		a.answerData(cmp.Or(bytes.Compare(g.identity.Job[:], who.Job[:]), int(g.identity.Rank-who.Rank)) < 0)
	} else if a.say([]byte{accepted}) {
		g.watch(a.handshake, a.caller.from)
	}
}

// keepWatch takes a watch that this end has asked for, which lasts as long as the link's connection.
func (g *Guests) keepWatch(h *handshake, p fabric.Peer) {
	if theirs := g.guest(p); theirs == nil || theirs.watch != nil || g.unused(p) {
		h.close()
	} else {
		theirs.watch = h
		g.watch(h, p)
	}
}

// watch leaves it to the link to say how a guest has ended.
func (g *Guests) watch(h *handshake, p fabric.Peer) {
	theirs := g.guest(p)
	h.failed = func(cause error) {
		if !hungUp(cause) {
			g.lose(theirs, fmt.Errorf("its host is down or cut off, and %s", g.silence()))
		}
	}
	h.await(1, func([]byte) { h.close() })
}
