package coll

import (
	"dunlin/core/sched"
	"dunlin/fabric/sys/mem"
)

// transposesByHost reports whether an alltoall should make one message for each pair of hosts.
// A leader then handles all of its host's data, which must be little.
func transposesByHost(t sched.Team, blockBytes int64) bool {
	l := t.Layout()
	if l == nil || blockBytes == 0 {
		return false
	}
	most := int64(l.Most)
	stillTiny := l.Hosts() > 4*window && most*most*blockBytes <= bruckLimit // fewer rounds gain more
	return most*blockBytes <= 4<<10 && most*blockBytes*int64(t.Size) <= 8<<20 && !stillTiny
}

func alltoallByHost(t sched.Team, sendBlock, recvBlock buffer) {
	h := byHost(t, 0)
	sendRow, recvRow := run(sendBlock, 0, t.Size), run(recvBlock, 0, t.Size)
	if !h.leads() {
		Gather(h.within, sendRow, buffer{}, h.leader)
		Scatter(h.within, buffer{}, recvRow, h.leader)
		return
	}
	places := h.within.Size
	rows, tiles := scratchBlocks(t, places, recvRow.Size()), scratchBlocks(t, t.Size, int64(places)*recvBlock.Size())
	Gather(h.within, sendRow, rows, h.leader)
	h.retile(rows, tiles, true)
	// The two blocks of scratch change roles, as soon as their contents have been used.
	arrived, results := rows.Slice(0, tiles.Count), tiles.Slice(0, rows.Count)
	exchange(h.across, h.hostPieces(tiles).of, h.hostPieces(arrived).of)
	h.retile(results, arrived, false)
	Scatter(h.within, results, recvRow, h.leader)
}

// retile copies a host's outgoing blocks from rows to tiles, or its incoming ones back, in one step.
// Both are scratch, which never moves.
// A row has a rank's blocks. A tile has those between two hosts, by sender and then by receiver.
func (h *hosts) retile(rows, tiles buffer, outgoing bool) {
	l, places := h.Layout, h.within.Size
	ranks, bytes := l.Start(l.Hosts()), int(tiles.Count)/places
	block := func(b buffer, index int) []byte { return mem.Bytes(b.Addr+uintptr(index*bytes), bytes) }
	h.within.Call(func() error {
		for host := range l.Hosts() {
			tile := l.Start(host) * places
			for there := range l.Size(host) {
				for here := range places {
					if inRow := block(rows, here*ranks+l.Rank(host, there)); outgoing {
						copy(block(tiles, tile+here*l.Size(host)+there), inRow)
					} else {
						copy(inRow, block(tiles, tile+there*places+here))
					}
				}
			}
		}
		return nil
	})
}
