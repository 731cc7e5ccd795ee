package coll

import (
	"dunlin/core/sched"
)

// A tree is a rank's place in a k-nomial tree. Counted from the root, every subtree is a range of
// ranks that starts with its top.
type tree struct {
	sched.Team
	root, radix int
	place       int // this rank, counted from the root
	reach       int // the size of its subtree, if there were ranks enough
	parent      int
}

func newTree(t sched.Team, root, radix int) tree {
	place, reach := wrap(t.Rank-root, t.Size), 1
	for reach < t.Size && place%(reach*radix) == 0 {
		reach *= radix
	}
	parent := wrap(t.Rank-place%(reach*radix), t.Size)
	return tree{Team: t, root: root, radix: radix, place: place, reach: reach, parent: parent}
}

func (t tree) subtree() int { return min(t.reach, t.Size-t.place) }

// children yields each child with the size of its subtree, the deepest first.
func (t tree) children(yield func(rank, subtree int) bool) {
	size := t.subtree()
	for step := t.reach / t.radix; step > 0; step /= t.radix {
		for offset := step; offset < min(step*t.radix, size); offset += step {
			if !yield(wrap(t.Rank+offset, t.Size), min(step, size-offset)) {
				return
			}
		}
	}
}

// bcast passes b down, even if it is empty.
func (t tree) bcast(b buffer) {
	if t.Rank != t.root {
		t.Receive(b, t.parent)
		t.Fence()
	}
	for child := range t.children {
		t.Send(b, child)
	}
	t.Fence()
}

// fanIn passes an empty message up, once the whole subtree has.
func (t tree) fanIn() {
	for child := range t.children {
		t.Receive(buffer{}, child)
	}
	t.Fence()
	if t.Rank != t.root {
		t.Send(buffer{}, t.parent)
		t.Fence()
	}
}

// scatter passes each subtree's pieces down.
func (t tree) scatter(p pieces) {
	if t.Rank != t.root {
		receiveSpan(t.Team, p.span(t.Rank, t.subtree()), t.parent)
		t.Fence()
	}
	for child, n := range t.children {
		sendSpan(t.Team, p.span(child, n), child)
	}
	t.Fence()
}

// gather is the reverse of scatter.
func (t tree) gather(p pieces) {
	for child, n := range t.children {
		receiveSpan(t.Team, p.span(child, n), child)
	}
	t.Fence()
	if t.Rank != t.root {
		sendSpan(t.Team, p.span(t.Rank, t.subtree()), t.parent)
		t.Fence()
	}
}

// packedBlocks returns pieces of the given size, with memory behind only those of the subtree.
func (t tree) packedBlocks(bytes int64) pieces {
	scratch := t.ScratchBytes(int64(t.subtree()) * bytes)
	return evenPieces(t.Team, scratch.Slice(-int64(t.place)*bytes, int64(t.Size)*bytes), t.root)
}

func (t tree) gatherBlocks(send, recvBlock buffer) {
	packed := t.packedBlocks(send.Size())
	t.Copy(packed.of(t.Rank), send)
	t.gather(packed)
	if t.Rank == t.root {
		move(t.Team, run(recvBlock, 0, t.root), packed.span(0, t.root)[0])
		move(t.Team, run(recvBlock, t.root, t.Size-t.root), packed.span(t.root, t.Size-t.root)[0])
	}
}

func (t tree) scatterBlocks(sendBlock, recv buffer) {
	if t.Rank != t.root {
		packed := t.packedBlocks(recv.Size())
		t.scatter(packed)
		t.Copy(recv, packed.of(t.Rank))
		return
	}
	packed := t.packedBlocks(sendBlock.Size())
	move(t.Team, packed.span(0, t.root)[0], run(sendBlock, 0, t.root))
	move(t.Team, packed.span(t.root, t.Size-t.root)[0], run(sendBlock, t.root, t.Size-t.root))
	t.scatter(packed)
	move(t.Team, recv, run(sendBlock, t.root, 1))
}
