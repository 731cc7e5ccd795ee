package core

import (
	"encoding/json"
	"reflect"
	"time"

	"dunlin/core/check"
	"dunlin/core/coll"
	"dunlin/core/comm"
	"dunlin/core/datatype"
	"dunlin/core/diag"
	"dunlin/core/handle"
	"dunlin/core/p2p"
	"dunlin/core/sched"
	"dunlin/core/std"
	"dunlin/fabric/sys/settings"
)

// This file joins core/check to the process.

func (p *Process) readCheckSettings() error {
	thorough, checkErr := settings.Check.Read(p.host.Get)
	tolerant, tolerateErr := settings.Tolerate.Read(p.host.Get)
	p.thorough, p.tolerant = thorough == 1, tolerant == 1
	return firstError(checkErr, tolerateErr)
}

// startChecks comes between making the engine and the first communicator.
func (p *Process) startChecks() {
	p.checks = check.New(p.engine, check.Config{
		Self: p.process(), Thorough: p.thorough, Tolerant: p.tolerant,
		Comm: p.commOf, Stagger: 100 * time.Millisecond, Die: p.dieOfMistake,
	})
	for _, table := range p.tables() {
		if p.thorough {
			table.Track(p.checks.Here)
		}
	}
}

// tables finds the tables of handles among the fields, so that no kind can be forgotten.
func (p *Process) tables() (tables []handle.Tracked) {
	fields := reflect.ValueOf(p).Elem()
	for i := range fields.NumField() {
		if field := fields.Field(i).Addr(); field.CanInterface() {
			if table, ok := field.Interface().(handle.Tracked); ok {
				tables = append(tables, table)
			}
		}
	}
	return tables
}

// commOf is check.Config.Comm. Errors on a communicator that the program cannot name always end the job.
func (p *Process) commOf(context uint32) (label string, fatal bool) {
	for c := range p.Comms.All {
		if c.ID == context {
			return p.labelOf(c.Context), c.errhandler.Fatal()
		}
	}
	for w := range p.Wins.All {
		if w.Comm.ID == context {
			return p.labelOf(w.Comm.Context), true
		}
	}
	for f := range p.Files.All {
		if f.Comm.ID == context {
			return p.labelOf(f.Comm.Context), true
		}
	}
	return "", true
}

// dieOfMistake is Die for a report of several lines, which many ranks may make at once. Dunlin's mpiexec
// reads the first from its page.
func (p *Process) dieOfMistake(report string) {
	report += "\n  " + check.TolerateHint
	if p.Page == nil || !p.connection.Job.Launched() || len(report) > len(p.Page.Header.Message) {
		p.Die(report)
		return
	}
	p.Page.End(diag.Failed, report)
	p.abort(1, "", fatalError)
}

// Owned tells a leak from a handle that only waits for a reduction to end, or cannot be freed.
func (t *Datatype) Owned() bool { return !t.freed && !t.IsPredefined() }

// Owned leaves out handlers that are in use: programs do not free those, and need not.
func (h *Errhandler) Owned() bool { return !h.used }

// depart begins the thorough checks of an operation that is about to start.
func (p *Process) depart(r *Request) error {
	if r.flight.Site == 0 { // a persistent request is known by where it was made
		r.flight.Site = p.checks.Here()
	}
	var reads, writes []datatype.Buffer
	send := func(t *p2p.Request) {
		if r.staging != nil { // a packed copy of what the receive replaces
			t.Signature = p.checks.MessageSignature(r.transfer.Buffer, r.flight.Site)
		} else if t.Signature = p.checks.MessageSignature(t.Buffer, r.flight.Site); t.Rank != std.PROC_NULL {
			reads = append(reads, t.Buffer)
		}
	}
	switch r.operation {
	case sending, buffering:
		send(&r.transfer)
	case exchanging:
		send(r.second)
		fallthrough
	case receiving:
		if r.transfer.Rank != std.PROC_NULL {
			writes = append(writes, r.transfer.Buffer)
		}
	case collective:
		reads, writes = r.schedule.Buffers()
	}
	if err := p.checks.BeginUse(&r.flight, r.comm.ID, reads, writes, r.operation == collective); err != nil {
		return commError{err, r.comm}
	}
	r.inFlight = true
	return nil
}

// land ends them, once the program sees that it has ended.
func (p *Process) land(r *Request) error {
	r.inFlight = false
	err := p.checks.EndUse(&r.flight)
	if r.operation == receiving || r.operation == exchanging {
		err = firstError(err, p.checks.MessageReceived(r.comm.ID, &r.transfer, r.flight.Site))
	}
	return err
}

// ground ends them for a request that the program has given up.
func (p *Process) ground(r *Request) {
	p.checks.DropUse(&r.flight)
	r.inFlight, r.flight.Site = false, 0
}

// lastBarrier is the barrier that ends the job, unless a rank votes to stay. It also sees to it that
// no stray message goes unseen, and no warning unsaid.
func (p *Process) lastBarrier(stay bool) (anyStays bool, err error) {
	vote := func(yes bool) (bool, error) {
		p.world.CallLog.Expect(check.Finalize)
		return p.world.Any(yes)
	}
	p.checks.AwaitDelivery(p.world.Size())
	if stay {
		anyStays, err = vote(true)
	} else {
		for w := range p.Wins.All {
			w.Abandon()
		}
		p.checks.FinalBarrier(&p.world.CallLog, func() { anyStays, err = vote(false) })
	}
	if err != nil {
		return false, err
	}
	if !anyStays && p.thorough {
		p.findLeftovers()
	}
	// Only now can a rank know that a message is never received.
	anyWarnings, err := vote(p.checks.HasWarnings())
	if anyWarnings && err == nil {
		err = p.shareWarnings()
	}
	return anyStays, err
}

func (p *Process) findLeftovers() {
	p.checks.WarnOfUnreceived()
	for _, table := range p.tables() {
		for noun, origin := range table.Leaks {
			p.checks.Leaked(noun, origin)
		}
	}
}

// shareWarnings has rank 0 print those of all ranks.
func (p *Process) shareWarnings() error {
	own, _ := json.Marshal(p.checks.TakeFindings(true))
	sizes, texts := make([]int, p.world.Size()), make([][]byte, p.world.Size())
	p.world.CallLog.Expect(check.Finalize)
	err := p.world.Perform(func(s *sched.Schedule) {
		coll.Gather(s.Local(), comm.Data(s, []int{len(own)}), comm.Data(s, sizes[:1]), 0)
		s.Fence()
		s.Later(func() {
			var blocks []datatype.Buffer
			for rank, size := range sizes {
				texts[rank] = make([]byte, size)
				blocks = append(blocks, comm.Data(s, texts[rank]))
			}
			coll.Gatherv(s.Local(), comm.Data(s, own), blocks, 0)
		})
		coll.Barrier(s.Local()) // nobody leaves while it may be asked about a site
	})
	var all []check.Finding
	for _, text := range texts {
		var findings []check.Finding
		if json.Unmarshal(text, &findings) == nil {
			all = append(all, findings...)
		}
	}
	p.printFindings(all)
	return err
}

// sayWarnings prints this rank's own, when there is no chance to share them.
func (p *Process) sayWarnings() { p.printFindings(p.checks.TakeFindings(false)) }

func (p *Process) printFindings(findings []check.Finding) {
	for _, message := range check.Summarise(findings) {
		p.host.Print("dunlin: " + message)
	}
}
