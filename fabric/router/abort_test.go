package router_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"dunlin/fabric"
	"dunlin/fabric/fabrictest"
	"dunlin/fabric/router"
)

// A scripted fabric delivers its frames one to a Poll, and then reports an abort if it has heard of one.
type scripted struct {
	fabric.Fabric
	frames int
	heard  bool
	late   bool // the frames come just after its first Poll
}

func (*scripted) Capabilities() fabric.Capabilities { return fabric.Capabilities{} }

func (s *scripted) Poll(h fabric.Handler) int {
	if s.late {
		s.late = false
		return 0
	}
	if s.frames > 0 {
		s.frames--
		h.Frame(0, nil)
		return 1
	}
	if s.heard {
		h.Aborted(42)
	}
	return 0
}

type events []string

func (e *events) Frame(fabric.Peer, []byte) bool {
	*e = append(*e, "frame")
	return true
}

func (e *events) Lost(fabric.Peer, error) { *e = append(*e, "lost") }

func (e *events) Aborted(status int) { *e = append(*e, fmt.Sprint("abort ", status)) }

// The three fabrics are the near one, the best network and an unused one.
func TestAbortComesAfterEveryFabricsFramesAndOnceInAPoll(t *testing.T) {
	const count, frames = 3, 5
	for busy := range count {
		for hearers := 1; hearers < 1<<count; hearers++ {
			var inner [count]scripted
			for i := range inner {
				inner[i].heard = hearers>>i&1 != 0
			}
			inner[busy].frames = frames
			r := router.New(router.Config{Control: fabrictest.NewControl(t, nil, nil), Near: &inner[0]})
			r.Add(&inner[1])
			r.Add(&inner[2])
			var got events
			for polls := 0; len(got) < frames+2; polls++ {
				require.Less(t, polls, 1000)
				before := len(got)
				r.Poll(&got)
				require.LessOrEqual(t, len(got)-before, 1, "fabric %d has frames, and %03b have heard: %v", busy, hearers, got)
			}
			require.Equal(t, events{"frame", "frame", "frame", "frame", "frame", "abort 42", "abort 42"}, got,
				"fabric %d has frames, and %03b have heard", busy, hearers)
		}
	}
}

func TestAbortDoesNotOvertakeAFrameThatCameDuringThePoll(t *testing.T) {
	r := router.New(router.Config{Control: fabrictest.NewControl(t, nil, nil), Near: &scripted{frames: 1, late: true}})
	r.Add(&scripted{heard: true})
	var got events
	r.Poll(&got)
	r.Poll(&got)
	require.Equal(t, events{"frame", "abort 42"}, got)
}
