package coll

import (
	"dunlin/core/sched"
)

// disseminate is a barrier. Each round multiplies by radix the number of ranks before this one
// that it has heard of.
func disseminate(t sched.Team, radix int) {
	for heard := 1; heard < t.Size; heard *= radix {
		end := min(heard*radix, t.Size)
		for distance := heard; distance < end; distance += heard {
			t.Send(buffer{}, wrap(t.Rank+distance, t.Size))
		}
		for distance := heard; distance < end; distance += heard {
			t.Receive(buffer{}, wrap(t.Rank-distance, t.Size))
		}
		t.Fence()
	}
}
