package futex

import (
	"math/rand/v2"
	"runtime"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// biasedTo returns a free lock whose bias the thread has.
func biasedTo(t testing.TB, thread uintptr) *BiasedLock {
	if registerForFences(); !canFenceThreads() {
		t.Skip("the kernel refuses membarrier")
	}
	l := new(BiasedLock)
	require.True(t, regains(l, thread))
	return l
}

// regains makes enough calls to earn the bias, and reports whether they did.
func regains(l *BiasedLock, thread uintptr) bool {
	for range longStreak {
		l.Enter(thread)
		l.Unlock()
	}
	return l.TryEnter(thread) && l.TryLeave()
}

func TestBiasPassesBetweenThreads(t *testing.T) {
	l := biasedTo(t, 1)
	require.False(t, l.TryEnter(2))
	l.Lock()
	require.False(t, l.TryEnter(1))
	require.False(t, l.TryLeave())
	l.Unlock()
	require.True(t, regains(l, 1))
	require.True(t, regains(l, 2))
	require.False(t, l.TryEnter(1))
}

func TestTakerWaitsForTheThreadInside(t *testing.T) {
	for _, givesUp := range []bool{false, true} {
		l := biasedTo(t, 1)
		require.True(t, l.TryEnter(1))
		require.False(t, l.Wanted())
		if givesUp {
			l.Unbias()
		}
		require.False(t, l.TryLock())
		left := false
		var taker sync.WaitGroup
		taker.Go(func() {
			l.Enter(2)
			assert.True(t, left)
			l.Unlock()
		})
		for !l.Wanted() {
			runtime.Gosched()
		}
		time.Sleep(time.Millisecond)
		left = true
		l.Unlock()
		taker.Wait()
	}
}

func TestDeniedBias(t *testing.T) {
	l := biasedTo(t, 1)
	l.MayBias = func(thread uintptr) bool { return thread == 2 }
	l.Enter(1)
	l.Unbias()
	l.Unlock()
	require.False(t, regains(l, 1))
	require.True(t, regains(l, 2))
}

func TestAlternatingThreadsSeldomRevoke(t *testing.T) {
	const entries = 200_000
	for _, run := range []int{1, shortStreak, shortStreak + 1, longStreak + 1} {
		l, start := biasedTo(t, 1), time.Now()
		for i := range entries {
			l.Enter(uintptr(1 + i/run%2))
			l.Unlock()
		}
		// Each pause of this test's, such as a wait for the processor, may excuse two more.
		assert.LessOrEqual(t, l.revocations, entries/longStreak+2*int(time.Since(start)/contestedWithin+1), "in runs of %d", run)
	}
}

func TestNoBiasOnceMembarrierIsRefused(t *testing.T) {
	l, kernels := biasedTo(t, 1), membarrier
	membarrier = func(uintptr) bool { return false }
	defer func() { membarrier = kernels }()
	require.False(t, regains(l, 2))
	require.False(t, regains(l, 1))
}

func TestUsed(t *testing.T) {
	l := biasedTo(t, 1)
	for _, thread := range []uintptr{1, 2} {
		l.Enter(thread)
		l.Unlock()
		require.True(t, l.Used())
		require.False(t, l.Used())
	}
	l.Lock()
	require.Zero(t, l.Holder())
	l.Unlock()
	require.False(t, l.Used())
}

// Threads enter in bursts, so that the bias is often granted, and revoked while it is in use.
func TestBiasedLockExcludes(t *testing.T) {
	const threads, revocations = 4, 500
	l := biasedTo(t, 1)
	var all sync.WaitGroup
	var total int
	var each [threads]int
	for thread := range uintptr(threads) { // 0 calls Lock
		all.Go(func() {
			random := rand.New(rand.NewPCG(uint64(thread), 1))
			for enough := false; !enough; time.Sleep(time.Duration(random.IntN(100)) * time.Microsecond) {
				for range 1 + random.IntN(8*longStreak)*min(int(thread), 1) {
					l.Enter(thread)
					seen := total
					CurrentThread() // takes a moment
					total, each[thread] = seen+1, each[thread]+1
					l.Unlock()
				}
				l.Lock()
				enough = l.revocations >= revocations
				l.Unlock()
			}
		})
	}
	all.Wait()
	require.Equal(t, each[0]+each[1]+each[2]+each[3], total)
}

func BenchmarkBiasedEntry(b *testing.B) {
	l := biasedTo(b, 1)
	for range b.N {
		if !l.TryEnter(1) || !l.TryLeave() {
			b.Fatal("the bias has gone")
		}
	}
}
