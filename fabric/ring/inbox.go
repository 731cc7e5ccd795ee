package ring

import "sync/atomic"

// An Inbox is all that a process must look at to know that nothing has come. Its fabric keeps it up to date.
type Inbox struct {
	Links []*Link // those in use
	// A writer sets its bit in Watched. Known has those that the fabric has seen.
	Watched []atomic.Uint64
	Known   []uint64
	// Alerts is not 0 while the fabric has something other than a frame to handle, such as an abort.
	Alerts *atomic.Uint32
	// IdleWork is set while the fabric has a use for polls that find nothing.
	IdleWork bool

	next int
}

// Quiet reports whether there is no frame and no alert.
func (b *Inbox) Quiet() bool {
	for _, l := range b.Links {
		if l.In.Ready() {
			return false
		}
	}
	return b.Complete() && b.Alerts.Load() == 0
}

// Complete reports whether Links has every ring that is in use.
func (b *Inbox) Complete() bool {
	for word, known := range b.Known {
		if b.Watched[word].Load()&^known != 0 {
			return false
		}
	}
	return true
}

// Turn returns each of the links in turn. There must be one.
func (b *Inbox) Turn() *Link {
	if b.next++; b.next >= len(b.Links) {
		b.next = 0
	}
	return b.Links[b.next]
}

// Ready returns the next link that has a frame, or nil.
func (b *Inbox) Ready() *Link {
	for range len(b.Links) {
		if l := b.Turn(); l.In.Ready() {
			return l
		}
	}
	return nil
}
