package main

import "fmt"

// A scene is a way of placing and starting ranks.
type scene struct {
	name    string
	ranks   int
	cores   int    // the job is confined to this many; zero leaves it free
	threads bool   // under MPI_THREAD_MULTIPLE
	alone   bool   // each case is a launch
	shares  string // neighbouring scenes with the same word here share a launch
}

var (
	pair     = scene{name: "2 ranks", ranks: 2}
	fresh    = scene{name: "2 ranks", ranks: 2, alone: true}
	crowded  = scene{name: "8 ranks, 2 cores", ranks: 8, cores: 2}
	abis     = scene{name: "ABIs", ranks: 2}
	twoHosts = scene{name: "2 hosts", ranks: 2}
)

// A benchCase is one thing to time.
type benchCase struct {
	scene  scene
	name   string
	kernel string // its name to the program that runs it, or emptyJob
	bytes  int
	target float64 // the most that Dunlin's time may be, over the fastest peer's
}

// emptyJob stands for the whole run, launcher included, of a program that does nothing.
const emptyJob = ""

// memory stands for the largest resident set among the ranks. Its figures are bytes, not seconds.
const memory = "memory"

const (
	kiB = 1 << 10
	miB = 1 << 20
)

// A ping-pong's time is one way, and a stream's is for one message.
var oneHostCases = []benchCase{
	{pair, "ping-pong 8 B", "pingpong", 8, 0.6},
	{pair, "ping-pong 1 KiB", "pingpong", kiB, 0.8},
	{pair, "ping-pong 64 KiB", "pingpong", 64 * kiB, 0.95},
	{pair, "ping-pong 4 MiB", "pingpong", 4 * miB, 0.75},
	{pair, "Isend stream 8 B, windows of 64", "stream", 8, 0.5},
	{pair, "exchange 4 KiB", "exchange", 4 * kiB, 0.9},
	{pair, "ping-pong 8,192 doubles, stride 2", "strided", 8192 * 8, 0.9},
	{pair, "barrier", "barrier", 0, 0.55},
	{pair, "allreduce 8 B", "allreduce", 8, 0.55},
	{pair, "allreduce 1 MiB", "allreduce", miB, 0.9},
	{pair, "bcast 1 MiB", "bcast", miB, 0.9},
	{pair, "alltoall 64 KiB", "alltoall", 64 * kiB, 0.9},
	{pair, "lock-get-unlock 8 B", "lockget", 8, 0.9},
	{pair, "fetch_and_op and flush", "fetchop", 8, 0.9},
	{pair, "noise: compute, then allreduce 8 B", "noise", 8, 1.01},
	{pair, "collective file write 4 MiB, runs of 64 B", "writeshort", 4 * miB, 1},
	{pair, "collective file write 4 MiB, runs of 4 KiB", "writelong", 4 * miB, 1},
	{pair, "empty job", emptyJob, 0, 0.25},
	{fresh, "memory after MPI_Init", memory, 0, 1},
	{crowded, "allreduce 8 B", "allreduce", 8, 0.8},
	{crowded, "exchange 4 KiB", "exchange", 4 * kiB, 1},
	{crowded, "empty job", emptyJob, 0, 0.25},
}

var twoHostCases = []benchCase{
	{twoHosts, "ping-pong 8 B", "pingpong", 8, 0.95},
	{twoHosts, "ping-pong 64 KiB", "pingpong", 64 * kiB, 0.95},
	{twoHosts, "ping-pong 4 MiB", "pingpong", 4 * miB, 1},
	{twoHosts, "Isend stream 8 B, windows of 64", "stream", 8, 0.5},
	{twoHosts, "allreduce 8 B", "allreduce", 8, 0.95},
	{twoHosts, "lock-get-unlock 8 B", "lockget", 8, 0.5},
	{twoHosts, "empty job", emptyJob, 0, 0.8},
}

var abiCases = []benchCase{
	{scene: abis, name: "ping-pong 8 B", kernel: "pingpong", bytes: 8},
	{scene: abis, name: "Isend stream 8 B, windows of 64", kernel: "stream", bytes: 8},
	{scene: abis, name: "allreduce 8 B", kernel: "allreduce", bytes: 8},
}

func (c benchCase) String() string { return c.scene.name + ": " + c.name }

// word names the case to the kernels program.
func (c benchCase) word() string { return fmt.Sprintf("%s:%d", c.kernel, c.bytes) }

// intoJobs groups neighbouring cases that can share one launch.
func intoJobs(cases []benchCase) [][]benchCase {
	return groupNeighbours(cases, func(a, b benchCase) bool {
		together := a.scene == b.scene || a.scene.shares != "" && a.scene.shares == b.scene.shares
		return together && !a.scene.alone && a.kernel != emptyJob && b.kernel != emptyJob
	})
}

func byScene(cases []benchCase) [][]benchCase {
	return groupNeighbours(cases, func(a, b benchCase) bool { return a.scene == b.scene })
}

func groupNeighbours(cases []benchCase, together func(a, b benchCase) bool) (groups [][]benchCase) {
	for i, c := range cases {
		if i == 0 || !together(cases[i-1], c) {
			groups = append(groups, nil)
		}
		groups[len(groups)-1] = append(groups[len(groups)-1], c)
	}
	return groups
}
