//go:build cgo

package verbs

import (
	"errors"
	"fmt"
	"time"

	"golang.org/x/sys/unix"

	"dunlin/fabric"
	"dunlin/fabric/progress"
	"dunlin/fabric/sys/settings"
	"dunlin/fabric/verbs/ibv"
)

type health struct {
	failed    bool   // the device has, and that is reported
	portEvent string // the last event that could break connections
	portDown  progress.Timer
	probed    int // where in used the next heartbeat begins
}

// check reports an error that concerns no one peer.
func (f *Fabric) check(err error) {
	if err != nil && !f.failed {
		f.failed = true
		f.Failed(fmt.Errorf("device %v on %s has failed: %w", f.port, f.own.host(), err))
	}
}

// abandon stops watching a descriptor that cannot be read.
func (f *Fabric) abandon(fd int, err error) {
	f.Thread.Forget(fd)
	f.check(fmt.Errorf("%w. Its driver may have been unloaded, or the program may have closed the library's descriptors", err))
}

// lose ends a link that has failed, and reports that.
func (f *Fabric) lose(l *link, cause error) {
	if !l.ended {
		cause = fmt.Errorf("cannot talk to rank %d on %s through %v: %w", l.peer, l.contact.host(), f.port, cause)
		f.end(l, cause)
		f.Lost(l.peer, cause)
	}
}

// drop is Transport.Drop.
func (f *Fabric) drop(p fabric.Peer, cause error) {
	if int(p) >= len(f.links) { // it is of another job
		return
	}
	f.Thread.Lock()
	defer f.Thread.Unlock()
	l := f.linkTo(p)
	if l.dropped = true; l.qp != nil && !l.ended {
		f.check(l.qp.Break()) // or the device could still use the buffers that end gives back
	}
	f.end(l, cause)
}

func completionError(c *ibv.Completion) error {
	return fmt.Errorf("%v (status %d, vendor's code %#x)", c.Status, uint32(c.Status), c.VendorError)
}

func (f *Fabric) onFailure(l *link, c *ibv.Completion) {
	if l.goodbyePosted { // the peer has closed too, and its last acknowledgement was lost
		f.end(l, fabric.ErrClosed)
		return
	}
	likely := "The adapter or its driver may be at fault: see dmesg"
	switch c.Status {
	case ibv.RetriesExceeded:
		f.lose(l, fabric.Symptom{Cause: f.silence(completionError(c))})
		return
	case ibv.RemoteAccess:
		likely = "It does not expose that memory, so it may have freed the window"
	case ibv.RemoteInvalid, ibv.RemoteOperation:
		likely = "Its device refused the request: see dmesg on that host"
	case ibv.LocalProtection:
		likely = "The device could not reach a buffer: check that the program has not freed it"
	case ibv.Flushed:
		f.lose(l, fabric.Symptom{Cause: fmt.Errorf("%w. An earlier error has broken the connection", completionError(c))})
		return
	}
	f.lose(l, fmt.Errorf("%w. %s", completionError(c), likely))
}

// silence explains a peer's. Unless this host's port is to blame, the launcher may know better.
func (f *Fabric) silence(symptom error) error {
	if f.portEvent != "" {
		return fmt.Errorf("%w. %s", symptom, f.portEvent)
	}
	return fabric.Gone{Cause: fmt.Errorf("%w. That rank or its host has died, or the network is losing packets. If it is only congested, raise %s from %d",
		symptom, settings.VerbsTimeout.Name, f.timeout)}
}

func (f *Fabric) whyUnanswered() string {
	switch {
	case f.portEvent != "":
		return f.portEvent
	case f.port.Ethernet:
		return fmt.Sprintf("It is stopped or dead, or %v has no route to it: see %s and %s", f.port.GID.Unmap(), settings.VerbsGID.Name, settings.VerbsDevice.Name)
	}
	return fmt.Sprintf("It is stopped or dead, or on another subnet or partition: see %s and %s", settings.VerbsDevice.Name, settings.VerbsPKeyIndex.Name)
}

// onEvents runs on the progress thread.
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
			if l := f.byQP[event.QP().Number]; l != nil && !l.goodbyePosted {
				f.lose(l, fabric.Symptom{Cause: fmt.Errorf("%v. This device has refused a request of that rank's, whose own message may say more", event.Kind)})
			}
		case ibv.PortError, ibv.PortActive, ibv.LIDChange, ibv.GIDChange, ibv.PKeyChange:
			if event.Port() == f.port.Number {
				f.onPortEvent(event.Kind)
			}
		}
	}
}

// onPortEvent keeps the event for any error that follows. A connection outlives a short outage, or a change
// to some other entry of the port's tables.
func (f *Fabric) onPortEvent(kind ibv.EventKind) {
	switch kind {
	case ibv.PortError:
		f.portEvent = "This host's port has gone down: check its cable and its switch"
		if f.portDown.Handler = f.giveUpOnPort; f.deadAfter > 0 {
			f.Thread.Limit(f.deadAfter, &f.portDown)
		}
	case ibv.PortActive:
		f.portEvent = "This host's port was down for a while: check its cable and its switch"
		f.Thread.Cancel(&f.portDown)
	default:
		if !f.portDown.Pending() {
			f.portEvent = fmt.Sprintf("This host's port has had a %v while the job ran", kind)
		}
	}
}

// giveUpOnPort leaves alone a rank whose traffic takes other fabrics, as on Omni-Path.
func (f *Fabric) giveUpOnPort() {
	if len(f.used) > 0 {
		f.check(fmt.Errorf("its port has been down for %s=%d seconds: check its cable and its switch", settings.DeadHostSeconds.Name, f.deadAfter/time.Second))
	}
}

// heartbeat is Transport.Heartbeat.
func (f *Fabric) heartbeat() {
	if !f.portDown.Pending() {
		f.probe()
	}
	f.catchUp(true)
	f.Wakeup().Wake()
}

// probe writes no bytes to each idle peer, whose device answers even if the process is stopped.
// An outage at the other end can so break a connection that had nothing to say. That is the price of noticing a
// killed rank under a launcher that lets the others wait, which TCP's watch of the hosts would miss.
func (f *Fabric) probe() {
	for left := len(f.used); left > 0 && f.signals > 0; left-- {
		l := f.used[f.probed]
		if l.ready && !l.active && !l.ended && !l.goodbyePosted && f.canPost(l, false) {
			f.add(l, nil, request{buffer: noSlot, signalled: true}).Opcode = ibv.OpWrite
			f.post(l)
		}
		l.active, f.probed = false, (f.probed+1)%len(f.used)
	}
}
