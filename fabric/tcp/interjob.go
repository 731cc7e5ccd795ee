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
	// disconnectGrace lets the program finish a disconnection that the lost process has finished already.
	disconnectGrace = time.Second
	// mostGraces is how many of those it may take while it is in one.
	mostGraces = 10
)

// InterJob implements interjob.Network.
type InterJob struct {
	*Fabric
	identity interjob.Identity
	own      contact

	byNumber      []*remote // from the job's size on; nil where the number is free
	byIdentity    map[interjob.Identity]fabric.Peer
	needed        map[interjob.JobKey]bool
	disconnecting int
	hangUps       int // an epoll descriptor for the links, which the progress thread watches

	ports    map[int32]*port
	lastPort int32
}

type remote struct {
	interjob.Identity
	peer         fabric.Peer
	contact      contact // empty if it has called before it was introduced
	name         string
	monitored    bool       // since its job was last held
	watch        *handshake // this end's, on its host
	loss         error      // why it is lost
	heardGoodbye bool       // it has left in good order
}

// OpenInterJob listens for other jobs. It involves no other rank.
func OpenInterJob(job fabric.Job, key interjob.JobKey, options Options) (*InterJob, error) {
	g := &InterJob{
		Fabric: newFabric(job, options), identity: interjob.Identity{Job: key, Rank: int32(job.Rank())},
		byIdentity: map[interjob.Identity]fabric.Peer{}, needed: map[interjob.JobKey]bool{}, ports: map[int32]*port{},
	}
	g.interJob, g.self, g.secret = g, -1, secret(rand.Text())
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

// undo closes what a failed OpenInterJob has opened, since the program may go on and try again.
func (g *InterJob) undo() {
	g.Leave()
	g.closeListeners()
	for _, fd := range []int{g.sockets, g.hangUps} {
		if fd > unix.Stderr {
			unix.Close(fd)
		}
	}
}

// Close implements fabric.Fabric.
func (g *InterJob) Close() error {
	defer unix.Close(g.hangUps)
	return g.Fabric.Close()
}

// Name implements fabric.Fabric.
func (g *InterJob) Name() string { return "tcp to other jobs" }

// Address implements interjob.Network.
func (g *InterJob) Address() string { return g.own.portName(0, g.secret) }

func (g *InterJob) remote(p fabric.Peer) *remote { return g.byNumber[int(p)-g.job.Size()] }

func (g *InterJob) number(who interjob.Identity) fabric.Peer {
	p, known := g.byIdentity[who]
	if known {
		return p
	}
	free := slices.Index(g.byNumber, nil)
	if free < 0 {
		free, g.byNumber = len(g.byNumber), append(g.byNumber, nil)
	}
	p = fabric.Peer(g.job.Size() + free)
	g.byNumber[free], g.byIdentity[who] = &remote{Identity: who, peer: p, name: fmt.Sprintf("rank %d of another job", who.Rank)}, p
	return p
}

// Introduce implements interjob.Network.
func (g *InterJob) Introduce(who interjob.Identity, address, name string) (fabric.Peer, error) {
	theirs, err := parsePortName(address)
	if err != nil {
		return 0, fmt.Errorf("the address of %s: %w", name, err)
	}
	g.Thread.Lock()
	defer g.Thread.Unlock()
	p := g.number(who)
	g.remote(p).contact, g.remote(p).name = theirs, name
	return p, nil
}

func (g *InterJob) contactOf(p fabric.Peer) (contact, error) {
	g.Thread.Lock()
	defer g.Thread.Unlock()
	if theirs := g.remote(p); theirs != nil && theirs.contact.secret != nil {
		return theirs.contact, nil
	}
	return contact{}, errUnknownAddress
}

func (g *InterJob) unused(p fabric.Peer) bool {
	l := g.links[p]
	return g.remote(p) != nil && !g.needed[g.remote(p).Job] && (l == nil || l.fd < 0 && l.dial == nil)
}

// Unused implements interjob.Network.
func (g *InterJob) Unused() (peers []fabric.Peer) {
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
func (g *InterJob) Forget(p fabric.Peer) bool {
	g.Thread.Lock()
	defer g.Thread.Unlock()
	if !g.unused(p) {
		return false
	}
	delete(g.links, p)
	delete(g.byIdentity, g.remote(p).Identity)
	g.byNumber[int(p)-g.job.Size()] = nil
	return true
}

// Hold implements interjob.Network.
func (g *InterJob) Hold(job interjob.JobKey, held bool) {
	g.Thread.Lock()
	defer g.Thread.Unlock()
	if g.needed[job] == held {
		return
	}
	if delete(g.needed, job); held {
		g.needed[job] = true
	}
	for _, l := range g.links {
		theirs := g.remote(l.peer)
		if theirs.Job != job {
			continue
		}
		if theirs.monitored = false; l.fd >= 0 && !l.shut {
			g.tellHold(l)
		}
	}
}

// onConnect follows each new connection, on which a job counts as held until it is said not to be.
func (g *InterJob) onConnect(l *link) {
	g.tellHold(l)
	// Poll finds out without this too.
	_ = unix.EpollCtl(g.hangUps, unix.EPOLL_CTL_ADD, l.fd, &unix.EpollEvent{Events: unix.EPOLLRDHUP | unix.EPOLLONESHOT, Fd: l.peer})
}

func (g *InterJob) onDisconnect(l *link) {
	theirs := g.remote(l.peer)
	if theirs.heardGoodbye = l.heardGoodbye; theirs.watch != nil && !theirs.monitored {
		theirs.watch.close()
		theirs.watch = nil
	}
	_ = unix.EpollCtl(g.hangUps, unix.EPOLL_CTL_DEL, l.fd, nil)
}

// onHangUp notices a peer's end while the program computes. It cannot see a goodbye, but one that
// knows that its job is held does not say any. One that has been let go of may just be closing the connection.
func (g *InterJob) onHangUp() {
	for _, event := range pollReady(g.hangUps, make([]unix.EpollEvent, 16)) {
		if theirs := g.remote(event.Fd); g.needed[theirs.Job] && theirs.loss == nil && !g.links[event.Fd].letGo {
			g.lose(theirs, fabric.ErrVanished)
		}
	}
}

func (g *InterJob) tellHold(l *link) {
	held := 0
	if g.needed[g.remote(l.peer).Job] {
		held, l.held = 1, true
	} else if l.held {
		l.letGo = true
	}
	g.record(l, recordHold, held, 0)
	g.flush(l)
}

// Disconnecting implements interjob.Network.
func (g *InterJob) Disconnecting(change int) {
	g.Thread.Lock()
	defer g.Thread.Unlock()
	g.disconnecting += change
}

// Released implements interjob.Network.
func (g *InterJob) Released() bool {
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
func (g *InterJob) Connected() bool { return !g.connecting() }

// Monitor implements interjob.Network.
func (g *InterJob) Monitor(p fabric.Peer) {
	_ = g.connect(p) // it has been introduced
	g.Thread.Lock()
	defer g.Thread.Unlock()
	theirs := g.remote(p)
	elsewhere := slices.ContainsFunc(theirs.contact.addresses, func(a netip.AddrPort) bool { return !g.isOwn(a.Addr()) })
	if elsewhere && !theirs.monitored && theirs.watch == nil && g.options.deadAfter > 0 {
		(&dial{Fabric: g.Fabric, purpose: forWatch, peer: p, contact: theirs.contact}).start()
	}
	theirs.monitored = true
}

// lose reports the loss of a peer, if this job goes on holding that one's.
func (g *InterJob) lose(theirs *remote, cause error) {
	if theirs == nil {
		return
	}
	theirs.loss = cause // Poll knows more than onHangUp
	graces := 0
	var decide func()
	decide = func() {
		switch graces++; {
		case theirs.heardGoodbye:
		case !g.needed[theirs.Job]:
			g.releaseAll(theirs.Job)
		case g.disconnecting > 0 && graces < mostGraces:
			g.Thread.After(disconnectGrace, decide)
		default:
			// The cause is not wrapped: it has had its grace period, and no launcher of this job's can explain it.
			g.Lost(theirs.peer, fmt.Errorf("lost %s, which this job is connected to: %s", theirs.name, theirs.loss.Error()))
		}
	}
	if p, known := g.byIdentity[theirs.Identity]; known && g.links[p] != nil && g.links[p].dial != nil {
		g.end(g.links[p], cause)
	}
	g.Thread.After(disconnectGrace, decide)
}

// releaseAll stops waiting for a job that has failed, whose host may never close its connections.
func (g *InterJob) releaseAll(job interjob.JobKey) {
	for _, l := range g.links {
		if g.remote(l.peer).Job == job {
			l.released.Store(true)
		}
	}
	g.Wakeup().Wake()
}

// readHello accepts a call from any process that knows the secret of what it calls.
func (g *InterJob) readHello(a *answer) (hello, bool) {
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
func (g *InterJob) answer(a *answer) {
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
func (g *InterJob) keepWatch(h *handshake, p fabric.Peer) {
	if theirs := g.remote(p); theirs == nil || theirs.watch != nil || g.unused(p) {
		h.close()
	} else {
		theirs.watch = h
		g.watch(h, p)
	}
}

// watch leaves it to the link to say how a peer has ended.
func (g *InterJob) watch(h *handshake, p fabric.Peer) {
	theirs := g.remote(p)
	h.failed = func(cause error) {
		if !hungUp(cause) {
			g.lose(theirs, fmt.Errorf("its host is down or cut off, and %s", g.silence()))
		}
	}
	h.await(1, func([]byte) { h.close() })
}
