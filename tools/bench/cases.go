package main

import (
	"fmt"
	"slices"
)

// A table is one part of the report, with its own contenders.
type table int

const (
	onOneHost   table = iota // Dunlin and its peers
	throughABIs              // Dunlin's front ends
	acrossHosts              // Dunlin and its peers, over TCP
)

// A scene is a way of placing ranks.
type scene struct {
	name  string
	ranks int
	cores int // the job is confined to this many; zero leaves it free
	table table
}

var (
	pair     = scene{name: "2 ranks", ranks: 2}
	crowded  = scene{name: "8 ranks, 2 cores", ranks: 8, cores: 2}
	abis     = scene{name: "ABIs", ranks: 2, table: throughABIs}
	twoHosts = scene{name: "2 hosts", ranks: 2, table: acrossHosts}
)

// A benchCase is one row of the report.
type benchCase struct {
	scene  scene
	name   string
	kernel string // in kernels/kernels.c, or emptyJob
	bytes  int
}

// emptyJob stands for the whole run, launcher included, of a program that does nothing.
const emptyJob = ""

const (
	kiB = 1 << 10
	miB = 1 << 20
)

// A ping-pong's time is one way, and a stream's is for one message.
var allCases = []benchCase{
	{pair, "ping-pong 8 B", "pingpong", 8},
	{pair, "ping-pong 1 KiB", "pingpong", kiB},
	{pair, "ping-pong 64 KiB", "pingpong", 64 * kiB},
	{pair, "ping-pong 4 MiB", "pingpong", 4 * miB},
	{pair, "Isend stream 8 B, windows of 64", "stream", 8},
	{pair, "exchange 4 KiB", "exchange", 4 * kiB},
	{pair, "ping-pong 8,192 doubles, stride 2", "strided", 8192 * 8},
	{pair, "barrier", "barrier", 0},
	{pair, "allreduce 8 B", "allreduce", 8},
	{pair, "allreduce 1 MiB", "allreduce", miB},
	{pair, "bcast 1 MiB", "bcast", miB},
	{pair, "alltoall 64 KiB", "alltoall", 64 * kiB},
	{pair, "lock-get-unlock 8 B", "lockget", 8},
	{pair, "fetch_and_op and flush", "fetchop", 8},
	{pair, "collective file write 4 MiB, runs of 64 B", "writeshort", 4 * miB},
	{pair, "collective file write 4 MiB, runs of 4 KiB", "writelong", 4 * miB},
	{pair, "empty job", emptyJob, 0},
	{crowded, "allreduce 8 B", "allreduce", 8},
	{crowded, "empty job", emptyJob, 0},
	{abis, "ping-pong 8 B", "pingpong", 8},
	{abis, "Isend stream 8 B, windows of 64", "stream", 8},
	{abis, "allreduce 8 B", "allreduce", 8},
	{twoHosts, "ping-pong 8 B", "pingpong", 8},
	{twoHosts, "ping-pong 64 KiB", "pingpong", 64 * kiB},
	{twoHosts, "ping-pong 4 MiB", "pingpong", 4 * miB},
	{twoHosts, "Isend stream 8 B, windows of 64", "stream", 8},
	{twoHosts, "allreduce 8 B", "allreduce", 8},
	{twoHosts, "lock-get-unlock 8 B", "lockget", 8},
	{twoHosts, "empty job", emptyJob, 0},
}

func (c benchCase) String() string { return c.scene.name + ": " + c.name }

// word names the case to the kernels program.
func (c benchCase) word() string { return fmt.Sprintf("%s:%d", c.kernel, c.bytes) }

func (t table) casesAmong(cases []benchCase) []benchCase {
	return slices.DeleteFunc(slices.Clone(cases), func(c benchCase) bool { return c.scene.table != t })
}

// intoJobs groups neighbouring cases that can share one launch. Across hosts none can, because
// each must account for its own traffic.
func intoJobs(cases []benchCase) [][]benchCase {
	var jobs [][]benchCase
	for i, c := range cases {
		if i == 0 || c.scene != cases[i-1].scene || c.scene == twoHosts || c.kernel == emptyJob || cases[i-1].kernel == emptyJob {
			jobs = append(jobs, nil)
		}
		jobs[len(jobs)-1] = append(jobs[len(jobs)-1], c)
	}
	return jobs
}
