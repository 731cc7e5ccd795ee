// Package message defines what mpiexec and its agents send each other. Commands travel down the tree, from the head
// (the part of mpiexec that decides for the job), and events travel up to it. On one host they are plain calls.
//
// A change to these types needs a new release number in package remote.
package message

import (
	"encoding/gob"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"dunlin/core/boot/pmi"
	"dunlin/core/diag"
	"dunlin/tools/mpiexec/cmdline"
	"dunlin/tools/mpiexec/failure"
	"dunlin/tools/mpiexec/foreign"
	"dunlin/tools/mpiexec/link"
	"dunlin/tools/mpiexec/place"
	"dunlin/tools/mpiexec/pmiserver"
	"dunlin/tools/mpiexec/proc"
	"dunlin/tools/mpiexec/relay"
)

// A Job is what every host is told about the job.
type Job struct {
	Command     cmdline.Command // without its lists of hosts
	ID          string
	Size        int
	AppSizes    []int // by program
	AppNums     []int // likewise
	Mapping     string
	Env         []string
	Dir         string
	Terminal    relay.Terminal
	Inheritance proc.Inheritance
	Origin      pmiserver.Origin // of a spawned job
}

// A Host is one of the layout's.
type Host struct {
	place.Host
	Index int // in the layout, or NoHost
}

// NoHost is the Index of an mpiexec that runs no rank itself.
const NoHost = -1

// A Stage is how far a host has got. When all have reached one, the head sends the next command.
type Stage int

// The stages.
const (
	Preparing Stage = iota
	Ready           // its programs have been found; Start follows
	Idle            // its ranks have ended; Finish follows
	Done            // their output has been delivered, or the host is lost
)

// Setup is the first command that an agent gets.
type Setup struct {
	Job   *Job
	Host  Host
	Below []Host // the rest of its subtree, in the order of their indexes
}

// Commands for every host.
type (
	Start         struct{}
	Signal        struct{ Signal unix.Signal } // passes on one that does not end the job
	Interrupt     struct{ Signal unix.Signal } // passes on one that does, and starts the grace period
	EndGrace      struct{}
	Finish        struct{ CutShort bool } // with CutShort, the ranks' children are killed too
	StatusRequest struct{ ID int }
)

// Events that the head repeats to every host as commands.
type (
	Shutdown struct{ Delay time.Duration } // the job has failed, and ranks have this long to end by themselves
	Joined   struct{ Worlds int }          // some rank has joined this many times: see pmiserver.Key
)

// Events. failure.Report and failure.PostMortem are events too.
type (
	Reached      struct{ Stage Stage }  // by the whole subtree
	Failed       struct{ Host int }     // a failure.Report will follow
	Unresponsive struct{ Hosts string } // they have not answered a Ping
	Notice       struct{ Text string }  // for the user

	// Signalled is a signal that an agent has got.
	Signalled struct {
		Host   string
		Signal unix.Signal
	}
	// StatusReply says what a host's ranks are doing.
	StatusReply struct {
		ID, Host int
		Ranks    []diag.Rank
	}
	// Unjoined is a rank whose MPI has not joined the job. It comes while that runs, or at the end, or both.
	Unjoined struct {
		Text string
		foreign.Finding
		Final bool
	}
	// Library says which MPI a host's first rank of that kind runs on.
	Library struct {
		World, Rank int
		Foreign     bool
	}
)

// Input and output. Each piece is acknowledged before the next is sent, which bounds the links' queues.
type (
	Input struct {
		Host int
		Data []byte // none at the end
	}
	InputAck struct {
		Host int
		Open bool // some rank still reads
	}
	Output struct {
		Source relay.Source
		Text   []byte // none at the end, and then there is no OutputAck
	}
	OutputAck struct {
		Source relay.Source
		Open   bool // the reader has not closed its pipe
	}
)

// A rank's requests to the head, and their replies. Host and Ticket lead a reply back.
type (
	SpawnRequest struct {
		Host, Ticket int
		Request      pmi.Spawn
	}
	SpawnReply struct {
		Host, Ticket int
		Outcome      pmi.Outcome
	}
	NameRequest struct {
		Host, Ticket int
		Request      pmiserver.NameRequest
	}
	NameReply struct {
		Host, Ticket int
		Answer       pmiserver.NameAnswer
	}
)

// These cross only one link. All but the first two are between a pmiserver.Store and its parent.
type (
	Ping struct{}
	Pong struct{}
	Put  struct {
		Key   pmiserver.Key
		Value string
	}
	Get      struct{ Key pmiserver.Key }
	GetReply struct {
		Key   pmiserver.Key
		Value string
		Found bool
	}
	BarrierIn  struct{ World int }
	BarrierOut struct{ World int }
)

// An Envelope holds one message, so that gob sends its type too.
type Envelope struct{ Body any }

// A Link carries messages.
type Link = link.Link[Envelope]

// NewLink is link.New for messages.
func NewLink(stream link.Stream, onMessage func(body any), onLoss func(error)) *Link {
	register()
	return link.New(stream, func(e Envelope) { onMessage(e.Body) }, onLoss)
}

// register is not an init function, so that a job on one host starts sooner.
var register = sync.OnceFunc(func() {
	for _, body := range []any{
		Setup{}, Start{}, Signal{}, Interrupt{}, EndGrace{}, Finish{}, StatusRequest{}, Shutdown{}, Joined{},
		Reached{}, Failed{}, Unresponsive{}, Notice{}, Signalled{}, StatusReply{}, Unjoined{}, Library{},
		failure.Report{}, failure.PostMortem{},
		Input{}, InputAck{}, Output{}, OutputAck{}, SpawnRequest{}, SpawnReply{}, NameRequest{}, NameReply{},
		Ping{}, Pong{}, Put{}, Get{}, GetReply{}, BarrierIn{}, BarrierOut{},
	} {
		gob.Register(body)
	}
})
