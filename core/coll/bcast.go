package coll

import (
	"dunlin/core/datatype"
	"dunlin/core/sched"
	"dunlin/core/std"
)

// Bcast copies the root's buffer to every rank.
func Bcast(t sched.Team, b buffer, root int) {
	switch bytes := b.Size(); {
	case bytes == 0:
	case t.Layout() != nil:
		bcastByHost(t, b, root)
	case bytes <= flatBcastBytes:
		newTree(t, root, radixFor(t.Size)).bcast(b)
	case bytes <= 64<<10 || t.Size <= 4: // the root of so low a tree sends the data at most twice
		newTree(t, root, 2).bcast(b)
	default:
		bcastSplit(t, b, root)
	}
}

// bcastSplit scatters and then gathers on all, so no rank sends the data more than twice.
func bcastSplit(t sched.Team, b buffer, root int) {
	inPackedForm(t, b, root, func(packed buffer) {
		p := evenPieces(t, packed, root)
		newTree(t, root, radixFor(t.Size)).scatter(p)
		doubling(t, p, root)
	})
}

// inPackedForm lets a broadcast divide bytes, because the ranks' items need not end in the same places.
func inPackedForm(t sched.Team, b buffer, root int, bcast func(packed buffer)) {
	var packed buffer
	memory, contiguous := b.Contiguous()
	if contiguous {
		packed = datatype.Bytes(memory)
	} else if packed = t.ScratchBytes(b.Size()); t.Rank == root {
		t.Copy(packed, b)
	}
	bcast(packed)
	if !contiguous && t.Rank != root {
		t.Copy(b, packed)
	}
}

// InterBcast copies the root's buffer to every rank of the other group.
func InterBcast(s *sched.Schedule, b buffer, root int) {
	switch local := s.Local(); root {
	case std.PROC_NULL:
	case std.ROOT:
		sendIfAny(s.Remote(), b, leader)
		s.Fence()
	default:
		if local.Rank == leader {
			receiveIfAny(s.Remote(), b, root)
			s.Fence()
		}
		Bcast(local, b, leader)
	}
}

// flatBcastBytes is the most that a root sends to each of more than two ranks itself.
const flatBcastBytes = 2 << 10
