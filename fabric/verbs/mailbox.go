//go:build cgo

package verbs

import (
	"encoding/binary"
	"errors"
	"time"

	"dunlin/fabric"
	"dunlin/fabric/verbs/ibv"
)

const (
	datagramSize = 256
	routeHeader  = 40 // comes before every datagram that is received
)

// A mailbox is a rank's queue pair for datagrams, by which any rank can reach it with no connection.
// The progress thread answers it. A datagram may be lost.
type mailbox struct {
	mailQP             *ibv.QP
	mailSent, mailCome *ibv.CQ
	mailFree           []slot
	mailSends          ibv.Sends
	mailReceives       ibv.Receives
	mailCompletions    [ibv.ListLength]ibv.Completion
	unannounced        int // warnings that are being sent
}

// A notice is what a datagram holds.
type notice struct {
	JobKey  [16]byte
	From    fabric.Peer
	Contact contact
	Kind    uint8
	Hello   hello
	Value   int64
}

const (
	noticeHello    = iota
	noticeAbort    // Value is the exit status
	noticeShortage // Value is the memlock limit
)

// qkey makes the device drop the datagrams of most other jobs. A key with its top bit set is privileged.
func (f *Fabric) qkey() uint32 { return binary.LittleEndian.Uint32(f.setup.JobKey[:]) >> 1 }

func (f *Fabric) openMailbox() (err error) {
	if f.mailSent, err = f.device.NewCQ(f.mailOut.count, nil); err != nil {
		return err
	}
	if f.mailCome, err = f.device.NewCQ(f.mailIn.count, f.channel); err != nil {
		return err
	}
	attr := ibv.QPAttr{Port: f.port.Number, PKeyIndex: f.pkeyIndex, QKey: f.qkey()}
	if f.mailQP, err = f.device.NewDatagram(f.mailSent, f.mailCome, f.mailOut.count, f.mailIn.count, attr); err != nil {
		return err
	}
	f.mailFree = f.mailOut.slots()
	for _, s := range f.mailIn.slots() {
		if err := f.awaitMail(s); err != nil {
			return err
		}
	}
	return f.mailCome.Notify()
}

func (f *Fabric) awaitMail(s slot) error {
	f.mailReceives.Add(uint64(s), span(f.mailIn.at(s), f.region))
	return f.mailReceives.Post(f.mailQP)
}

var errMailboxFull = errors.New("the device has not sent the earlier datagrams")

// sendNotice sends a notice once. Callers try again later, so an error is only a clue for when they give up.
func (f *Fabric) sendNotice(l *link, content notice) (err error) {
	if l.address == 0 {
		began := time.Now()
		if l.address, err = f.device.NewAddress(f.pathTo(&l.contact)); err != nil {
			f.unresolved += min(time.Since(began), 2*time.Second) // any more, and the job was suspended
			return err
		}
	}
	if len(f.mailFree) == 0 {
		var room [ibv.ListLength]ibv.Completion
		sent, err := f.mailSent.Poll(room[:])
		for _, c := range sent {
			f.mailFree = append(f.mailFree, slot(c.ID))
		}
		if len(sent) == 0 {
			return errors.Join(errMailboxFull, err)
		}
	}
	s := pop(&f.mailFree)
	content.JobKey, content.From, content.Contact = f.setup.JobKey, f.self, f.own
	wire, _ := binary.Append(f.mailOut.at(s)[:0], binary.LittleEndian, &content) // it has a fixed size
	request := f.mailSends.Add(span(wire, f.region))
	request.ID, request.Opcode, request.Flags = uint64(s), ibv.OpSend, ibv.Signalled
	request.Target, request.TargetKey, request.QKey = l.address, l.contact.Mailbox, f.qkey()
	return f.mailSends.Post(f.mailQP)
}

func (f *Fabric) readMail() {
	for {
		come, err := f.mailCome.Poll(f.mailCompletions[:])
		if f.check(err); len(come) == 0 {
			return
		}
		for _, c := range come {
			if c.Status != ibv.Success {
				f.check(completionError(&c))
				return
			}
			content, ours := f.parseNotice(f.mailIn.at(slot(c.ID))[:c.Length])
			if f.check(f.awaitMail(slot(c.ID))); ours {
				f.onNotice(&content)
			}
		}
	}
}

// parseNotice refuses what an earlier job has sent to a queue pair of the same number.
func (f *Fabric) parseNotice(datagram []byte) (content notice, ours bool) {
	_, err := binary.Decode(datagram[min(routeHeader, len(datagram)):], binary.LittleEndian, &content)
	return content, err == nil && content.JobKey == f.setup.JobKey && uint(content.From) < uint(len(f.links)) && content.Contact.known()
}

func (f *Fabric) onNotice(content *notice) {
	switch content.Kind {
	case noticeHello:
		f.onHello(f.introduce(content.From, content.Contact), content.Hello)
	case noticeAbort:
		f.HeardAbort(int(content.Value))
	case noticeShortage:
		f.warnOfShortage(content)
	}
}

// announce sends a notice that needs no answer, a few times over. It waits for the launcher, so it runs without the lock.
func (f *Fabric) announce(p fabric.Peer, content notice) {
	const copies, pause = 4, 3 * time.Millisecond
	theirs, err := f.lookUp(p)
	if err != nil {
		return // with no launcher to ask, the job is ending anyway
	}
	for range copies {
		f.Thread.Lock()
		_ = f.sendNotice(f.introduce(p, theirs), content) // nothing depends on its arrival
		f.Thread.Unlock()
		time.Sleep(pause)
	}
}

// abortPeer is Transport.AbortPeer.
func (f *Fabric) abortPeer(p fabric.Peer, status int) {
	if f.setup.Reaches(p) {
		f.announce(p, notice{Kind: noticeAbort, Value: int64(status)})
	}
}

func (f *Fabric) lowestRank() (p fabric.Peer) {
	for p < f.self && !f.setup.Reaches(p) {
		p++
	}
	return p
}
