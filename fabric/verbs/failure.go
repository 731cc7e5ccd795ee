//go:build cgo

package verbs

import (
	"errors"
	"fmt"
	"time"

	"golang.org/x/sys/unix"

	"dunlin/fabric"
	"dunlin/fabric/service"
	"dunlin/fabric/sys/settings"
	"dunlin/fabric/verbs/ibv"
)

// grace is how long a rank keeps quiet about what someone else can explain better: the launcher why a
// peer has died, or a peer what it asked of this rank's device.
const grace = fabric.Grace

type health struct {
	failing  bool
	portNews string // the last event that could break connections
	portDown service.Timer
	pulse    service.Timer
	probed   int // where in used the next pulse begins
}

// fail ends the job after a delay, unless the fabric is closed or the job is ending by then.
func (f *Fabric) fail(delay time.Duration, cause error) {
	f.thread.After(delay, func() {
		if !f.failing && !f.closed {
			f.failing = true
			f.errands.Go(func() { f.setup.Fail(cause) }) // Abort needs the lock
		}
	})
}

// check ends the job for an error that concerns no one peer.
func (f *Fabric) check(err error) {
	if err != nil && !f.failing {
		f.fail(0, fmt.Errorf("device %v on %s has failed: %w", f.port, f.own.host(), err))
	}
}

// abandon stops watching a descriptor that cannot be read.
func (f *Fabric) abandon(fd int, err error) {
	f.thread.Forget(fd)
	f.check(fmt.Errorf("%w. Its driver may have been unloaded, or the program may have closed the library's descriptors", err))
}

func (f *Fabric) lose(l *link, delay time.Duration, cause error) {
	if !l.ended {
		f.end(l)
		f.fail(delay, fmt.Errorf("cannot talk to rank %d on %s through %v: %w", l.peer, l.card.host(), f.port, cause))
	}
}

func completionError(c *ibv.Completion) error {
	return fmt.Errorf("%v (status %d, vendor's code %#x)", c.Status, uint32(c.Status), c.VendorError)
}

func (f *Fabric) onFailure(l *link, c *ibv.Completion) {
	if l.parting { // the peer has closed too, and its last acknowledgement was lost
		f.end(l)
		return
	}
	delay, likely := time.Duration(0), "The adapter or its driver may be at fault: see dmesg"
	switch c.Status {
	case ibv.RetriesExceeded:
		f.lose(l, grace, f.silence(completionError(c)))
		return
	case ibv.RemoteAccess:
		likely = "It does not expose that memory, so it may have freed the window"
	case ibv.RemoteInvalid, ibv.RemoteOperation:
		likely = "Its device refused the request: see dmesg on that host"
	case ibv.LocalProtection:
		likely = "The device could not reach a buffer: check that the program has not freed it"
	case ibv.Flushed:
		delay, likely = grace, "An earlier error has broken the connection"
	}
	f.lose(l, delay, fmt.Errorf("%w. %s", completionError(c), likely))
}

// silence explains a peer's. Unless this host's port is to blame, the launcher may know better.
func (f *Fabric) silence(symptom error) error {
	if f.portNews != "" {
		return fmt.Errorf("%w. %s", symptom, f.portNews)
	}
	return fabric.Gone{Cause: fmt.Errorf("%w. That rank or its host has died, or the network is losing packets. If it is only congested, raise %s from %d",
		symptom, settings.VerbsTimeout.Name, f.timeout)}
}

func (f *Fabric) whyUnanswered() string {
	switch {
	case f.portNews != "":
		return f.portNews
	case f.port.Ethernet:
		return fmt.Sprintf("It is stopped or dead, or %v has no route to it: see %s and %s", f.port.GID.Unmap(), settings.VerbsGID.Name, settings.VerbsDevice.Name)
	}
	return fmt.Sprintf("It is stopped or dead, or on another subnet or partition: see %s and %s", settings.VerbsDevice.Name, settings.VerbsPKeyIndex.Name)
}

// onEvents runs on the service thread.
func (f *Fabric) onEvents() {
	for {
		event, err := f.device.NextEvent()
		if err != nil {
			if !errors.Is(err, unix.EAGAIN) {
				f.abandon(f.device.EventFD(), err)
			}
			return
		}
		switch event.Kind {
		case ibv.SRQLow:
			f.replenish()
		case ibv.DeviceFatal, ibv.CQError, ibv.SRQError:
			f.check(fmt.Errorf("%v. The adapter may have been reset or removed: see dmesg", event.Kind))
		case ibv.QPFatal, ibv.QPRequest, ibv.QPAccess:
			f.catchUp(false) // a completion says more
			if l := f.byQP[event.QP().Number]; l != nil && !l.parting {
				f.lose(l, grace, fmt.Errorf("%v. This device has refused a request of that rank's, whose own message may say more", event.Kind))
			}
		case ibv.PortError, ibv.PortActive, ibv.LIDChange, ibv.GIDChange, ibv.PKeyChange:
			if event.Port() == f.port.Number {
				f.onPortEvent(event.Kind)
			}
		}
	}
}

// onPortEvent keeps the news for any error that follows. A connection outlives a short outage, or a change
// to some other entry of the port's tables.
func (f *Fabric) onPortEvent(kind ibv.EventKind) {
	switch kind {
	case ibv.PortError:
		f.portNews = "This host's port has gone down: check its cable and its switch"
		if f.portDown.Handler = f.giveUpOnPort; f.deadAfter > 0 {
			f.thread.Limit(f.deadAfter, &f.portDown)
		}
	case ibv.PortActive:
		f.portNews = "This host's port was down for a while: check its cable and its switch"
		f.thread.Cancel(&f.portDown)
	default:
		if !f.portDown.Pending() {
			f.portNews = fmt.Sprintf("This host's port has had a %v while the job ran", kind)
		}
	}
}

// giveUpOnPort spares a rank whose traffic takes other fabrics, as on Omni-Path.
func (f *Fabric) giveUpOnPort() {
	if len(f.used) > 0 {
		f.check(fmt.Errorf("its port has been down for %s=%d seconds: check its cable and its switch", settings.DeadHostSeconds.Name, f.deadAfter/time.Second))
	}
}

// startPulse looks after a rank that only waits, or only computes.
func (f *Fabric) startPulse() {
	if f.deadAfter == 0 {
		return
	}
	f.pulse.Handler = func() {
		if !f.portDown.Pending() {
			f.probe()
		}
		f.catchUp(true)
		f.setup.Wakeup.Wake()
		f.startPulse()
	}
	f.thread.Within(f.deadAfter/4, &f.pulse)
}

// probe writes no bytes to each idle peer, whose device answers even if the process is stopped.
// An outage at the other end can so break a connection that had nothing to say. That is the price of noticing a
// killed rank under a launcher that lets the others wait, which TCP's watch of the hosts would miss.
func (f *Fabric) probe() {
	for left := len(f.used); left > 0 && f.signals > 0; left-- {
		l := f.used[f.probed]
		if l.ready && !l.active && !l.ended && !l.parting && f.canPost(l, false) {
			f.add(l, nil, request{buffer: noSlot, signalled: true}).Opcode = ibv.OpWrite
			f.post(l)
		}
		l.active, f.probed = false, (f.probed+1)%len(f.used)
	}
}
