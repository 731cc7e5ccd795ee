package tcp

import "golang.org/x/sys/unix"

// Close implements fabric.Fabric. A socket that is closed while data comes in resets its connection,
// and loses what it has not sent. So each side says goodbye, and reads until the other has.
func (f *Fabric) Close() error {
	f.Drain(f)
	for _, l := range f.links {
		if l.fd >= 0 { // it was accepted at the last moment
			unix.Close(l.fd)
		}
	}
	for h := range f.handshakes {
		if h.isWatch {
			_, _ = send(h.fd, []byte{recordGoodbye}) // a peer that has gone needs none
		}
		unix.Close(h.fd)
	}
	f.closeListeners()
	return unix.Close(f.sockets)
}

func (f *Fabric) closeListeners() {
	for _, l := range f.listeners {
		unix.Close(l.fd)
	}
}

// sayGoodbye is Transport.SayGoodbye. From now on, flush adds a goodbye to each link that has no bulk data left.
func (f *Fabric) sayGoodbye() (done bool) {
	f.Thread.Lock()
	defer f.Thread.Unlock()
	if !f.closing {
		f.closing = true
		for _, l := range f.links {
			f.flush(l)
		}
	}
	return f.interJob != nil || f.open.Load() == 0 && !f.dialling()
}
