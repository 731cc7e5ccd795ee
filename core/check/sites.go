package check

import (
	"math"
	"strings"

	"dunlin/core/site"
	"dunlin/fabric"
	"dunlin/fabric/sys/limit"
)

// sites numbers the call sites. A site is a place where the program calls one MPI function. Its number fits
// a signature, and only its own process can say what it means. 0 is unknown.
type sites struct {
	known   []callSite // from firstSite on
	numbers map[callSite]uint16
	recent  [64]uint16 // by address, so that a collective needs no map lookup

	describer site.Describer
	answers   map[question]string
}

const firstSite = 1

type callSite struct {
	caller uintptr
	name   string
}

type question struct {
	process fabric.Peer
	site    uint16
}

// Here returns the site of this thread's call.
func (m *Monitor) Here() uint16 {
	call := m.engine.Calling()
	if call == nil {
		return 0
	}
	here := callSite{call.Caller(), call.Name()}
	number := &m.recent[here.caller/4%uintptr(len(m.recent))]
	if *number == 0 || m.known[*number-firstSite] != here {
		*number = m.number(here)
	}
	return *number
}

func (s *sites) number(here callSite) uint16 {
	if s.numbers == nil {
		s.numbers = map[callSite]uint16{}
	}
	if next := firstSite + len(s.known); s.numbers[here] == 0 && next <= math.MaxUint16 {
		s.numbers[here], s.known = uint16(next), append(s.known, here)
	}
	return s.numbers[here]
}

// describeOwn returns the function's name, a space and the place, or "".
func (s *sites) describeOwn(number uint16) string {
	if number < firstSite || int(number-firstSite) >= len(s.known) {
		return ""
	}
	called := s.known[number-firstSite]
	return called.name + " " + s.describer.Describe(site.OwnMap().Caller(called.caller))
}

// describe returns what is known of any process's site.
func (m *Monitor) describe(process fabric.Peer, number uint16, deadline *limit.Limit) (name, place string) {
	q := question{process, number}
	answered := func() bool {
		_, ok := m.answers[q]
		return ok
	}
	switch {
	case number == 0 || answered():
	case process == m.Self:
		m.learn(process, number, m.describeOwn(number))
	case !deadline.Expired():
		m.send(process, askSite, number, "")
		m.poll(deadline, answered)
	}
	name, place, _ = strings.Cut(m.answers[q], " ")
	return name, place
}

// learn keeps a process's description of one of its sites.
func (s *sites) learn(process fabric.Peer, number uint16, description string) {
	if s.answers == nil {
		s.answers = map[question]string{}
	}
	s.answers[question{process, number}] = description
}
