package bind

import (
	"dunlin/capi/frame"
	"dunlin/core/handle"
	"dunlin/core/std"
)

// A predefinedHandle is a handle's value in C, and its ID.
type predefinedHandle struct {
	value int64
	id    handle.ID
}

const slotBits = 11

// immediates translates the handles that a frame holds by value, which are C's. It serves all kinds but files at
// once: the table of the kind that a parameter takes knows no ID of another.
//
// The predefined ones may be addresses, which are known only at run time. So they are in a perfect hash table,
// whose multiplier is found by trial.
type immediates struct {
	offset      int64 // from the ID of a handle that was made at run time to its value
	world, self int64
	multiplier  uint64
	slots       [1 << slotBits]uint8 // indices into the next two, where 0 is for no handle
	ids         [256]handle.ID
	values      [256]int64
	indexOf     [1024]uint8 // by ID
}

func (t *immediates) fill(a *abi, objects []frame.Object) {
	t.offset = a.handleValues(true)[handle.Comm].zero - int64(handle.Make(handle.Comm, 0))
	count := 1
	add := func(value int64, id handle.ID) {
		t.values[count], t.ids[count] = value, id
		if t.indexOf[id] == 0 {
			t.indexOf[id] = uint8(count)
		}
		count++
	}
	for _, h := range a.predefined {
		add(h.value, h.id)
	}
	for _, object := range objects {
		add(int64(object.Address), handle.ID(object.ID))
	}
	t.world, _ = t.predefinedValue(std.COMM_WORLD)
	t.self, _ = t.predefinedValue(std.COMM_SELF)
	// A hundred handles take about twenty trials. Multipliers must be odd, and far apart.
	const golden = 0x9e3779b97f4a7c15
	for t.multiplier = golden; !t.place(count); {
		t.multiplier *= golden
	}
}

// place reports whether each value gets a slot of its own.
func (t *immediates) place(count int) bool {
	clear(t.slots[:])
	for i := 1; i < count; i++ {
		switch slot := &t.slots[uint64(t.values[i])*t.multiplier>>(64-slotBits)]; {
		case *slot == 0:
			*slot = uint8(i)
		case t.values[*slot] != t.values[i]:
			return false
		}
	}
	return true
}

// id returns 0 for a value that cannot be a handle.
func (t *immediates) id(value int64) handle.ID {
	if i := t.slots[uint64(value)*t.multiplier>>(64-slotBits)]; t.values[i] == value {
		return t.ids[i]
	}
	if id := value - t.offset; id>>30 == 3 { // it has 32 bits, and is dynamic
		return handle.ID(id)
	}
	return 0
}

// predefinedID is a translation.
func (t *immediates) predefinedID(value int64) (int64, bool) {
	if id := t.id(value); id != 0 && !id.Dynamic() {
		return int64(id), true
	}
	return value, false
}

// predefinedValue is a translation.
func (t *immediates) predefinedValue(id int64) (int64, bool) {
	if uint64(id) < uint64(len(t.indexOf)) && t.indexOf[id] != 0 {
		return t.values[t.indexOf[id]], true
	}
	return id, false
}
