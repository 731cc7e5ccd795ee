// Package job runs one MPI job from start to exit status. docs/internals/launcher.md has the design.
//
// mpiexec and its agents form a tree. Each of these processes has a supervisor, an event loop that joins the
// ranks of its own host (package local) to the agents below it (package tree) and to its parent. mpiexec's also
// has the head, which gets every event and sends every command (package message).
package job

import (
	"golang.org/x/sys/unix"

	"dunlin/core/boot/pmi"
	"dunlin/tools/mpiexec/link"
	"dunlin/tools/mpiexec/message"
	"dunlin/tools/mpiexec/plan"
	"dunlin/tools/mpiexec/proc"
)

// Run runs a job. It takes over the process's signals and children, so a process can run only one.
func Run(p *plan.Plan) pmi.Outcome {
	s := newSupervisor()
	s.head = newHead(s, p)
	return s.head.run()
}

// RunSpawned runs a spawned job, and returns the exit status. Its stdin is a socket, which brings what plan.Read
// expects after the flag, and takes the outcome.
func RunSpawned(flag string) int {
	p, err := plan.Read(flag)
	var outcome pmi.Outcome
	if err != nil {
		outcome.Cause = err.Error()
	} else {
		proc.Ignore(p.Ignored)
		outcome = Run(p)
	}
	_ = unix.Send(unix.Stdin, outcome.Line(), unix.MSG_NOSIGNAL) // nobody listens once the job has met its parents
	return outcome.Status
}

// RunAgent runs this host's part of a job, for the mpiexec at the other end of a stream.
func RunAgent(stream link.Stream) int {
	s := newSupervisor()
	s.parent = message.NewLink(stream,
		func(command any) { s.Post(func() { s.execute(command) }) },
		func(error) { s.Post(s.loseParent) })
	for s.job == nil && s.exit == nil { // until message.Setup
		(<-s.calls)()
	}
	return s.loop()
}
