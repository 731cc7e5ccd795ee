package tcp

import (
	"cmp"
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"dunlin/fabric"
	"dunlin/fabric/progress"
	"dunlin/fabric/sys/descriptor"
	"dunlin/fabric/sys/limit"
	"dunlin/fabric/sys/settings"
)

const (
	// headStart is how long the best address has to itself, before all the others race it.
	headStart = 100 * time.Millisecond
	// A dial that fails quickly is repeated: a listener under a flood of outsiders drops callers too.
	rounds     = 4
	roundPause = 50 * time.Millisecond
	// crossedPause is the wait for the peer's own call, before asking whether the peer still lives.
	crossedPause = time.Second
	// outagePause is the wait before an address that had no route is called again.
	outagePause = 250 * time.Millisecond
	// reminderTime stands in for the limit on a host's silence if there is none, but ends nothing.
	reminderTime = 30 * time.Second
)

var (
	errOwnAddress = errors.New("not tried, because this host has the same address")
	errImpostor   = errors.New("something answered that is not this job")
)

// A dial is the search for a path to a peer.
type dial struct {
	*Fabric
	purpose byte
	peer    fabric.Peer
	contact contact
	call    *portCall // to a port, in place of a peer
	abort   *abortCall

	attempts []*attempt // best first
	chosen   *attempt   // has sent its proof
	round    int
	age      progress.Timer // expires when the round has lasted for the silenceLimit
	next     progress.Timer
	reminder progress.Timer
}

// An attempt is the caller's end of a handshake, at one address.
type attempt struct {
	*handshake // nil until it is tried
	address    netip.AddrPort
	outcome    error // nil while it may succeed
}

// connecting is Transport.Connecting.
func (f *Fabric) connecting() bool {
	f.Thread.Lock()
	defer f.Thread.Unlock()
	return f.dialling()
}

func (f *Fabric) dialling() bool {
	for _, l := range f.links {
		if l.dial != nil || l.shut && f.interJob.remote(l.peer).monitored {
			return true
		}
	}
	return false
}

// start begins a round.
func (d *dial) start() {
	d.cancel()
	d.attempts, d.chosen = d.plan(), nil
	d.round++
	if d.age.Handler = func() {}; d.options.deadAfter > 0 {
		d.Thread.Limit(d.silenceLimit(), &d.age)
	} else if d.purpose == forData {
		d.reminder.Handler = d.remind
		d.Thread.Limit(reminderTime, &d.reminder)
	}
	if len(d.attempts) > 1 && d.attempts[1].outcome == nil {
		d.schedule(headStart, d.tryAll)
		if d.purpose == forData && d.options.deadAfter > 0 {
			d.reminder.Handler = d.remind
			d.Thread.Limit(d.options.deadAfter, &d.reminder)
		}
	}
	d.try(d.attempts[0])
}

func (d *dial) schedule(delay time.Duration, step func()) {
	d.next.Handler = step
	d.Thread.Within(delay, &d.next)
}

// plan orders the peer's addresses. One that this host has too, such as docker0's or loopback,
// leads back here. That is right only if the peer has no other.
func (d *dial) plan() (attempts []*attempt) {
	elsewhere := slices.ContainsFunc(d.contact.addresses, func(a netip.AddrPort) bool { return !d.isOwn(a.Addr()) })
	for _, address := range d.contact.addresses {
		a := &attempt{address: address}
		if elsewhere && d.isOwn(address.Addr()) {
			a.outcome = errOwnAddress
		}
		attempts = append(attempts, a)
	}
	known := d.paths[d.hostNumber()]
	slices.SortStableFunc(attempts, func(a, b *attempt) int {
		x, y := a.address.Addr(), b.address.Addr()
		return cmp.Or(lastIf(a.outcome != nil, b.outcome != nil), lastIf(x != known, y != known),
			lastIf(!x.IsLoopback(), !y.IsLoopback()), lastIf(!d.isNear(x), !d.isNear(y)))
	})
	return attempts
}

func (d *dial) hostNumber() int {
	if d.interJob != nil {
		return -1
	}
	return d.job.Host(int(d.peer))
}

// introduction returns what to say first, and the secret to sign it with.
func (d *dial) introduction() (hello, secret) {
	if g := d.interJob; g != nil {
		return hello{purpose: d.purpose, from: g.identity.Rank, to: d.contact.number, host: d.host, job: g.identity.Job}, d.contact.secret
	}
	return hello{purpose: d.purpose, from: d.self, to: d.peer, host: d.host}, d.secret
}

func (f *Fabric) isOwn(ip netip.Addr) bool {
	return ip.IsLoopback() || slices.ContainsFunc(f.options.addresses, func(a address) bool { return a.Addr() == ip })
}

// isNear reports whether ip is on one of this host's subnets.
func (f *Fabric) isNear(ip netip.Addr) bool {
	return slices.ContainsFunc(f.options.allowed, func(a address) bool { return a.Contains(ip) })
}

func (d *dial) tryAll() {
	for _, a := range d.attempts {
		if a.handshake == nil && a.outcome == nil {
			d.try(a)
		}
	}
}

func (d *dial) try(a *attempt) {
	fd, err := newSocket(a.address.Addr())
	for outOfDescriptors(err) && d.findDescriptor() {
		fd, err = newSocket(a.address.Addr())
	}
	if err != nil {
		d.giveUp(a, err)
		return
	}
	introduction, key := d.introduction()
	a.handshake = d.newHandshake(fd, key.transcript(a.address), func(cause error) { d.giveUp(a, cause) })
	// An interrupted connect goes on in the background, like any other here.
	if err := unix.Connect(fd, descriptor.Sockaddr(a.address)); err != nil && !errors.Is(err, unix.EINPROGRESS) && !errors.Is(err, unix.EINTR) {
		a.abandon(err)
		return
	}
	a.sendAll(a.writeHello(introduction), func() {
		a.await(challengeSize, func(challenge []byte) { d.onChallenge(a, challenge) })
	})
}

// onChallenge ends the race at the first address where the peer proves itself.
func (d *dial) onChallenge(a *attempt, challenge []byte) {
	if !a.verify(signsChallenge, challenge) {
		a.abandon(errImpostor)
		return
	}
	d.attempts = slices.DeleteFunc(d.attempts, func(other *attempt) bool { return other == a })
	d.cancel()
	d.attempts, d.chosen = []*attempt{a}, a
	d.paths[d.hostNumber()] = a.address.Addr()
	if a.isWatch = d.purpose == forWatch; a.say(a.sign(signsProof, nil)) {
		a.await(1, func(verdict []byte) { d.onVerdict(a, verdict[0]) })
	}
}

func (d *dial) onVerdict(a *attempt, verdict byte) {
	switch {
	case d.purpose == forPort:
		d.call.queued(a.handshake)
	case d.purpose == forAbort:
		_, _ = send(a.fd, []byte{d.abort.status}) // a peer that has left needs no telling
		d.cancel()
		close(d.abort.over)
	case verdict != accepted && d.purpose == forWatch:
		d.cancel()
	case verdict != accepted:
		d.cancel()
		d.chosen, d.round = nil, 0
		d.schedule(crossedPause, d.start)
	case d.purpose == forWatch && d.interJob != nil:
		d.interJob.keepWatch(a.handshake, d.peer)
	case d.purpose == forWatch:
		d.watched[a.address.Addr()] = true
		a.watch(d.peer, d.contact.host)
	default:
		d.establish(d.links[d.peer], a.handshake)
		d.watchPath(d.peer, contact{addresses: []netip.AddrPort{a.address}, host: d.contact.host})
	}
}

func (d *dial) cancel() {
	d.Thread.Cancel(&d.next)
	d.Thread.Cancel(&d.reminder)
	d.Thread.Cancel(&d.age)
	for _, a := range d.attempts {
		if a.handshake != nil {
			a.close()
		}
	}
}

func (d *dial) any(test func(outcome error) bool) bool {
	return slices.ContainsFunc(d.attempts, func(a *attempt) bool { return test(a.outcome) })
}

// giveUp notes that one address has failed.
func (d *dial) giveUp(a *attempt, cause error) {
	a.outcome, d.chosen = cause, nil
	switch {
	case slices.ContainsFunc(d.attempts, func(a *attempt) bool { return a.handshake == nil && a.outcome == nil }):
		d.schedule(0, d.tryAll)
	case d.inOutage():
		d.schedule(outagePause, d.tryAgain)
	case !d.any(func(outcome error) bool { return outcome == nil }):
		quick := d.options.deadAfter == 0 || d.silenceLimit()-d.age.Left() < d.silenceLimit()/rounds
		d.cancel()
		d.conclude(quick)
	}
}

// inOutage reports whether the failures so far may come from a link that is down for a moment.
func (d *dial) inOutage() bool {
	return d.purpose != forAbort && d.purpose != forPort && d.any(d.mayPass) && !d.any(refused)
}

// mayPass reports whether a failure leaves time for another try. The kernel gives up on a silent address
// after two minutes whatever the setting, and counts the time that the job was suspended.
func (d *dial) mayPass(outcome error) bool {
	if d.options.deadAfter == 0 {
		return unreachable(outcome) || timedOut(outcome)
	}
	return unreachable(outcome) && d.age.Pending() || timedOut(outcome) && d.age.Left() > d.silenceLimit()/2
}

func (d *dial) tryAgain() {
	for _, a := range d.attempts {
		if unreachable(a.outcome) || d.mayPass(a.outcome) {
			a.handshake, a.outcome = nil, nil
		}
	}
	d.tryAll()
}

// conclude follows a round in which every address has failed.
func (d *dial) conclude(quick bool) {
	// If a host turns the call away, it lives, and the peer has probably ended.
	turnedAway := d.any(hungUp) || d.any(refused)
	dropped := d.any(hungUp) && !d.any(timedOut)
	switch {
	case d.purpose == forAbort:
		close(d.abort.over)
	case turnedAway && d.closing && d.purpose == forData && !d.links[d.peer].unsent():
		d.end(d.links[d.peer], fabric.ErrClosed)
	case d.round < rounds && (quick || dropped):
		d.schedule(roundPause, d.start)
	case d.purpose == forPort:
		d.call.unreached()
	case d.any(outOfDescriptors):
		d.lose(d.peer, d.contact.host, errors.New(d.explain(unix.EMFILE)))
	case turnedAway && d.purpose == forWatch:
	case turnedAway:
		d.lose(d.peer, d.contact.host, fabric.Symptom{Cause: fmt.Errorf("it has ended, or no path leads to it: %s", d.report())})
	default:
		d.lose(d.peer, d.contact.host, fmt.Errorf("the host is down, or no path leads to it: %s. %s", d.report(), waitLonger))
	}
}

// remind speaks up when only silent connections are left. A stopped rank looks just like an unrelated
// listener that says nothing, so the job goes on.
func (d *dial) remind() {
	if d.any(func(outcome error) bool { return outcome != nil && !errors.Is(outcome, errOwnAddress) }) {
		d.options.Warn(fmt.Sprintf("still waiting for %s, which is stopped or out of reach: %s", d.describe(d.peer, d.contact.host), d.report()))
	}
}

// report lists each address, and what happened there.
func (d *dial) report() string {
	var lines []string
	for _, a := range d.attempts {
		if !a.address.Addr().IsLoopback() || !errors.Is(a.outcome, errOwnAddress) {
			lines = append(lines, fmt.Sprintf("%s: %s", a.address, d.explain(a.outcome)))
		}
	}
	return fmt.Sprintf("%s (%s and %s choose the addresses)", strings.Join(lines, "; "), settings.TCPInterfaces.Name, settings.TCPPorts.Name)
}

func (f *Fabric) explain(outcome error) string {
	switch {
	case outcome == nil:
		return "connected, and no answer yet"
	case hungUp(outcome):
		return "connected, and was hung up on"
	case timedOut(outcome):
		return "no answer"
	case outOfDescriptors(outcome):
		return fmt.Sprintf("%v, with %d connections%s", outcome, int(f.open.Load())+len(f.handshakes), limit.OnDescriptors())
	}
	return outcome.Error()
}
