package fabric

// A Copier has the kernel copy data from a peer's buffer on the same host. A Handler may call it.
type Copier interface {
	// Copies reports whether that is worth trying with a connected peer, in either direction.
	Copies(p Peer) bool

	// Pull fills room, which is not empty, from an address of p's. After false, room holds anything.
	// If helper is not nil, half of the work is on offer to p from when Pull calls it.
	Pull(p Peer, room []byte, address uintptr, helper Helper) bool

	// Help does the half that p has on offer to this process, if that is still so.
	Help(p Peer)
}

// A Helper tells a peer to call Help.
type Helper interface{ AskForHelp(p Peer) }
