package fabric

// A Remote network reads and writes the memory of other processes, which take no part.
// Its accesses are in no order with each other or with frames, and Poll counts each that ends as a frame.
type Remote interface {
	// Expose opens memory, which is not empty, to peers that have the key, until hide returns.
	// hide is nil if that cannot be done.
	Expose(memory []byte) (key uint32, hide func())

	// Put and Get move data, which is not empty, to or from an address in what p has exposed.
	// They need no Connect. done follows once the data has arrived.
	Put(p Peer, data []byte, address uintptr, key uint32, done Completion)
	Get(p Peer, room []byte, address uintptr, key uint32, done Completion)
}
