package diagnosis

import (
	"encoding/json"
	"time"

	"dunlin/core/check"
	"dunlin/core/coll"
	"dunlin/core/comm"
	"dunlin/core/datatype"
	"dunlin/core/handle"
	"dunlin/core/sched"
)

// startChecks comes between making the engine and the first communicator.
func (p *Part) startChecks() {
	p.inst.Checks = check.New(p.inst.Engine, check.Config{
		Self: p.inst.Rank(), Thorough: p.inst.Thorough, Tolerant: p.inst.Tolerant,
		Comm: p.commOf, Stagger: 100 * time.Millisecond, Die: p.failure.DieOfMistake,
	})
	for _, table := range p.tables() {
		if p.inst.Thorough {
			table.Track(p.inst.Checks.Here)
		}
	}
}

// FinalBarrier is the barrier that ends the job, unless a rank votes to stay. It also sees to it that
// no unreceived message goes unseen, and no warning unsaid.
func (p *Part) FinalBarrier(stay bool) (anyStays bool, err error) {
	defer p.profileFinalBarrier()()
	vote := func(yes bool) (bool, error) {
		p.objects.World.CallLog.Expect(check.Finalize)
		return p.objects.World.Any(yes)
	}
	p.inst.Checks.AwaitDelivery(p.objects.World.Size())
	if stay {
		anyStays, err = vote(true)
	} else {
		for w := range p.objects.Wins.All {
			w.Abandon()
		}
		p.inst.Checks.FinalBarrier(&p.objects.World.CallLog, func() { anyStays, err = vote(false) })
	}
	if err != nil {
		return false, err
	}
	if !anyStays && p.inst.Thorough {
		p.findLeftovers()
	}
	// Only now can a rank know that a message is never received.
	anyWarnings, err := vote(p.inst.Checks.HasWarnings())
	if anyWarnings && err == nil {
		err = p.shareWarnings()
	}
	return anyStays, err
}

func (p *Part) findLeftovers() {
	p.inst.Checks.WarnOfUnreceived()
	for _, table := range p.tables() {
		for noun, origin := range table.Leaks {
			p.inst.Checks.Leaked(noun, origin)
		}
	}
}

// shareWarnings has rank 0 print those of all ranks.
func (p *Part) shareWarnings() error {
	own, _ := json.Marshal(p.inst.Checks.TakeFindings(true))
	sizes, texts := make([]int, p.objects.World.Size()), make([][]byte, p.objects.World.Size())
	p.objects.World.CallLog.Expect(check.Finalize)
	err := p.objects.World.Perform(func(s *sched.Schedule) {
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
func (p *Part) sayWarnings() { p.printFindings(p.inst.Checks.TakeFindings(false)) }

func (p *Part) printFindings(findings []check.Finding) {
	for _, message := range check.Summarise(findings) {
		p.inst.Host.Print("dunlin: " + message)
	}
}

func (p *Part) tables() []handle.Tracked { return append(p.objects.All(), p.requests) }
