package tcp

import (
	"fmt"
	"net/netip"
	"time"

	"golang.org/x/sys/unix"

	"dunlin/fabric"
	"dunlin/fabric/sys/settings"
)

// A dead host is found by watches: idle connections, on which the two kernels exchange keep-alives
// whatever the ranks are doing. A link cannot serve for that. While it has data to send it sends no
// keep-alives, its probes of a closed window back off to two minutes, and TCP_USER_TIMEOUT ends it
// when the window stays closed, even though the kernel of a stopped receiver answers every probe.
//
// There is a watch on each path that a rank's calls have taken, and on each host that package control asks for.

// interval is the time between keep-alives.
func (f *Fabric) interval() time.Duration {
	return min(max(f.options.deadAfter/10, time.Second), time.Hour).Truncate(time.Second)
}

// silenceLimit is the silence that ends a watch. The kernel notices at its next keep-alive, on a coarse timer.
func (f *Fabric) silenceLimit() time.Duration {
	return max(f.options.deadAfter-2*f.interval(), time.Second)
}

func (f *Fabric) silence() string {
	return fmt.Sprintf("has not answered within %s=%d seconds (0 waits for ever)", settings.DeadHostSeconds.Name, f.options.deadAfter/time.Second)
}

var waitLonger = settings.DeadHostSeconds.Name + " sets how long to wait, and 0 waits for ever"

// probe makes the kernel end a connection whose other host falls silent.
func (f *Fabric) probe(fd int) {
	if f.options.deadAfter > 0 {
		keepAlive(fd, f.interval(), f.silenceLimit())
	}
}

// relax undoes probe for a link. It keeps rare keep-alives, since firewalls forget idle connections.
func (f *Fabric) relax(fd int) {
	// By itself the kernel ends a connection after 10 to 15 minutes of silence. The longest is near its limit.
	const kernelsOwn, longest = 10 * time.Minute, 13 * 24 * time.Hour
	var timeout time.Duration
	if f.options.deadAfter == 0 || f.options.deadAfter > kernelsOwn {
		timeout = longest
	}
	keepAlive(fd, max(2*f.interval(), time.Minute), timeout)
}

func keepAlive(fd int, interval, timeout time.Duration) {
	setTCP(fd, unix.TCP_KEEPIDLE, int(interval/time.Second))
	setTCP(fd, unix.TCP_KEEPINTVL, int(interval/time.Second))
	setTCP(fd, unix.TCP_USER_TIMEOUT, int(timeout/time.Millisecond))
	_ = unix.SetsockoptInt(fd, unix.SOL_SOCKET, unix.SO_KEEPALIVE, 1) // it cannot fail on a socket
}

// watchHost is Transport.WatchHost.
func (f *Fabric) watchHost(p fabric.Peer) error {
	theirs, err := f.lookUp(p)
	if err == nil {
		f.Thread.Lock()
		defer f.Thread.Unlock()
		(&dial{Fabric: f, purpose: forWatch, peer: p, contact: theirs}).start()
	}
	return err
}

// watchPath watches the one address on a contact, unless something already does.
func (f *Fabric) watchPath(p fabric.Peer, path contact) {
	if ip := path.addresses[0].Addr(); f.interJob == nil && f.options.deadAfter > 0 && !f.watched[ip] && !f.isOwn(ip) {
		f.watched[ip] = true
		(&dial{Fabric: f, purpose: forWatch, peer: p, contact: path}).start()
	}
}

// answerWatch keeps one watch on each path, however many of another host's ranks call.
func (a *answer) answerWatch() {
	path := [2]netip.Addr{ownEnd(a.fd).Addr(), farEnd(a.fd).Addr()}
	if held := a.answered[path]; a.handshakes[held] {
		a.say([]byte{crossed})
		a.close()
	} else if a.say([]byte{accepted}) {
		a.answered[path] = a.handshake
		a.watch(a.caller.from, a.caller.host)
	}
}

// watch waits for the end of a connection. A peer that finalizes sends one byte first. One that does
// not may have found a cut, and be unable to tell the launcher across it.
func (h *handshake) watch(p fabric.Peer, host string) {
	h.isWatch = true
	h.failed = func(cause error) {
		if !hungUp(cause) {
			h.Lost(p, fabric.Gone{Cause: fmt.Errorf("lost host %s, where rank %d runs: it is down or cut off, and %s", host, p, h.silence())})
			return
		}
		h.Thread.After(fabric.Grace, func() {
			if !h.closing {
				h.lose(p, host, fabric.ErrVanished)
			}
		})
	}
	h.await(1, func([]byte) { h.close() })
}
