package diag

import (
	"fmt"
	"sync/atomic"

	"dunlin/core/site"
)

// currentSlot returns the index of the slot that says what a thread is doing, or -1. Of calls that nest, that is the last.
func currentSlot(slots []Slot, thread int32) int {
	found := -1
	for i := range slots {
		if s := &slots[i]; s.Thread == thread && (atomic.LoadUint64(&s.Turn)%2 == 1 || found < 0 && s.Superseded == 0) {
			found = i
		}
	}
	return found
}

// Inside returns a copy of a thread's slot, if it has one and is in a call.
func (p *Page) Inside(thread uintptr) (slot Slot, inside bool) {
	if p == nil || thread == 0 {
		return slot, false
	}
	if i := currentSlot(p.Slots[:min(atomic.LoadUint32(&p.Header.SlotsUsed), Slots)], int32(thread)); i >= 0 {
		slot = p.Slots[i]
	}
	return slot, slot.Turn%2 == 1
}

// Describe puts a slot of this process's own page into words.
func (p *Page) Describe(slot *Slot) string {
	var c Call
	c.Function, c.Arguments = glossary(p.Glossary[:min(int(p.Header.GlossaryBytes), len(p.Glossary))]).call(slot, &p.Names)
	return fmt.Sprintf("thread %d: %s at %s", slot.Thread, c.Text(), describe(new(site.Describer), site.OwnMap().Caller(uintptr(slot.Caller))))
}
