package deadlock

import (
	"encoding/json"
	"maps"
	"math"
	"time"

	"dunlin/fabric/sys/fpmode"
)

// A rank that has waited long asks those that it waits for, then those that they wait for, and so on.
// A rank answers only while it has waited long itself, and nobody is asked twice without an answer. So
// the search stops at a rank that is running, and costs it one frame.
//
// A deadlock is left to its lowest rank, which keeps the traffic near one statement for each rank:
// a higher asker gets no answer, and a rank that has answered makes no search of its own for a while.
// Ranks in the last barrier ask nobody, since others may have left, and so they answer everybody.

// The times, as multiples of the pace that New is given.
const (
	// LongWait is how long a wait lasts before it takes part.
	LongWait     = 2
	deferral     = 3  // for which a rank that has answered makes no search
	doubtfulTime = 12 // that a deadlock which is in doubt must last
	surveyTime   = 2  // that a survey goes on after its last answer
)

// mostSurveyed bounds the survey, each rank of which may take a new connection.
const mostSurveyed = 1024

// A message is a question or an answer, as JSON.
type message struct {
	Question question   `json:",omitempty"`
	Answer   *Statement `json:",omitempty"`
}

type question uint8

const (
	probing question = iota + 1
	// A survey follows a finding, and asks every rank. It fills the report in, and keeps other ranks from making one too.
	surveyInDoubt
	surveyAfterProof
	// startBuffering has no answer. It also keeps other ranks from warning of the same.
	startBuffering
)

// A Detector is one rank's part in the protocol.
type Detector struct {
	rank, size Rank
	pace       time.Duration
	send       func(to Rank, data []byte)

	askers     map[Rank]question // that have had no answer
	unanswered map[Rank]bool
	received   bool // since the last Step

	// A sweep asks each rank once, and a finding needs two sweeps to agree. One ends a pace after its last answer.
	heard, previous map[Rank]*Statement
	answered        bool
	due, deferUntil time.Time
	doubtSince      time.Time

	finding   *Finding
	surveying bool     // its survey has begun
	reported  question // the strongest survey of any rank
	buffers   bool
}

// New returns the detector of a rank. send must not wait.
func New(rank, size Rank, pace time.Duration, send func(to Rank, data []byte)) *Detector {
	return &Detector{rank: rank, size: size, pace: pace, send: send,
		askers: map[Rank]question{}, unanswered: map[Rank]bool{}, heard: map[Rank]*Statement{}}
}

// Receive takes a message from another rank's detector. It sends nothing, and ignores a damaged message.
func (d *Detector) Receive(from Rank, data []byte) {
	var m message
	if json.Unmarshal(data, &m) != nil {
		return
	}
	d.received = true
	if s := m.Answer; s != nil {
		if delete(d.unanswered, from); s.Rank == from && len(s.Waits) > 0 {
			d.heard[from], d.answered = s, true
		}
		return
	}
	if m.Question == startBuffering {
		if d.buffers = true; d.finding != nil && d.finding.Unbuffered {
			d.Stop()
		}
		return
	}
	d.askers[from] = m.Question
	if m.Question > probing {
		d.reported = max(d.reported, m.Question)
		// Of two that survey at once, the lower goes on.
		if f := d.finding; f != nil && (f.survey() < m.Question || f.survey() == m.Question && (!d.surveying || from < d.rank)) {
			d.finding, d.surveying = nil, false
		}
	}
}

// MustBuffer reports whether the job has been found to rely on buffering.
func (d *Detector) MustBuffer() bool { return d.buffers }

// Due reports whether Step has anything to do.
func (d *Detector) Due(now time.Time) bool { return d.received || !now.Before(d.due) }

// Next returns how soon that will be so without a message, or 0 if there is no hurry.
func (d *Detector) Next(now time.Time) time.Duration {
	if d.finding == nil && len(d.heard) <= 1 && !now.Before(d.deferUntil) {
		return 0
	}
	return max(d.due.Sub(now), time.Millisecond)
}

// Step does what is due, for a rank that is waiting as own says. It returns a finding only once.
func (d *Detector) Step(now time.Time, own *Statement) *Finding {
	d.received = false
	d.answer(now, own)
	switch {
	case d.finding != nil && d.finding.Unbuffered:
		return d.spreadBuffering(now)
	case d.finding != nil:
		return d.runSurvey(now)
	case own.Final || d.reported == surveyAfterProof || now.Before(d.deferUntil):
		d.forget()
		d.due = now.Add(d.pace)
	default:
		d.sweep(now, own)
	}
	return nil
}

// Stop follows the end of a long wait. It returns a finding about other ranks that cannot be put off.
func (d *Detector) Stop() *Finding {
	f := d.finding
	if f != nil && f.Unbuffered {
		f = nil // its ranks will find it again
	} else if f != nil {
		f.others, d.reported = d.heard, max(d.reported, f.survey())
	}
	d.finding, d.surveying, d.due = nil, false, time.Time{}
	d.forget()
	return f
}

func (d *Detector) forget() {
	d.heard, d.previous, d.doubtSince = map[Rank]*Statement{}, nil, time.Time{}
}

func (d *Detector) answer(now time.Time, own *Statement) {
	var answer []byte
	for asker, asked := range d.askers {
		if asker > d.rank && asked == probing && !own.Final {
			continue
		}
		if answer == nil {
			answer, _ = json.Marshal(message{Answer: own}) // every field can be
		}
		delete(d.askers, asker)
		d.send(asker, answer)
		d.deferUntil = now.Add(deferral * d.pace)
	}
}

func (d *Detector) ask(r Rank, asked question) {
	if r != d.rank && r >= 0 && r < d.size && (!d.unanswered[r] || asked > probing) {
		d.unanswered[r] = true
		data, _ := json.Marshal(message{Question: asked})
		d.send(r, data)
	}
}

func (d *Detector) sweep(now time.Time, own *Statement) {
	if d.answered {
		d.answered, d.due = false, now.Add(d.pace)
	} else if !now.Before(d.due) {
		d.previous, d.heard, d.due = d.heard, map[Rank]*Statement{}, now.Add(d.pace)
		d.follow(d.previous, own)
	}
	d.heard[d.rank] = own
	d.follow(d.heard, own)
	if d.finding = d.judge(now); d.finding != nil {
		// Where there are many deadlocks, this gives the lowest rank's survey time to arrive.
		fpmode.Default()
		d.due = now.Add(time.Duration(float64(d.pace) * math.Log(float64(d.rank+1)) / math.Log(float64(d.size+1))))
	}
}

// follow asks the ranks that own leads to through the known statements, if this sweep has not heard
// them. One running rank settles a wildcard, so it goes through a set in steps that double.
func (d *Detector) follow(known map[Rank]*Statement, own *Statement) {
	seen := map[Rank]bool{d.rank: true}
	for queue := []*Statement{own}; len(queue) > 0; queue = queue[1:] {
		for set := range queue[0].sets {
			lead := 0 // of the known over the unknown
			for r := range set.All() {
				if d.heard[r] == nil {
					d.ask(r, probing)
				}
				if s := known[r]; s != nil {
					if lead++; !seen[r] {
						seen[r], queue = true, append(queue, s)
					}
				} else if lead--; lead < 0 {
					break
				}
			}
		}
	}
}

func (d *Detector) judge(now time.Time) *Finding {
	steady := maps.Clone(d.heard)
	maps.DeleteFunc(steady, func(r Rank, s *Statement) bool { return d.previous[r] == nil || d.previous[r].Serial != s.Serial })
	unbuffered := proveWith(steady, false)
	if len(unbuffered.stuck) == 0 {
		if len(proveWith(d.previous, false).stuck) == 0 {
			d.doubtSince = time.Time{}
		}
		return nil
	}
	certain := maps.Clone(steady)
	maps.DeleteFunc(certain, func(_ Rank, s *Statement) bool { return s.Doubt != "" })
	if p := prove(certain); len(p.stuck) > 0 {
		return &Finding{Certain: true, proof: p, size: d.size}
	}
	if p := proveWith(certain, false); len(p.stuck) > 0 {
		return &Finding{Unbuffered: true, proof: p, size: d.size}
	}
	if d.doubtSince.IsZero() {
		d.doubtSince = now
	}
	switch likely := prove(steady); {
	case now.Sub(d.doubtSince) < (doubtfulTime-LongWait)*d.pace:
	case len(likely.stuck) < len(unbuffered.stuck):
		return &Finding{Unbuffered: true, proof: unbuffered, size: d.size}
	case d.reported == 0:
		return &Finding{proof: likely, size: d.size}
	}
	return nil
}

// spreadBuffering returns the finding if it is the first that this rank knows of.
func (d *Detector) spreadBuffering(now time.Time) *Finding {
	f, first := d.finding, !d.buffers
	if now.Before(d.due) {
		return nil
	}
	data, _ := json.Marshal(message{Question: startBuffering})
	for r := range d.size {
		if r != d.rank && (f.proof.stuck[r] || first && r < mostSurveyed) {
			d.send(r, data)
		}
	}
	d.Stop()
	if d.buffers = true; !first {
		return nil
	}
	return f
}

func (d *Detector) runSurvey(now time.Time) *Finding {
	surveyed := min(d.size, mostSurveyed)
	if !d.surveying && !now.Before(d.due) {
		d.surveying, d.due = true, now.Add(surveyTime*d.pace)
		for r := range surveyed {
			d.ask(r, d.finding.survey())
		}
	}
	if d.surveying && d.answered {
		d.answered, d.due = false, now.Add(surveyTime*d.pace)
	}
	if d.surveying && (len(d.unanswered) == 0 || !now.Before(d.due)) {
		return d.Stop()
	}
	return nil
}
