// Package core is MPI's semantics for one process. Each function in tools/api/functions.txt is a
// method of Process, which checks the arguments and hands the work to the packages below.
// Nothing here knows the program's ABI or language, and there is no global state.
package core

import (
	"time"

	"dunlin/core/attr"
	"dunlin/core/boot"
	"dunlin/core/check"
	"dunlin/core/connect"
	"dunlin/core/datatype"
	"dunlin/core/diag"
	"dunlin/core/group"
	"dunlin/core/handle"
	"dunlin/core/p2p"
	"dunlin/core/profile"
	"dunlin/core/rma"
	"dunlin/core/std"
	"dunlin/fabric/sys/freelist"
	"dunlin/fabric/sys/futex"
)

// A Host is the program that a Process runs in.
type Host interface {
	boot.Env
	Set(name, value string)
	// Connect joins the job and opens the fabric.
	Connect(connect.Alarms) (*connect.Connection, error)
	// Library names the file and the ABI that the program calls.
	Library() string
	// Launcher returns the path of Dunlin's mpiexec, and the program's environment.
	Launcher() (path string, env []string)
	// Started and Finished report that MPI can be used, and that it no longer can. Sessions may repeat
	// them.
	Started()
	Finished()
	Reached(Milestone)
	// OpensSessions reports whether the executable itself calls MPI_Session_init.
	OpensSessions() bool
	// Sleep is Bell.Sleep, in such a way that a backtrace shows the program's own frames.
	Sleep(wakeup *futex.Event, ticket uint32, timeout time.Duration)
	// Threads returns how many the program has, or more.
	Threads() int
	// Print writes a line to stderr.
	Print(text string)
	// Flush writes out the program's buffered output.
	Flush()
	// Exit ends the process.
	Exit(status int)
	Allocate(size int64) uintptr
	Release(address uintptr)
}

// A Milestone is what a Host must know of a process's life.
type Milestone uint8

// The milestones.
const (
	Initialized Milestone = iota // MPI_Init is done
	Finalized                    // MPI_Finalize is
	Idle                         // MPI has no user, and the process stays in its job: it must call Exit
)

type phase uint8

const (
	unstarted  phase = iota
	idle             // in the job, with no user
	connecting       // a session is open, and no call has needed the fabrics yet
	running
	finished
)

// A Process is one rank. Its methods need the lock.
type Process struct {
	Comms       handle.Table[Comm]
	Groups      handle.Table[Group]
	Datatypes   handle.Table[Datatype]
	Ops         handle.Table[Op]
	Requests    handle.Table[Request]
	Messages    handle.Table[Message]
	Infos       handle.Table[Info]
	Errhandlers handle.Table[Errhandler]
	Wins        handle.Table[Win]
	Files       handle.Table[File]
	Keys        handle.Table[attr.Key]
	Sessions    handle.Table[Session]

	// ABI is "mpich", "openmpi" or "standard". It decides which mistakes are harmless (lenience.go).
	ABI string

	// Profiler may be nil.
	Profiler Profiler
	profile  *profile.Recorder // nil unless mpiexec has asked for one

	// Calling is the call of the thread that has the lock. It is nil after Lock.
	Calling p2p.Call
	// Page tells other processes about this one. It may be nil.
	Page *diag.Page

	host        Host
	shared      p2p.Shared
	phase       phase
	connection  *connect.Connection
	engine      *p2p.Engine
	checks      *check.Monitor
	thorough    bool // DUNLIN_CHECK
	tolerant    bool // DUNLIN_TOLERATE
	overlap     overlap
	threadLevel int
	mainThread  uintptr
	debugLevel  int64

	users   int  // MPI_Init and the open sessions
	staying bool // in the job after MPI_Finalize
	budget  int64
	spin    time.Duration

	worldPhase  phase // of MPI_Init's use alone
	worldLevel  int
	worldThread uintptr

	meeting      bool // in the barrier of MPI_Finalize
	meetings     int  // of those, before
	deadlockPace time.Duration

	world, self   *Comm
	processorName *string
	spareHandlers recycler[Errhandler]
	groupMaker    group.Maker
	spareGroups   recycler[Group]
	spareInfos    recycler[Info]
	spareKeys     recycler[attr.Key]
	unnamed       map[*datatype.Type]*Datatype
	typePool      typePool
	errorCodes    errorCodes
	allocations   allocations
	attached      *attachedBuffer
	oneSided      rma.Process
	files         files
	serviced      bool // the service thread has been started

	tool toolState
	dynamic

	spareMessages  freelist.List[Message]
	spareSends     freelist.List[p2p.Request]
	spareOps       freelist.List[Op]
	plans          plans
	awaitedEnds    uint64   // of requests that were awaited
	looks          int      // at requests in arrays, for tests
	sent, empty    *Request // see sentRequest
	commonRequests int
	spareRequests  freelist.List[Request]
	// Space for one call's arrays, valid until the lock is released.
	statuses     []Status
	indices      []int
	sends, recvs []datatype.Buffer
	counts       []int64
	copies       []*SectionCopy // that no call has finished checking
}

// New returns a process that has not called MPI_Init.
func New(host Host) *Process {
	p := &Process{host: host, deadlockPace: deadlockPace}
	p.Comms.Kind = handle.Kind{Number: handle.Comm, Noun: "communicator", Null: std.COMM_NULL, Class: std.ERR_COMM}
	p.Groups.Kind = handle.Kind{Number: handle.Group, Noun: "group", Null: std.GROUP_NULL, Class: std.ERR_GROUP}
	p.Datatypes.Kind = handle.Kind{Number: handle.Datatype, Noun: "datatype", Null: std.DATATYPE_NULL, Class: std.ERR_TYPE}
	p.Ops.Kind = handle.Kind{Number: handle.Op, Noun: "operation", Null: std.OP_NULL, Class: std.ERR_OP}
	p.Requests.Kind = handle.Kind{Number: handle.Request, Noun: "request", Null: std.REQUEST_NULL, Class: std.ERR_REQUEST}
	p.Messages.Kind = handle.Kind{Number: handle.Message, Noun: "message", Null: std.MESSAGE_NULL, Class: std.ERR_REQUEST}
	p.Infos.Kind = handle.Kind{Number: handle.Info, Noun: "info object", Null: std.INFO_NULL, Class: std.ERR_INFO}
	p.Errhandlers.Kind = handle.Kind{Number: handle.Errhandler, Noun: "error handler", Null: std.ERRHANDLER_NULL, Class: std.ERR_ARG}
	p.Keys.Kind = handle.Kind{Number: handle.Keyval, Noun: "keyval", Null: std.KEYVAL_INVALID, Class: std.ERR_KEYVAL}
	p.Wins.Kind = handle.Kind{Number: handle.Win, Noun: "window", Null: std.WIN_NULL, Class: std.ERR_WIN}
	p.Sessions.Kind = handle.Kind{Number: handle.Session, Noun: "session", Null: std.SESSION_NULL, Class: std.ERR_SESSION}
	p.shared.Lock.MayBias = p.mayBias
	p.defineErrhandlers()
	p.defineFiles()
	p.Infos.Define(std.INFO_ENV, &Info{id: std.INFO_ENV})
	return p
}
