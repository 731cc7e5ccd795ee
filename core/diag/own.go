package diag

import (
	"fmt"
	"sync/atomic"
	"unsafe"

	"dunlin/core/site"
)

// Inside returns a copy of the slot at an address, if that is on the page and its thread is in a call.
func (p *Page) Inside(address uintptr) (slot Slot, inside bool) {
	if p == nil {
		return slot, false
	}
	i := (address - uintptr(unsafe.Pointer(&p.Slots))) / unsafe.Sizeof(slot)
	if i >= Slots || atomic.LoadUint64(&p.Slots[i].Turn)%2 == 0 {
		return slot, false
	}
	slot = p.Slots[i]
	return slot, slot.Thread > 0
}

// Describe puts a slot of this process's own page into words.
func (p *Page) Describe(slot *Slot) string {
	var c Call
	c.Function, c.Arguments = glossary(p.Glossary[:min(int(p.Header.GlossaryBytes), len(p.Glossary))]).call(slot, &p.Names)
	return fmt.Sprintf("thread %d: %s at %s", slot.Thread, c.Text(), describe(new(site.Describer), site.OwnMap().Caller(uintptr(slot.Caller))))
}
