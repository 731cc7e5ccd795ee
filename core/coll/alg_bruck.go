package coll

import (
	"dunlin/core/sched"
)

// bruck is an alltoall in log2 rounds. Slot d holds a block whose whole way is d ranks onward,
// and each round moves the slots that have one bit of d set by that much.
func bruck(t sched.Team, sendBlock, recvBlock buffer) {
	bytes := recvBlock.Size()
	slots, out, in := scratchBlocks(t, t.Size, bytes), scratchBlocks(t, t.Size/2, bytes), scratchBlocks(t, t.Size/2, bytes)

	ahead := t.Size - t.Rank
	move(t, run(slots, 0, ahead), run(sendBlock, t.Rank, ahead))
	move(t, run(slots, ahead, t.Rank), run(sendBlock, 0, t.Rank))
	for bit := 1; bit < t.Size; bit *= 2 {
		moving := 0
		for first := bit; first < t.Size; first += 2 * bit {
			n := min(bit, t.Size-first)
			t.Copy(run(out, moving, n), run(slots, first, n))
			moving += n
		}
		t.Send(run(out, 0, moving), wrap(t.Rank+bit, t.Size))
		t.Receive(run(in, 0, moving), wrap(t.Rank-bit, t.Size))
		t.Fence()
		for first := bit; first < t.Size; first += 2 * bit {
			n := min(bit, t.Size-first)
			t.Copy(run(slots, first, n), run(in, (first-bit)/2, n))
		}
	}
	for slot := range t.Size {
		t.Copy(run(recvBlock, wrap(t.Rank-slot, t.Size), 1), run(slots, slot, 1))
	}
}
