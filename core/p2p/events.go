package p2p

import (
	"slices"

	"dunlin/core/match"
)

// An event is the end of a request, or the arrival of a message that a probe would find.
type event struct {
	request     *Request
	queues      *queues
	source, tag int32
}

// listEvents reports whether a wait cannot end before one of the events that it puts in s.
func (e *Engine) listEvents(s *sleeper, needs func(*Needs)) bool {
	const mostEvents = 256
	if !e.threaded || needs == nil {
		return false
	}
	s.events, s.needs = s.events[:0], Needs{engine: e, sleeper: s}
	needs(&s.needs)
	return !s.needs.unlisted && len(s.events) > 0 && len(s.events) <= mostEvents
}

// await keeps only the last event of a wait that needs all of them.
func (n *Needs) await(ev event) {
	if !n.Any {
		n.sleeper.events = n.sleeper.events[:0]
	}
	n.sleeper.events = append(n.sleeper.events, ev)
}

func (e *Engine) subscribe(s *sleeper, v *idleWait) {
	if e.subscribers == nil {
		e.subscribers = map[event][]*sleeper{}
	}
	for _, ev := range s.events {
		e.subscribers[ev] = append(e.subscribers[ev], s)
	}
	if s.subscribed = true; v.long != nil {
		v.long.sleeper = s
	}
}

func (e *Engine) unsubscribe(s *sleeper) {
	if !s.subscribed {
		return
	}
	s.subscribed = false
	for _, ev := range s.events {
		switch all := e.subscribers[ev]; {
		case len(all) == 1:
			delete(e.subscribers, ev)
		case all[0] == s:
			e.subscribers[ev] = all[1:]
		default:
			i := slices.Index(all, s)
			e.subscribers[ev] = slices.Delete(all, i, i+1)
		}
	}
	if s.list != nil {
		s.list.Remove(&s.place)
		s.list = nil
	} else if e.leader == s {
		e.leader = nil
	}
}

// wakeFirst reports whether an event had a subscriber.
func (e *Engine) wakeFirst(ev event) bool {
	all := e.subscribers[ev]
	if len(all) > 0 {
		e.wake(all[0])
	}
	return len(all) > 0
}

// notifyDone follows the end of a request.
func (e *Engine) notifyDone(r *Request) {
	if e.asleep > 0 {
		e.wakeForRequest(r)
	}
}

func (e *Engine) wakeForRequest(r *Request) {
	if e.completions++; e.unsubscribed > 0 {
		e.fabric.Wakeup().Wake()
	}
	for e.wakeFirst(event{request: r}) {
	}
}

// notifyArrival follows the arrival of a message that no receive has matched.
func (e *Engine) notifyArrival(q *queues, source, tag int32) {
	if e.asleep > 0 {
		e.wakeForMessage(q, source, tag)
	}
}

// wakeForMessage wakes only one of the probes that are alike, since that one may claim the message.
func (e *Engine) wakeForMessage(q *queues, source, tag int32) {
	for _, source := range [...]int32{source, match.AnySource} {
		for _, tag := range [...]int32{tag, match.AnyTag} {
			e.wakeFirst(event{queues: q, source: source, tag: tag})
		}
	}
}

// wakeNextProbe wakes the next of the probes that are alike, if there is still a message for it.
func (e *Engine) wakeNextProbe(ev event) {
	if ev.queues != nil && ev.queues.FindMessage(ev.source, ev.tag) != nil {
		e.wakeFirst(ev)
	}
}
