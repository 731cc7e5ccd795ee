package tcp

import (
	"cmp"
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"dunlin/fabric"
	"dunlin/fabric/progress"
	"dunlin/fabric/sys/descriptor"
	"dunlin/fabric/sys/limit"
	"dunlin/fabric/sys/settings"
)

const (
	// maxUnverified bounds the descriptors that outsiders can hold. The oldest makes way.
	maxUnverified = 16
	// helloTime is how long the kernel keeps a silent connection from us, and how long we then wait for its hello.
	helloTime = 10 * time.Second
	// While there is no descriptor for a call, it is tried again after acceptPause, acceptTries times.
	acceptPause = 50 * time.Millisecond
	acceptTries = 100
)

type listener struct {
	*Fabric
	fd       int
	failures int // in a row
}

// listen opens the rank's listeners, and returns its contact.
func (f *Fabric) listen() (contact, error) {
	c := &f.options.Config
	addresses, everywhere := c.allowed, !c.restricted
	if loopback := slices.IndexFunc(addresses, func(a address) bool { return a.Addr().IsLoopback() }); f.interJob == nil && len(fabric.Neighbours(f.job)) == f.job.Size() && !c.named {
		if everywhere = false; loopback >= 0 {
			addresses = addresses[loopback : loopback+1]
		}
	}
	own := contact{host: f.host}
	var port uint16
	for i, a := range f.publishable(addresses) {
		ip := a.Addr()
		if everywhere {
			if ip = netip.IPv4Unspecified(); slices.ContainsFunc(addresses, func(a address) bool { return a.Addr().Is6() }) {
				ip = netip.IPv6Unspecified()
			}
		}
		if i == 0 || !everywhere {
			fd, err := c.listenOn(ip, f.job.Rank())
			if err != nil {
				return contact{}, err
			}
			f.listeners, port = append(f.listeners, &listener{Fabric: f, fd: fd}), ownEnd(fd).Port()
		}
		own.addresses = append(own.addresses, netip.AddrPortFrom(a.Addr(), port))
	}
	return own, nil
}

// listenOn finds a free port. Ranks start at different places in the range.
func (c *Config) listenOn(ip netip.Addr, start int) (fd int, err error) {
	ports := c.high - c.low + 1
	for i := range ports {
		fd, err = listenAt(netip.AddrPortFrom(ip, uint16(c.low+(start+i)%ports)))
		if !errors.Is(err, unix.EADDRINUSE) {
			break
		}
	}
	switch {
	case err != nil && c.low != 0:
		return -1, fmt.Errorf("cannot listen at %s on any port from %d to %d (%s; each rank of a host needs one): %w", ip, c.low, c.high, settings.TCPPorts.Name, err)
	case err != nil:
		return -1, fmt.Errorf("cannot listen at %s: %w", ip, err)
	}
	return fd, nil
}

func listenAt(a netip.AddrPort) (int, error) {
	const backlog = 1 << 16 // the kernel cuts it to net.core.somaxconn
	fd, err := newSocket(a.Addr())
	if err != nil {
		return -1, err
	}
	if a.Addr().Is6() {
		err = unix.SetsockoptInt(fd, unix.IPPROTO_IPV6, unix.IPV6_V6ONLY, 0)
	}
	if err == nil && a.Port() != 0 { // the last job's connections may linger on it
		err = unix.SetsockoptInt(fd, unix.SOL_SOCKET, unix.SO_REUSEADDR, 1)
	}
	setTCP(fd, unix.TCP_DEFER_ACCEPT, int(helloTime/time.Second))
	if err == nil {
		err = unix.Bind(fd, descriptor.Sockaddr(a))
	}
	if err == nil {
		err = unix.Listen(fd, backlog)
	}
	if err != nil {
		unix.Close(fd)
	}
	return fd, err
}

// takeCalls has the progress thread answer the listeners.
func (f *Fabric) takeCalls() (err error) {
	f.Thread.Lock()
	defer f.Thread.Unlock()
	for _, l := range f.listeners {
		err = cmp.Or(err, f.Thread.Watch(l.fd, unix.EPOLLIN, l.accept))
	}
	return err
}

func (l *listener) resume() {
	if err := l.Thread.Watch(l.fd, unix.EPOLLIN, l.accept); err != nil {
		l.Failed(err)
	}
}

// accept takes one call at a time, so that a flood of them cannot keep the lock.
func (l *listener) accept() {
	fd, _, err := unix.Accept4(l.fd, socketFlags)
	switch fd, err = descriptor.AboveStdio(fd, err); {
	case err == nil:
		l.failures = 0
		l.answer(fd)
	case outOfDescriptors(err) && l.findDescriptor():
	case outOfDescriptors(err), errors.Is(err, unix.ENOBUFS), errors.Is(err, unix.ENOMEM):
		if l.failures++; l.failures == acceptTries {
			l.Failed(fmt.Errorf("cannot accept a connection: %s", l.explain(err)))
		}
		l.Thread.Forget(l.fd)
		l.Thread.After(acceptPause, l.resume)
	}
}

// An answer is the listener's end of a handshake.
type answer struct {
	*handshake
	caller hello
	expiry progress.Timer
}

func (f *Fabric) answer(fd int) {
	if len(f.unverified) == maxUnverified {
		f.dropUnverified()
	}
	a := &answer{}
	a.handshake = f.newHandshake(fd, f.secret.transcript(ownEnd(fd)), func(error) { a.forget() })
	a.expiry.Handler = a.drop
	a.message = make([]byte, 0, helloSize)
	f.unverified = append(f.unverified, a)
	if a.onHello(); slices.Contains(f.unverified, a) {
		f.Thread.Limit(helloTime, &a.expiry)
		a.when(unix.EPOLLIN, a.onHello)
	}
}

// findDescriptor reports whether it is worth asking for one again.
func (f *Fabric) findDescriptor() bool { return limit.RaiseDescriptors() || f.dropUnverified() }

func (f *Fabric) dropUnverified() bool {
	if len(f.unverified) == 0 {
		return false
	}
	f.unverified[0].drop()
	return true
}

func (a *answer) drop() { a.abandon(nil) }

// forget stops counting the caller as unverified.
func (a *answer) forget() {
	a.Thread.Cancel(&a.expiry)
	a.unverified = slices.DeleteFunc(a.unverified, func(other *answer) bool { return other == a })
}

// onHello lets a rank of the job take its time from here on: it may be stopped in a debugger.
func (a *answer) onHello() {
	if !a.gather() {
		if !mayBeHello(a.message) {
			a.drop()
		}
		return
	}
	a.forget()
	var ok bool
	if a.interJob != nil {
		a.caller, ok = a.interJob.readHello(a)
	} else {
		a.caller, ok = a.readHello(a.message, a.self, a.job.Size())
	}
	if !ok {
		a.close()
	} else if a.say(a.sign(signsChallenge, nonce())) {
		a.await(signatureSize, a.onProof)
	}
}

func (a *answer) onProof(proof []byte) {
	if !a.verify(signsProof, proof) {
		a.close()
		return
	}
	switch {
	case a.interJob != nil:
		a.interJob.answer(a)
	case a.caller.purpose == forWatch:
		a.answerWatch()
	case a.caller.purpose == forAbort:
		a.answerAbort()
	default:
		a.answerData(a.self < a.caller.from)
	}
}

// When two ranks call each other at once, and both have sent their proofs, the lower one's call wins.
func (a *answer) answerData(lower bool) {
	l := a.linkTo(a.caller.from)
	if !l.unconnected() || l.dial != nil && l.dial.chosen != nil && lower {
		a.say([]byte{crossed})
		a.close()
	} else if a.say([]byte{accepted}) {
		l.host = a.caller.host
		a.establish(l, a.handshake)
	}
}
