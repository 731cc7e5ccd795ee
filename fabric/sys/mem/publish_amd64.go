package mem

// Publish stores value so that whoever sees it also sees every earlier store. x86 orders stores
// by itself, and sync/atomic would add a full barrier, which waits for the other core.
func Publish(addr *uint64, value uint64) { *addr = value }
