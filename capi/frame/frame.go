// Package frame defines what passes between a front end and the core. tools/gen derives the C
// declarations from these types. Everything is an integer: MPI's sentinels are not valid pointers.
package frame

// MaxArgs is the most parameters that an MPI function has.
const MaxArgs = 13

// The bindings that a function can be called through.
const (
	C = iota
	LargeC
	Fortran
	Bindings
)

// NoStatus is what a front end passes for MPI_STATUS_IGNORE. For the sentinels among weights, it
// passes the std constants.
const NoStatus = 0

// A Call is one MPI call.
type Call struct {
	// Args are in the order of the function's row, as the program passed them, except that
	// Fortran's scalar inputs are values here.
	Args     [MaxArgs]int64
	Lengths  [2]int64 // of Fortran's strings
	Function uint16
	Binding  uint16
	Result   int32
	// Skipped counts the requests that the lane has taken off the front of an array.
	// It is set only for a function that has a lane.
	Skipped int32

	// When Handler is set, the front end calls it with Object and Code after the core has
	// returned, since it may throw or longjmp.
	Handler uintptr
	Object  int64
	Code    int32
}

// A Link is what a front end offers the core that it loads.
type Link struct {
	ABI      uintptr // its name, as a C string
	Started  uintptr // void (*)(struct lane_state *): MPI_Init is done; the state may be null
	Finished uintptr // void (*)(void): MPI_Finalize is done
	Flush    uintptr // void (*)(void): write out the program's buffered output
}
