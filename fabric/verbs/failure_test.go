//go:build softroce

package verbs

import (
	"os/exec"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dunlin/fabric"
)

var shortTimeouts = []string{"DUNLIN_VERBS_TIMEOUT=13", "DUNLIN_DEAD_HOST_S=2"}

func shell(t *testing.T, script string) {
	output, err := exec.Command("sh", "-ec", script).CombinedOutput()
	require.NoError(t, err, string(output))
}

func TestKeyOpensOnlyItsMemoryAndOnlyWhileExposed(t *testing.T) {
	t.Parallel()
	for _, hidden := range []bool{true, false} {
		ranks := setup{}.open(t, 2)
		a, memory := ranks[0], make([]byte, 200)
		key, release := ranks[1].exposeWindow(memory[:100])
		a.put(1, []byte{1}, key, 0)
		settle(t, a)
		offset := uintptr(100)
		if hidden {
			release()
			offset = 1
		}
		a.put(1, []byte{2}, key, offset)
		settle(t, a)
		require.Len(t, a.errors, 1)
		assert.ErrorContains(t, a.errors[0], "remote access error")
		a.errors = nil
		assert.Regexp(t, `^cannot talk to rank 1 on guest through rxe0:1: remote access error .*It does not expose that memory`, a.failure())
		assert.Equal(t, append([]byte{1}, make([]byte, 199)...), memory)
		ranks[1].vanish(t)
	}
}

func TestDeadPeerIsNoticedWithNoTraffic(t *testing.T) {
	t.Parallel()
	ranks := setup{settings: shortTimeouts}.open(t, 2)
	join(t, ranks[0], ranks[1])
	ranks[1].vanish(t)
	cause := ranks[0].failure()
	assert.Regexp(t, `^cannot talk to rank 1 on guest through rxe0:1: transport retry counter exceeded .*That rank or its host has died`, cause)
	assert.ErrorAs(t, cause, new(fabric.Gone))
}

// The frame may be what lets the rank print why the job failed.
func TestAbortWaitsForFramesThatHaveCome(t *testing.T) {
	t.Parallel()
	ranks := setup{}.open(t, 2)
	a, b := ranks[0], ranks[1]
	join(t, a, b)
	require.True(t, a.trySend(1, 8))
	a.Abort(7)
	pollUntil(t, func() (both bool) {
		b.locked(func() {
			b.catchUp(false)
			both = b.Aborting() && b.inbox.Len() > 0
		})
		return both
	})
	require.Equal(t, 1, b.Poll(b))
	require.Zero(t, b.status)
	require.Zero(t, b.Poll(b))
	require.Equal(t, 7, b.status)
}

func TestUnansweredCall(t *testing.T) {
	t.Parallel()
	ranks := setup{settings: shortTimeouts, adjust: func(f *Fabric) { f.setup.JobKey[15] = byte(f.self) }}.open(t, 2) // as if of two jobs
	require.True(t, ranks[0].trySend(1, 8))
	assert.Regexp(t, `^cannot talk to rank 1 on guest through rxe0:1: it has not answered a call within DUNLIN_DEAD_HOST_S=2 seconds.*DUNLIN_VERBS_GID`, ranks[0].failure())
	ranks[1].locked(func() { assert.Empty(t, ranks[1].byQP) })
}

func TestCallerWaitsWhileOthersAnswer(t *testing.T) {
	t.Parallel()
	const size, slow = 6, 1
	ranks := setup{settings: shortTimeouts}.open(t, size)
	ranks[slow].locked(func() {
		require.True(t, ranks[0].trySend(slow, 8))
		for _, r := range ranks[slow+1:] {
			time.Sleep(time.Second)
			join(t, ranks[0], r)
		}
	})
	pollUntil(t, func() bool { return ranks[slow].frames == 1 }, ranks[0], ranks[slow])
}

func TestAnAnswerForgivesTheSearchForPorts(t *testing.T) {
	f, l := &Fabric{unresolved: time.Minute}, new(link)
	require.Equal(t, time.Minute, f.silenceOf(l))
	f.answered++
	require.Zero(t, f.silenceOf(l))
}

// The kernel takes a second to find that an address is not there.
func TestManyPortsThatCannotBeFound(t *testing.T) {
	t.Parallel()
	const size = 9
	ranks := setup{settings: shortTimeouts, devices: []string{"rxe1"}}.open(t, 1)
	r := ranks[0]
	r.locked(func() {
		r.links = make([]*link, size)
		for p := fabric.Peer(1); p < size; p++ {
			absent := r.own
			absent.GID[15] = 100 + byte(p)
			r.introduce(p, absent)
			_, err := r.connect(p)
			require.NoError(t, err)
		}
	})
	assert.Regexp(t, `has not answered a call.*198.51.100.1 has no route to it.*ibv_create_ah`, r.failure())
	r.locked(func() { assert.Equal(t, firstRedial, r.links[1].pause, "it gave up after one round") })
	r.vanish(t)
}

func TestPortGoesDown(t *testing.T) {
	t.Parallel()
	shell(t, "ip link add cable type dummy; ip addr add 203.0.113.1/24 dev cable; ip link set cable up; rdma link add rxe9 type rxe netdev cable")
	t.Cleanup(func() { shell(t, "ip link del cable") })
	ranks := setup{settings: shortTimeouts, devices: []string{"rxe9"}}.open(t, 4)
	caller, idle, unused := ranks[0], ranks[1], ranks[3]
	join(t, idle, ranks[2])
	shell(t, "ip link set cable down")
	require.True(t, caller.trySend(unused.self, 8))
	assert.Regexp(t, `rxe9:1.*(has gone|has been) down.*check its cable`, caller.failure())
	for _, r := range ranks[1:3] {
		assert.EqualError(t, r.failure(), "device rxe9:1 on guest has failed: its port has been down for DUNLIN_DEAD_HOST_S=2 seconds: check its cable and its switch")
		r.vanish(t)
	}
	pollUntil(t, func() (over bool) {
		unused.locked(func() { over = !unused.portDown.Pending() })
		return over
	})
}
