// Package frame defines what passes between a front end and the core. tools/gen derives the C
// declarations from these types. Everything is an integer: MPI's sentinels are not valid pointers.
package frame

// MaxArgs is the most parameters that an MPI function has.
const MaxArgs = 13

// The language bindings that a function can be called through.
const (
	C = iota
	LargeC
	Fortran
	LargeFortran
	Bindings
)

// Extension is the Function of a call to a vendor's extension that Dunlin does not offer.
// The arguments are its name, as a C string, and its communicator or the null one.
const Extension = 0xffff

// Exit is the Function of the call that a front end makes at exit, after the milestone instance.Unused.
const Exit = 0xfffe

// Fork is the Function of the calls that a front end makes around a fork. The argument is a stage.
const Fork = 0xfffd

// The stages of a fork. Unless BeforeFork fails, one of the others must follow on the same thread.
const (
	BeforeFork = iota
	InParent
	InChild
)

// The milestones that the core reports, which instance.Milestone explains.
const (
	Initialized = iota
	Finalized
	Idle
)

// NoStatus is what a front end passes for MPI_STATUS_IGNORE. For the sentinels among weights, it
// passes the std constants.
const NoStatus = 0

// SectionTag is added to the address of a Section, to pass it as a buffer.
const SectionTag = -1 << 62

// A Section is a Fortran array with gaps.
type Section struct {
	Addr            uintptr // of the first element
	Element, Rank   int64
	Counts, Strides [15]int64 // Element and Strides are in bytes
}

// NoConversion is the error code with which Fortran's MPI_CONVERSION_FN_NULL makes itself known.
// Its address would not do: a program may hold a stub's.
const NoConversion = -0x4e554c4c

// A Call is one MPI call. It is a diag.Slot too, and stays the same during the call.
type Call struct {
	Turn     uint64
	Caller   uintptr // the return address
	Function uint16
	Binding  uint16
	Holder   int32
	// Args are in the order of the function's row, as the program passed them, except that
	// Fortran's scalar inputs are values here, and the handles among them are C's.
	Args       [MaxArgs]int64
	Superseded uint32

	// Result and Handler are 0 unless the call fails.
	Result int32
	// When Handler is set, the front end calls it with Object and Code after the core has
	// returned, since it may throw or longjmp.
	Handler uintptr
	Object  int64
	Code    int32

	Thread  uintptr  // the kernel's number for it
	Lengths [2]int64 // of Fortran's strings
	Padding [9]int64
}

// A Core is what the core offers the front end that loads it.
type Core struct {
	Entry       uintptr // for crossing_amd64.S, which needs it first
	Run, Manage uintptr // the Go functions for the program's calls, and for the front end's requests
	First       uintptr // a resident
	OutliveMain uintptr // void (*)(void): end the process with the program's last thread
	StartThread uintptr // void (*)(pthread_t *, void *(*)(void *), void *)
}

// The Functions of the requests to Core.Manage.
const (
	// Attach comes first. Its argument is a Link.
	Attach = 0xff00 + iota
	// Adopt readies a resident for a thread. If the first argument is not 0, a new resident replaces it.
	// The second is the room that the thread's signal handlers may expect.
	Adopt
	// Borrow is like Adopt, for the one Interruption that must follow.
	Borrow
	// Interruption runs the Call in its argument for a signal handler that has interrupted another.
	Interruption
	// ThreadEnd says that the calling thread is ending.
	ThreadEnd
)

// A Link is what a front end offers the core that it loads.
type Link struct {
	ABI      uintptr // its name, as a C string
	Leave    uintptr // the way from a resident to a function of the program's
	Started  uintptr // void (*)(void): MPI can be used
	Finished uintptr // void (*)(void): it no longer can
	Reached  uintptr // void (*)(int): a milestone
	Sessions uintptr // int (*)(void): whether the executable calls MPI_Session_init
	Flush    uintptr // void (*)(void): write out the program's buffered output
	Inspect  uintptr // void (*)(void): end the process if another MPI library in it explains an error
	Profile  uintptr // void (*)(struct profile_table *): time the calls
	Page     uintptr // the diag.Page, or null
	Wide     uintptr // WideInteger and WideReal

	// In an ABI whose predefined handles are addresses, Objects is the address of that many Objects.
	Objects, ObjectCount uintptr
}

// An Object is a predefined handle that is an address. The first of several for one ID is its name.
type Object struct {
	Address uintptr
	ID      int64
}
