package futex

import (
	"runtime"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// A lost wake-up makes these tests hang.
const forever = 24 * time.Hour

func TestAWakeBetweenArmAndSleepIsNotLost(t *testing.T) {
	var wakeup Event
	wakeup.Wake()
	require.Zero(t, wakeup, "nobody was listening")

	slow := wakeup.Arm()
	require.Equal(t, slow, wakeup.Arm())
	wakeup.Wake()
	require.NotEqual(t, slow, wakeup.Arm(), "another thread arming again must not hide the wake-up")
	wakeup.Sleep(slow, forever)
}

func TestSleepEndsAtItsTimeout(t *testing.T) {
	var wakeup Event
	ticket := wakeup.Arm()
	wakeup.Sleep(ticket, time.Microsecond)
	require.Equal(t, ticket, wakeup.Arm())
}

func TestAnEventWakesEverySleeper(t *testing.T) {
	const threads, rounds = 4, 2000
	var wakeup Event
	var turn atomic.Int32
	var group sync.WaitGroup
	for thread := range int32(threads) {
		group.Go(func() {
			for mine := thread; mine < threads*rounds; mine += threads {
				for ticket := wakeup.Arm(); turn.Load() != mine; ticket = wakeup.Arm() {
					wakeup.Sleep(ticket, forever)
				}
				turn.Add(1)
				wakeup.Wake()
			}
		})
	}
	group.Wait()
	require.EqualValues(t, threads*rounds, turn.Load())
}

func TestMutexExcludes(t *testing.T) {
	const threads, rounds = 6, 5000
	var mutex Mutex
	var group sync.WaitGroup
	count := 0
	for range threads {
		group.Go(func() {
			for i := range rounds {
				mutex.Lock()
				seen := count
				if i%64 == 0 {
					runtime.Gosched()
				}
				count = seen + 1
				mutex.Unlock()
			}
		})
	}
	group.Wait()
	require.Equal(t, threads*rounds, count)
	require.EqualValues(t, Free, mutex)
}

func TestMutexShowsThatItIsWanted(t *testing.T) {
	var mutex Mutex
	mutex.Lock()
	require.False(t, mutex.Wanted())
	var group sync.WaitGroup
	group.Go(mutex.Lock)
	for !mutex.Wanted() {
		runtime.Gosched()
	}
	mutex.Unlock()
	group.Wait()
	require.NotEqualValues(t, Free, mutex)
}

func TestAnEventWorksAcrossItsWrap(t *testing.T) {
	wakeup := Event(1<<32 - 4)
	for range 4 {
		ticket := wakeup.Arm()
		require.NotZero(t, ticket, "sleepers take 0 for no ticket")
		wakeup.Wake()
		require.False(t, wakeup.Armed())
		wakeup.Sleep(ticket, forever)
	}
}
