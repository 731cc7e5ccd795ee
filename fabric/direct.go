package fabric

// A Direct fabric also moves large data from one program's buffer to another's, with no frames.
// The receiver calls Expect, the core carries the ticket to the sender in a frame, and the sender
// calls Deliver. For one peer, the two are called in the same order. A Handler may call them, and Poll
// counts each step that it makes with such data as a frame.
type Direct interface {
	// DirectFrame returns 0 if data for p cannot go directly. Otherwise it returns the largest frame
	// for p, which may exceed MaxFrame. Such a frame costs a system call or the like, so the core
	// does not split a message that fits one.
	DirectFrame(p Peer) int

	// Expect lends room, which is not empty, for data from a connected peer. The ticket is not 0.
	Expect(p Peer, room []byte, done Completion) (ticket uint64)

	// Deliver lends data to fill all of the room that a ticket from p stands for.
	Deliver(p Peer, data []byte, ticket uint64, done Completion)
}

// A Completion learns that the fabric has finished with a buffer. Poll calls it, as it does a Handler.
type Completion interface{ Complete() }
