package bind

import (
	"math/rand/v2"
	"runtime"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"dunlin/capi/frame"
	"dunlin/core"
	"dunlin/core/boot"
	"dunlin/core/connect"
	"dunlin/core/instance"
	"dunlin/core/request"
	"dunlin/core/std"
	"dunlin/fabric/sim"
	"dunlin/fabric/sys/mem"
)

// loneHost runs a job of one rank. What it leaves to the nil Host, no test may need.
type loneHost struct{ instance.Host }

func (loneHost) Get(string) string          { return "" }
func (loneHost) Started()                   {}
func (loneHost) Finished()                  {}
func (loneHost) Reached(instance.Milestone) {}
func (loneHost) OpensSessions() bool        { return false }
func (loneHost) Threads() int               { return 1 }
func (loneHost) Print(text string)          { panic(text) }
func (loneHost) Flush()                     {}

func (loneHost) Connect(callbacks connect.Callbacks) (*connect.Connection, error) {
	c := &connect.Connection{Job: boot.InProcess(1)[0], Fabric: sim.New(1, 0)[0], Crowded: true, Yield: runtime.Gosched}
	callbacks.Joined(c)
	return c, nil
}

func abiNamed(name string) *abi {
	return abis[slices.IndexFunc(abis, func(a *abi) bool { return a.name == name })]
}

func newBinding(t *testing.T, a *abi, objects []frame.Object) *Binding {
	name := append([]byte(a.name), 0)
	t.Cleanup(func() { runtime.KeepAlive([]any{name, objects}) })
	link := &frame.Link{ABI: mem.Addr(name), Objects: mem.Addr(objects), ObjectCount: uintptr(len(objects))}
	return New(link, core.New(loneHost{}), func(uintptr, [7]uintptr) int32 { return 0 })
}

// A program makes calls as a front end would, in one language.
type program struct {
	*Caller
	frame  frame.Call
	memory []int64
}

// inEachDialect runs test between MPI_Init and MPI_Finalize, with errors that return.
func inEachDialect(t *testing.T, test func(t *testing.T, p *program)) {
	for _, a := range abis {
		for binding, language := range map[uint16]string{frame.C: "C", frame.Fortran: "Fortran"} {
			t.Run(a.name+" "+language, func(t *testing.T) {
				p := &program{
					Caller: newBinding(t, a, objectsFor(a, rand.New(rand.NewPCG(1, 4)))).NewCaller(),
					frame:  frame.Call{Thread: 1, Binding: binding}, memory: mem.Static[[1024]int64]()[:],
				}
				require.Zero(t, p.run("MPI_Init", 0, 0))
				require.Zero(t, p.run("MPI_Comm_set_errhandler", p.inC(setComm, std.COMM_WORLD), p.inC(setErrhandler, std.ERRORS_RETURN)))
				test(t, p)
				require.Zero(t, p.run("MPI_Finalize"))
			})
		}
	}
}

// run returns the call's error class.
func (p *program) run(name string, args ...int64) int {
	p.frame.Function, p.frame.Result = 0, 0
	for functionRows[p.frame.Function].name.String() != name {
		p.frame.Function++
	}
	copy(p.frame.Args[:], args)
	p.Run(&p.frame)
	return p.constant(setError, int64(p.frame.Result))
}

func (p *program) inC(s set, value int64) int64 { return p.dialects[frame.C].fromCore(s, value) }

func (p *program) at(word int) int64 { return int64(mem.Addr(p.memory[word:])) }

func TestCommonCallsAllocateNothing(t *testing.T) {
	inEachDialect(t, func(t *testing.T, p *program) {
		world, integer, nobody := p.inC(setComm, std.COMM_WORLD), p.inC(setDatatype, std.INT), p.inC(setRank, std.PROC_NULL)
		requests, statuses, width := p.at(10), p.at(20), int64(p.language(&p.frame).handleSize)
		failures := 0
		calls := func() {
			failures += p.run("MPI_Comm_rank", world, p.at(0)) +
				p.run("MPI_Send", p.at(0), 1, integer, nobody, 0, world) +
				p.run("MPI_Isend", p.at(0), 1, integer, nobody, 0, world, requests) +
				p.run("MPI_Irecv", p.at(1), 1, integer, nobody, 0, world, requests+width) +
				p.run("MPI_Testany", 2, requests, p.at(2), p.at(3), statuses) +
				p.run("MPI_Waitall", 2, requests, statuses) +
				p.run("MPI_Get_count", statuses, integer, p.at(2))
		}
		for range 100 {
			calls()
		}
		require.Zero(t, testing.AllocsPerRun(100, calls))
		require.Zero(t, failures)
	})
}

func TestARefusedCallLeavesNothingBehind(t *testing.T) {
	inEachDialect(t, func(t *testing.T, p *program) {
		const garbage = 0x12345678
		world, integer, d := p.inC(setComm, std.COMM_WORLD), p.inC(setDatatype, std.INT), p.language(&p.frame)
		d.putNull(setRequest, p.at(10))
		p.memory[20] = garbage
		for range 40 { // both before and after the thread has the lock's bias
			for _, mistake := range []struct {
				class int
				name  string
				args  []int64
			}{
				{std.ERR_COMM, "MPI_Comm_rank", []int64{garbage, p.at(0)}},
				{std.ERR_COMM, "MPI_Comm_rank", []int64{integer, p.at(0)}},
				{std.ERR_ARG, "MPI_Comm_rank", []int64{garbage, 0}},
				{std.ERR_TYPE, "MPI_Type_size", []int64{world, p.at(0)}},
				{std.ERR_RANK, "MPI_Send", []int64{p.at(0), 1, integer, -7, 0, world}},
				{std.ERR_COUNT, "MPI_Waitall", []int64{-1, p.at(10), 0}},
				{std.ERR_ARG, "MPI_Waitall", []int64{1, 0, 0}},
				{std.ERR_REQUEST, "MPI_Waitall", []int64{1, p.at(20), 0}},
				{std.ERR_REQUEST, "MPI_Startall", []int64{1, p.at(10)}},
				{std.ERR_REQUEST, "MPI_Wait", []int64{p.at(20), 0}},
				{std.ERR_ARG, "MPI_Get_count", []int64{frame.NoStatus, garbage, p.at(0)}},
			} {
				require.Equal(t, mistake.class, p.run(mistake.name, mistake.args...), mistake)
				require.Zero(t, p.run("MPI_Waitall", 1, p.at(10), 0), mistake)
			}
		}
	})
}

func TestOnlyAReceiveThatHasBegunEndsItsMessage(t *testing.T) {
	inEachDialect(t, func(t *testing.T, p *program) {
		world, integer, d := p.inC(setComm, std.COMM_WORLD), p.inC(setDatatype, std.INT), p.language(&p.frame)
		message, request := p.at(10), p.at(11)
		for count, class := range map[int64]int{2: std.SUCCESS, 1: std.ERR_TRUNCATE} {
			require.Zero(t, p.run("MPI_Isend", p.at(0), 2, integer, 0, 0, world, request))
			require.Zero(t, p.run("MPI_Mprobe", 0, 0, world, message, frame.NoStatus))
			require.Equal(t, std.ERR_COUNT, p.run("MPI_Mrecv", p.at(1), -1, integer, message, frame.NoStatus))
			require.Equal(t, class, p.run("MPI_Mrecv", p.at(1), count, integer, message, frame.NoStatus))
			require.Equal(t, d.nulls[setMessage], d.valueAt(message))
			require.Zero(t, p.run("MPI_Wait", request, frame.NoStatus))
		}
	})
}

func TestStatusesInAnArray(t *testing.T) {
	inEachDialect(t, func(t *testing.T, p *program) {
		const untouched = 0x55555555_55555555
		statuses := []request.Status{
			{Source: 3, Tag: 4, Bytes: 5<<32 | 1<<31},
			{Source: std.PROC_NULL, Tag: std.ANY_TAG, StatusNotes: request.StatusNotes{HasError: true, Cancelled: true}},
			{Source: -1, Tag: -2, StatusNotes: request.StatusNotes{Verbatim: true, HasError: true, Error: std.ERR_TRUNCATE}},
		}
		want := []request.Status{
			{Source: 3, Tag: 4, Bytes: 5<<32 | 1<<31, StatusNotes: request.StatusNotes{Error: untouched >> 32}},
			{Source: int32(p.inC(setRank, std.PROC_NULL)), Tag: int32(p.inC(setTag, std.ANY_TAG)), StatusNotes: request.StatusNotes{Cancelled: true}},
			{Source: -1, Tag: -2, StatusNotes: request.StatusNotes{Error: int(p.inC(setError, std.ERR_TRUNCATE))}},
		}
		for n := range len(statuses) + 1 {
			for i := range p.memory {
				p.memory[i] = untouched
			}
			p.putStatuses(p.at(0), statuses[:n])
			for i := range n {
				require.Equal(t, want[i], p.status.load(uintptr(p.at(0))+uintptr(i)*p.status.size))
			}
			require.EqualValues(t, untouched, mem.Integer(uintptr(p.at(0))+uintptr(n)*p.status.size, 8))
		}
	})
}
