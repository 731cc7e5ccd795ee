package futex

// CurrentThread returns a number that changes if the caller moves to another of the C library's threads.
func CurrentThread() uintptr

// Relax tells the processor that the caller is spinning.
func Relax()
