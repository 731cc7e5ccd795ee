package coll

import (
	"dunlin/core/sched"
)

// In round k of an exchange, ranks whose numbers add up to k swap blocks, so no rank is wanted by
// two at once. Ranks may put their fences between any rounds: both sides of the earliest unfinished
// swap have always started it.

// exchange swaps a block with every rank. A block that is both sent and received leaves from a copy.
func exchange(t sched.Team, sends, recvs blocks) {
	var stage buffer
	var staged int64
	inFlight := 0
	for round := range t.Size {
		peer := wrap(round-t.Rank, t.Size)
		send, recv := sends(peer), recvs(peer)
		bytes := send.Size()
		if peer == t.Rank || bytes == 0 && recv.Size() == 0 {
			continue
		}
		inPlace := send == recv
		if inPlace && stage.Count == 0 {
			stage = t.ScratchBytes(stageSize(t, sends))
		}
		if inFlight == window || inPlace && staged+bytes > stage.Count {
			t.Fence()
			inFlight, staged = 0, 0
		}
		if inPlace {
			send = stage.Slice(staged, bytes)
			staged += bytes
			t.Copy(send, recv)
		}
		if bytes > 0 && recv.Size() > 0 {
			t.Swap(send, recv, peer)
		} else {
			sendIfAny(t, send, peer)
			receiveIfAny(t, recv, peer)
		}
		inFlight++
	}
	move(t, recvs(t.Rank), sends(t.Rank))
	t.Fence()
}

// stageSize has room for many small blocks or one large one: programs work in place to save memory.
func stageSize(t sched.Team, sends blocks) int64 {
	var total, largest int64
	for peer := range t.Size {
		if bytes := sends(peer).Size(); peer != t.Rank {
			total, largest = min(total+bytes, 64<<10), max(largest, bytes)
		}
	}
	return max(total, largest)
}

// interExchange swaps a block with every rank of the other group.
func interExchange(s *sched.Schedule, sends, recvs blocks) {
	local, remote := s.Local(), s.Remote()
	rounds := max(local.Size, remote.Size)
	for round := range rounds {
		if round > 0 && round%window == 0 {
			s.Fence()
		}
		if peer := wrap(round-local.Rank, rounds); peer < remote.Size {
			sendIfAny(remote, sends(peer), peer)
			receiveIfAny(remote, recvs(peer), peer)
		}
	}
	s.Fence()
}
