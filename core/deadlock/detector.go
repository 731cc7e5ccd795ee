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
// an inquiry rests at a rank that is running, and costs it one frame.
//
// A deadlock is left to its lowest rank, which keeps the traffic near one statement for each rank:
// a higher asker gets no answer, and a rank that has answered makes no inquiry of its own for a while.
// Ranks in the last barrier ask nobody, since others may have left, and so they answer everybody.

// The times, in paces.
const (
	// LongWait is how long a wait lasts before it takes part.
	LongWait     = 2
	deferral     = 3
	doubtfulTime = 12 // that a deadlock which is in doubt must last
	censusTime   = 2  // since its last answer
)

// mostCounted bounds the census, each rank of which may take a new connection.
const mostCounted = 1024

type note struct {
	Question question   `json:",omitempty"`
	Answer   *Statement `json:",omitempty"`
}

type question uint8

const (
	probing question = iota + 1
	// A census follows a finding. It fills the report in, and keeps other ranks from making one too.
	censusInDoubt
	censusAfterProof
	// buffering is an order, and has no answer. It also keeps other ranks from warning of the same.
	buffering
)

// An Detector is one rank's part in the protocol.
type Detector struct {
	rank, size Rank
	pace       time.Duration
	send       func(to Rank, note []byte)

	askers     map[Rank]question // that have had no answer
	unanswered map[Rank]bool
	news       bool // since the last Step

	// A finding needs two sweeps to agree. One ends a pace after its last answer.
	heard, previous map[Rank]*Statement
	answered        bool
	due, deferUntil time.Time
	doubtSince      time.Time

	finding  *Finding
	counting bool     // its census is out
	reported question // the gravest census of any rank
	buffers  bool
}

// New returns the inquiry of a rank. send must not wait.
func New(rank, size Rank, pace time.Duration, send func(to Rank, note []byte)) *Detector {
	return &Detector{rank: rank, size: size, pace: pace, send: send,
		askers: map[Rank]question{}, unanswered: map[Rank]bool{}, heard: map[Rank]*Statement{}}
}

// Receive takes a note from another rank's inquiry. It sends nothing, and ignores a damaged note.
func (q *Detector) Receive(from Rank, data []byte) {
	var n note
	if json.Unmarshal(data, &n) != nil {
		return
	}
	q.news = true
	if s := n.Answer; s != nil {
		if delete(q.unanswered, from); s.Rank == from && len(s.Waits) > 0 {
			q.heard[from], q.answered = s, true
		}
		return
	}
	if n.Question == buffering {
		if q.buffers = true; q.finding != nil && q.finding.Unbuffered {
			q.Stop()
		}
		return
	}
	q.askers[from] = n.Question
	if n.Question > probing {
		q.reported = max(q.reported, n.Question)
		// Of two that count at once, the lower goes on.
		if f := q.finding; f != nil && (f.census() < n.Question || f.census() == n.Question && (!q.counting || from < q.rank)) {
			q.finding, q.counting = nil, false
		}
	}
}

// MustBuffer reports whether the job has been found to rely on buffering.
func (q *Detector) MustBuffer() bool { return q.buffers }

// Due reports whether Step has anything to do.
func (q *Detector) Due(now time.Time) bool { return q.news || !now.Before(q.due) }

// Next returns how soon that will be so without a note, or 0 if there is no hurry.
func (q *Detector) Next(now time.Time) time.Duration {
	if q.finding == nil && len(q.heard) <= 1 && !now.Before(q.deferUntil) {
		return 0
	}
	return max(q.due.Sub(now), time.Millisecond)
}

// Step does what is due, for a rank that is waiting as own says. It returns a finding only once.
func (q *Detector) Step(now time.Time, own *Statement) *Finding {
	q.news = false
	q.answer(now, own)
	switch {
	case q.finding != nil && q.finding.Unbuffered:
		return q.orderBuffering(now)
	case q.finding != nil:
		return q.count(now)
	case own.Final || q.reported == censusAfterProof || now.Before(q.deferUntil):
		q.forget()
		q.due = now.Add(q.pace)
	default:
		q.sweep(now, own)
	}
	return nil
}

// Stop follows the end of a long wait. It returns a finding about other ranks that cannot be put off.
func (q *Detector) Stop() *Finding {
	f := q.finding
	if f != nil && f.Unbuffered {
		f = nil // its ranks will find it again
	} else if f != nil {
		f.others, q.reported = q.heard, max(q.reported, f.census())
	}
	q.finding, q.counting, q.due = nil, false, time.Time{}
	q.forget()
	return f
}

func (q *Detector) forget() {
	q.heard, q.previous, q.doubtSince = map[Rank]*Statement{}, nil, time.Time{}
}

func (q *Detector) answer(now time.Time, own *Statement) {
	var answer []byte
	for asker, asked := range q.askers {
		if asker > q.rank && asked == probing && !own.Final {
			continue
		}
		if answer == nil {
			answer, _ = json.Marshal(note{Answer: own}) // every field can be
		}
		delete(q.askers, asker)
		q.send(asker, answer)
		q.deferUntil = now.Add(deferral * q.pace)
	}
}

func (q *Detector) ask(r Rank, asked question) {
	if r != q.rank && r >= 0 && r < q.size && (!q.unanswered[r] || asked > probing) {
		q.unanswered[r] = true
		data, _ := json.Marshal(note{Question: asked})
		q.send(r, data)
	}
}

func (q *Detector) sweep(now time.Time, own *Statement) {
	if q.answered {
		q.answered, q.due = false, now.Add(q.pace)
	} else if !now.Before(q.due) {
		q.previous, q.heard, q.due = q.heard, map[Rank]*Statement{}, now.Add(q.pace)
		q.follow(q.previous, own)
	}
	q.heard[q.rank] = own
	q.follow(q.heard, own)
	if q.finding = q.judge(now); q.finding != nil {
		// Where there are many deadlocks, this gives the lowest rank's census time to arrive.
		fpmode.Default()
		q.due = now.Add(time.Duration(float64(q.pace) * math.Log(float64(q.rank+1)) / math.Log(float64(q.size+1))))
	}
}

// follow asks the ranks that own leads to through the known statements, if this sweep has not heard
// them. One running rank settles a wildcard, so it goes through a set in steps that double.
func (q *Detector) follow(known map[Rank]*Statement, own *Statement) {
	seen := map[Rank]bool{q.rank: true}
	for queue := []*Statement{own}; len(queue) > 0; queue = queue[1:] {
		for set := range queue[0].sets {
			lead := 0 // of the known over the unknown
			for r := range set.All() {
				if q.heard[r] == nil {
					q.ask(r, probing)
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

func (q *Detector) judge(now time.Time) *Finding {
	steady := maps.Clone(q.heard)
	maps.DeleteFunc(steady, func(r Rank, s *Statement) bool { return q.previous[r] == nil || q.previous[r].Serial != s.Serial })
	unbuffered := proveWith(steady, false)
	if len(unbuffered.stuck) == 0 {
		if len(proveWith(q.previous, false).stuck) == 0 {
			q.doubtSince = time.Time{}
		}
		return nil
	}
	certain := maps.Clone(steady)
	maps.DeleteFunc(certain, func(_ Rank, s *Statement) bool { return s.Doubt != "" })
	if p := prove(certain); len(p.stuck) > 0 {
		return &Finding{Certain: true, proof: p, size: q.size}
	}
	if p := proveWith(certain, false); len(p.stuck) > 0 {
		return &Finding{Unbuffered: true, proof: p, size: q.size}
	}
	if q.doubtSince.IsZero() {
		q.doubtSince = now
	}
	switch likely := prove(steady); {
	case now.Sub(q.doubtSince) < (doubtfulTime-LongWait)*q.pace:
	case len(likely.stuck) < len(unbuffered.stuck):
		return &Finding{Unbuffered: true, proof: unbuffered, size: q.size}
	case q.reported == 0:
		return &Finding{proof: likely, size: q.size}
	}
	return nil
}

// orderBuffering returns the finding if it is the first that this rank knows of.
func (q *Detector) orderBuffering(now time.Time) *Finding {
	f, first := q.finding, !q.buffers
	if now.Before(q.due) {
		return nil
	}
	order, _ := json.Marshal(note{Question: buffering})
	for r := range q.size {
		if r != q.rank && (f.proof.stuck[r] || first && r < mostCounted) {
			q.send(r, order)
		}
	}
	q.Stop()
	if q.buffers = true; !first {
		return nil
	}
	return f
}

func (q *Detector) count(now time.Time) *Finding {
	counted := min(q.size, mostCounted)
	if !q.counting && !now.Before(q.due) {
		q.counting, q.due = true, now.Add(censusTime*q.pace)
		for r := range counted {
			q.ask(r, q.finding.census())
		}
	}
	if q.counting && q.answered {
		q.answered, q.due = false, now.Add(censusTime*q.pace)
	}
	if q.counting && (len(q.unanswered) == 0 || !now.Before(q.due)) {
		return q.Stop()
	}
	return nil
}
