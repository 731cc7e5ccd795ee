package p2p

import "dunlin/fabric"

// Sample looks at what has come, for a rank whose collective calls never wait. Such a rank may be far behind
// a peer, whose messages are better left in their ring.
func (e *Engine) Sample() {
	held := e.heldCollective
	if e.fabric.Poll(sampler{handler{e}}); e.heldCollective != held {
		e.fabric.Poll(sampler{handler{e}}) // for the peers after that one
	}
}

// A sampler stops at the first collective message that has no receive.
type sampler struct{ handler }

func (s sampler) Frame(from fabric.Peer, frame []byte) bool {
	held := s.heldCollective
	s.handler.Frame(from, frame)
	return s.heldCollective == held
}
