package control_test

import (
	"errors"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dunlin/core/boot"
	"dunlin/fabric"
	"dunlin/fabric/control"
	"dunlin/fabric/sys/futex"
)

const longEnough = time.Minute

var errCut = errors.New("the cable is cut")

// A rank is a Control with one fabric, and the errors with which it has ended the job.
type rank struct {
	*control.Member
	control  *control.Control
	failures chan error
}

func newRank(t *testing.T, job fabric.Job, transport control.Transport) rank {
	r := rank{failures: make(chan error, 10)}
	r.control = control.New(control.Config{Job: job, Wakeup: new(futex.Event), Fail: func(cause error) { r.failures <- cause }})
	r.Member = r.control.Join(transport)
	t.Cleanup(r.Leave)
	return r
}

// events notes what Deliver hands over.
type events struct {
	control.Discard
	lost    []fabric.Peer
	aborted []int
}

func (e *events) Lost(p fabric.Peer, _ error) { e.lost = append(e.lost, p) }
func (e *events) Aborted(status int)          { e.aborted = append(e.aborted, status) }

func TestFirstLossEndsTheJobWithoutAPoll(t *testing.T) {
	r := newRank(t, nil, control.Transport{})
	r.Lost(1, errCut)
	r.Lost(2, errors.New("a later one"))
	r.Leave()
	require.Len(t, r.failures, 1)
	require.Equal(t, errCut, <-r.failures)
}

func TestWhatWaitsForTheGracePeriod(t *testing.T) {
	symptom, afterAbort, closing, aborting := newRank(t, nil, control.Transport{}), newRank(t, nil, control.Transport{}),
		newRank(t, nil, control.Transport{}), newRank(t, nil, control.Transport{})
	start := time.Now()
	closing.Lost(1, fabric.Symptom{Cause: errCut})
	closing.Leave()
	aborting.Lost(1, fabric.Symptom{Cause: errCut})
	aborting.Abort(1)
	symptom.Lost(1, fabric.Symptom{Cause: errCut})
	afterAbort.HeardAbort(1)
	afterAbort.Lost(1, errCut)

	var waiting sync.WaitGroup
	var early atomic.Int32
	for _, r := range []rank{symptom, afterAbort} {
		waiting.Go(func() {
			if assert.ErrorIs(t, <-r.failures, errCut); time.Since(start) < fabric.Grace {
				early.Add(1)
			}
		})
	}
	waiting.Wait()
	require.Zero(t, early.Load())
	time.Sleep(fabric.Grace / 6)
	require.Empty(t, closing.failures)
	require.Empty(t, aborting.failures)
}

func TestSurvivedLossReachesEveryFabricOnce(t *testing.T) {
	var dropped []fabric.Peer
	transport := control.Transport{Drop: func(p fabric.Peer, _ error) { dropped = append(dropped, p) }}
	r := newRank(t, nil, transport)
	other := r.control.Join(transport)
	defer other.Leave()
	r.control.SurviveLosses()
	r.Wakeup().Arm()
	r.Lost(5, errCut)
	other.Lost(5, errCut)
	require.False(t, r.Wakeup().Armed())
	var got events
	other.Deliver(&got)
	r.Deliver(&got)
	require.Equal(t, events{lost: []fabric.Peer{5}}, got)
	require.Equal(t, []fabric.Peer{5, 5}, dropped)
	require.Empty(t, r.failures)

	r.Failed(errCut)
	require.Equal(t, errCut, <-r.failures, "no process survives the failure of its device")
}

func TestAbortReachesEveryRankInFewNotices(t *testing.T) {
	const size, status = 37, 7
	ranks := make([]rank, size)
	var notices atomic.Int32
	for i, job := range boot.InProcess(size) {
		ranks[i] = newRank(t, job, control.Transport{AbortPeer: func(p fabric.Peer, status int) {
			notices.Add(1)
			ranks[p].HeardAbort(status)
		}})
	}
	ranks[30].Abort(status)
	for _, r := range ranks {
		require.Eventually(t, func() bool {
			var got events
			r.Deliver(&got)
			return slices.Equal(got.aborted, []int{status})
		}, longEnough, time.Millisecond)
	}
	for _, r := range ranks {
		r.Leave()
	}
	require.EqualValues(t, 2*(size-1), notices.Load(), "one each way on each edge of the tree")
}

func TestAbortWaitsForItsNoticesButNotForEver(t *testing.T) {
	var sent atomic.Bool
	newRank(t, nil, control.Transport{AbortConnected: func(int) {
		time.Sleep(time.Millisecond)
		sent.Store(true)
	}}).Abort(1)
	require.True(t, sent.Load())

	stuck := make(chan struct{})
	defer close(stuck)
	newRank(t, nil, control.Transport{AbortConnected: func(int) { <-stuck }}).Abort(1)
}

func TestHostsWatchEachOtherInARing(t *testing.T) {
	for _, test := range []struct {
		hosts     []int
		deadAfter time.Duration
		want      map[int]fabric.Peer
	}{
		{[]int{0, 1, 0, 2, 1}, time.Hour, map[int]fabric.Peer{0: 1, 1: 3, 3: 0}},
		{[]int{0, 0}, time.Hour, map[int]fabric.Peer{}},
		{[]int{0, 1}, 0, map[int]fabric.Peer{}},
	} {
		watches := map[int]fabric.Peer{}
		for i, job := range boot.InProcessOn(test.hosts) {
			r := newRank(t, job, control.Transport{WatchHost: func(p fabric.Peer) error {
				watches[i] = p
				return nil
			}})
			require.NoError(t, r.WatchPeers(test.deadAfter))
		}
		require.Equal(t, test.want, watches)
	}
}

func TestHeartbeatGoesOnUntilTheFabricLeaves(t *testing.T) {
	var beats atomic.Int32
	r := newRank(t, nil, control.Transport{Heartbeat: func() { beats.Add(1) }})
	require.NoError(t, r.WatchPeers(4*time.Millisecond))
	require.Eventually(t, func() bool { return beats.Load() >= 3 }, longEnough, time.Millisecond)
	r.Leave()
	last := beats.Load()
	time.Sleep(20 * time.Millisecond)
	require.Equal(t, last, beats.Load())
}
