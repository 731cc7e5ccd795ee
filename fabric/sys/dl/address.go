package dl

// Entry returns the function's address, for a caller that needs a wider result than Call's, or errno.
func (f Function) Entry() uintptr { return uintptr(f.address) }
