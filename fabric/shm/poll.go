package shm

import (
	"math/bits"
	"time"

	"dunlin/fabric"
	"dunlin/fabric/ring"
)

// A rank polls only the rings that are in use. After each frame, a writer sees to it that its bit is
// set in the reader's rankState. The reader clears the bit of a ring that has been idle since its last
// review. It goes on polling that ring until the next one, since the writer looks at the bit with no
// memory barrier, and may have seen it set while its frame was still on the way.
const (
	// burst is the most frames that one Poll takes from one peer.
	burst = 64
	// fewRings cost so little to poll that they are never reviewed.
	fewRings = 8
	// clockEvery is the number of Polls between looks at whether a review is due.
	clockEvery = 256
)

type poller struct {
	inbox    ring.Inbox
	polls    uint
	reviewed time.Time
}

// watch is a link's part in that.
type watch struct {
	localRank int
	isPolled  bool
	position  uint64 // of the incoming ring, at the last review
}

// Poll implements fabric.Fabric.
func (f *Fabric) Poll(h fabric.Handler) (frames int) {
	alerts := f.own.alerts.Load() // before the rings, or an abort could overtake a frame
	if alerts&alertHelp != 0 {
		frames = f.helpAll()
	}
	if len(f.inbox.Links) > fewRings {
		if f.polls++; f.polls%clockEvery == 0 && time.Since(f.reviewed) >= fabric.Settle {
			f.review()
		}
	}
	for word, known := range f.inbox.Known {
		if fresh := f.own.watched[word].Load() &^ known; fresh != 0 {
			f.startPolling(word, fresh)
		}
	}
	for range len(f.inbox.Links) {
		link := f.inbox.Turn()
		for left := burst; left > 0 && link.In.Ready(); left-- {
			frame := link.In.Frame()
			more := h.Frame(link.Peer, frame)
			link.In.Consume(len(frame))
			if frames++; !more {
				return frames
			}
		}
	}
	if frames == 0 && f.inbox.IdleWork {
		f.inbox.IdleWork = f.reclaimer.idle() || len(f.inbox.Links) > fewRings
	}
	if alerts != 0 && frames == 0 {
		f.deliver(h, alerts)
	}
	return frames
}

func (f *Fabric) deliver(h fabric.Handler, alerts uint32) {
	if alerts&alertAbort != 0 {
		h.Aborted(int(f.directory.aborted.Load() &^ abortFlag))
	} else if alerts&alertControl != 0 {
		f.own.alerts.And(^uint32(alertControl))
		f.member.Deliver(h)
	}
}

func (f *Fabric) startPolling(word int, fresh uint64) {
	for f.inbox.Known[word] |= fresh; fresh != 0; fresh &= fresh - 1 {
		if link := f.open(word*64 + bits.TrailingZeros64(fresh)); !link.isPolled {
			link.isPolled, f.inbox.Links = true, append(f.inbox.Links, &link.Link)
		}
	}
	f.inbox.IdleWork = true
}

func (f *Fabric) review() {
	kept := f.inbox.Links[:0]
	for _, rings := range f.inbox.Links {
		link := f.links[rings.Peer]
		word, bit := link.localRank/64, uint64(1)<<(link.localRank%64)
		switch {
		case link.position != link.In.Position || link.In.Ready():
			link.position = link.In.Position
		case f.inbox.Known[word]&bit != 0:
			f.inbox.Known[word] &^= bit
			f.own.watched[word].And(^bit)
		default:
			link.isPolled = false
			continue
		}
		kept = append(kept, rings)
	}
	f.inbox.Links, f.reviewed = kept, time.Now()
}
