package p2p

// A Census is what the engine holds at one moment.
type Census struct {
	Unexpected, UnexpectedBytes int64 // messages that no receive has matched, and their cost
	Posted                      int64 // receives that no message has matched
	Awaiting                    int64 // sends that wait for their receivers
	Queued                      int64 // sends that wait for room
	Polls                       int64 // so far, by the program's threads
}

// Census takes time in proportion to the number of peers.
func (e *Engine) Census() Census {
	c := Census{UnexpectedBytes: e.heldCost, Posted: int64(e.posted), Awaiting: int64(e.awaiting.count()), Polls: int64(e.polls)}
	for _, p := range e.peers {
		if p != nil {
			c.Unexpected += int64(p.held)
			c.Queued += int64(p.backlog)
		}
	}
	return c
}
