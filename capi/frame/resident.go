package frame

// This file is also compiled into the Go runtime, by tools/overlay.

// A resident's memory starts with its state, which the front end writes with plain stores. The front end
// has the rest of the first ResidentFrontBytes to itself.
const ResidentFrontBytes = 320

// The states of a resident. The runtime may evict one that is not inside.
const (
	ResidentIdle    = 0
	ResidentInside  = 1 // this bit is set for the whole of a call
	ResidentOutside = 2 // with ResidentInside: the call is in a callback, or asleep
	ResidentSeen    = 4 // the runtime's monitor adds this to a state that is not inside, to see whether it lasts
)
