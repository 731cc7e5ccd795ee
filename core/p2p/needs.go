package p2p

import "fmt"

// Needs is told what a wait is waiting for. The engine asks so that it can wake the right thread: a wait that lists
// only transfers and messages may sleep until one of those has ended or come. A WaitObserver asks too.
// Whatever a wait leaves out can only hide a deadlock, except that one with Any must list everything that could end it.
type Needs struct {
	// Any is set by a wait for which one need is enough.
	Any bool
	// Visit is set by an observer, and gets each need.
	Visit func(Need)

	engine   *Engine
	sleeper  *sleeper // set instead of Visit: the needs become its events
	unlisted bool     // one of them is no event
}

// A Need is one thing that a wait is waiting for.
type Need struct {
	Kind NeedKind
	Address

	// Of a NeedReceiver:
	Size        int64
	Synchronous bool
	Bufferable  bool // the receiver may take the data before it has a receive

	Text string // as given to Needs.Progress or Needs.Hint
}

// A NeedKind says which fields of a Need are set.
type NeedKind uint8

// The kinds. The first two have no Address.
const (
	NeedUnknown  NeedKind = iota // something that may happen whatever the other ranks do
	NeedHint                     // no need, but a remark about the wait
	NeedMessage                  // a message that fits a receive or probe
	NeedReceiver                 // the receiver's answer to a send
	NeedTransfer                 // the end of a send or receive that is under way
	NeedProgress                 // a rank's progress
)

func (n *Needs) add(need Need) {
	if n.sleeper == nil {
		n.Visit(need)
	} else if need.Kind != NeedHint {
		n.unlisted = true
	}
}

// Unknown adds something that may happen whatever the other ranks do.
func (n *Needs) Unknown() { n.add(Need{Kind: NeedUnknown}) }

// Hint adds a line to any report about the wait.
func (n *Needs) Hint(format string, args ...any) {
	n.add(Need{Kind: NeedHint, Text: fmt.Sprintf(format, args...)})
}

// Progress adds something that needs the progress of a rank of a context, or of any one of them.
// In the text, %s stands for the rank and then for the context.
func (n *Needs) Progress(c *Context, rank int32, text string) {
	n.add(Need{Kind: NeedProgress, Address: Address{Context: c, Rank: rank}, Text: text})
}

// Message adds the arrival of a message.
func (n *Needs) Message(a Address) {
	if n.sleeper != nil {
		n.await(event{queues: a.Context.queuesOf(a.Channel), source: a.Rank, tag: a.Tag})
	} else {
		n.add(Need{Kind: NeedMessage, Address: a})
	}
}

// Transfer adds a send or receive, unless it is done.
func (n *Needs) Transfer(r *Request) {
	switch {
	case r.Done():
	case n.sleeper != nil:
		n.await(event{request: r})
	case r.Context == nil:
		n.Unknown()
	case r.state == posted:
		n.Message(r.Address)
	case r.state == awaiting:
		n.add(Need{Kind: NeedReceiver, Address: r.Address, Size: r.size, Synchronous: r.Synchronous, Bufferable: n.engine.bufferable(r)})
	default:
		n.add(Need{Kind: NeedTransfer, Address: r.Address})
	}
}

// Transfers adds the sends and receives whose watchers are wanted.
func (n *Needs) Transfers(wanted func(Watcher) bool) {
	if n.sleeper != nil {
		n.Unknown() // the wait may not need them all
		return
	}
	found := false
	for r := range n.engine.unfinished {
		if wanted(r.Watcher) {
			n.Transfer(r)
			found = true
		}
	}
	if !found {
		n.Unknown()
	}
}
