//go:build cgo

package psm2

import "dunlin/fabric"

// Reserve implements fabric.Fabric.
func (f *Fabric) Reserve(p fabric.Peer, n int) []byte {
	f.lock.Lock()
	defer f.lock.Unlock()
	if l := f.links[p]; l.loss != nil {
		return nil
	} else if l.credit < cost(n) {
		if f.wakeIf(f.progress()); l.credit < cost(n) { // more may have arrived
			return nil
		}
	}
	f.reserved = f.pool.Get(n)
	return f.reserved
}

// Commit implements fabric.Fabric.
func (f *Fabric) Commit(p fabric.Peer) {
	f.lock.Lock()
	defer f.lock.Unlock()
	l := f.links[p]
	l.credit -= cost(len(f.reserved))
	f.send(f.newOperation(sendsCopy, l, f.reserved), kindFrame, l.sent)
	l.sent++
	if f.unreaped++; f.unreaped == reapEvery { // a rank that only sends must get its buffers and credit back
		f.wakeIf(f.progress())
	}
}

// reapEvery is the most frames that are sent between polls of the library.
const reapEvery = 32

func (f *Fabric) sendControl(l *link, kind tag, number uint32) {
	f.send(f.newOperation(sendsCopy, l, nil), kind, number)
}

func (f *Fabric) send(o *operation, kind tag, number uint32) {
	o.link.taken += int64(len(o.memory))
	o.link.sending++
	f.events++
	if !f.broken {
		f.check(f.endpoint.send(o.link.address, tagOf(kind, f.self, number), o.memory, o.context))
	}
}
