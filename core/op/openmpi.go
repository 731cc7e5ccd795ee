package op

import (
	"dunlin/core/datatype"
	"dunlin/core/std"
)

// WorksAsInteger reports whether o is defined on integers, and t holds a type that Open MPI takes for one.
// Check refuses some such pairs, but Apply gives Open MPI's results for them.
func (o *Op) WorksAsInteger(t *datatype.Type) bool {
	if t.Basic() == nil || o.kinds&integers == 0 {
		return false
	}
	id := t.Basic().ID()
	return id == std.BYTE || id == std.LOGICAL1 || id == std.LOGICAL2 || id == std.LOGICAL8
}
