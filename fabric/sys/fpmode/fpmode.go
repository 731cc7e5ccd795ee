// Package fpmode keeps the program's floating-point mode from Go's arithmetic. A program may trap on
// an overflow or flush denormals to zero, and reading the mode costs as much as a whole short call. So
// calls leave it alone, and code that computes with floats says so first.
package fpmode

// Switch is set by the library. Elsewhere every thread is in the default mode already.
var Switch = func() {}

// Default puts the thread in the default mode until it next runs the program's code, which then
// finds its own mode and flags again.
func Default() { Switch() }
