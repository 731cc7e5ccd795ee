package futex

// CurrentThread returns a number that changes if the caller moves to another of the C library's threads.
func CurrentThread() uintptr
