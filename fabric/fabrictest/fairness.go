package fabrictest

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"dunlin/fabric"
)

// manyToOne connects every other end to the first, which from then on takes one frame a poll.
func manyToOne(ends []*end) (receiver *end, senders []*end) {
	receiver, senders = ends[0], ends[1:]
	for _, sender := range senders { // connecting may take any number of polls
		sender.send(0)
	}
	receiver.receiveUntil(len(senders))
	receiver.onFrame = func(fabric.Peer) bool { return false }
	return receiver, senders
}

// fillQueues floods the first end until a pause makes no more room, so that what was sent has had time to arrive.
func fillQueues(senders []*end) {
	for more := true; more; {
		more = false
		time.Sleep(time.Millisecond)
		for _, sender := range senders {
			before := sender.sent[0]
			sender.flood(0)
			more = more || sender.sent[0] > before
		}
	}
}

// evenShares keeps every sender's queue full. Each must get over a quarter of an even share.
func evenShares(t *testing.T, ends []*end) {
	const polls = 1200 // many times the longest burst that a fabric takes from one sender
	receiver, senders := manyToOne(ends)
	for poll := range polls {
		if poll%4 == 0 {
			fillQueues(senders)
		}
		for _, sender := range senders {
			sender.flood(0)
		}
		receiver.await(receiver.poll)
	}
	for _, sender := range senders {
		t.Logf("rank %d got %d frames through", sender.self, receiver.received[sender.self])
		require.Greater(t, receiver.received[sender.self], polls/len(senders)/4)
	}
}

// noStarvation has each sender in turn send one frame while the others keep their queues full. It counts the
// frames that are sent after that one and delivered before it. A fabric that starves a peer lets them do so for ever.
func noStarvation(t *testing.T, ends []*end) {
	const mostOvertaking = 1000
	receiver, senders := manyToOne(ends)
	for i, quiet := range senders {
		others := slices.Delete(slices.Clone(senders), i, i+1)
		fillQueues(others)
		quiet.send(0)
		sentBefore, overtaking := map[fabric.Peer]int{}, 0
		for _, sender := range senders {
			sentBefore[sender.self] = sender.sent[0]
		}
		receiver.onFrame = func(from fabric.Peer) bool {
			if receiver.received[from] > sentBefore[from] {
				overtaking++
			}
			return false
		}
		for receiver.received[quiet.self] < quiet.sent[0] {
			require.Less(t, overtaking, mostOvertaking, "rank %d is starved", quiet.self)
			fillQueues(others)
			receiver.await(receiver.poll)
		}
		t.Logf("%d frames overtook rank %d's", overtaking, quiet.self)

		receiver.onFrame = nil
		for _, sender := range senders {
			receiver.await(func() bool {
				for receiver.poll() {
				}
				return receiver.received[sender.self] == sender.sent[0]
			})
		}
	}
}
