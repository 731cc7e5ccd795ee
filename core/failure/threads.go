package failure

import (
	"fmt"

	"dunlin/core/instance"
)

// TakeOver makes a thread the owner, or ends the job if the last owner is in a function that communicates.
// It runs without the lock, which that thread may hold.
func (p *Part) TakeOver(thread uintptr, communicates func(function uint16) bool) {
	theirs, inside := p.inst.Page.Inside(p.inst.SwapOwner(thread))
	if !inside || !communicates(theirs.Function) {
		return
	}
	ours, known := p.inst.Page.Inside(thread)
	p.overlapReport.Do(func() { // any other thread that sees one waits here for the end
		calls := "\n  " + p.inst.Page.Describe(&theirs)
		if known {
			calls += "\n  " + p.inst.Page.Describe(&ours)
		}
		p.DieOfMistake(fmt.Sprintf("two threads are communicating at once, which needs MPI_THREAD_MULTIPLE, and the program asked for %s (MPI_ERR_OTHER)%s",
			instance.ThreadLevels[p.inst.ThreadLevel()], calls))
	})
}
