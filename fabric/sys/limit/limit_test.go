package limit

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"
)

func TestAGapCountsAsAShortOne(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l := New(time.Second)
		time.Sleep(time.Hour)
		require.Equal(t, time.Second-longestGap, l.Left())
		resumed := time.Now()
		for !l.Expired() {
			time.Sleep(l.Next())
		}
		require.Equal(t, time.Second-longestGap, time.Since(resumed))
		require.True(t, new(Limit).Expired())
	})
}

func TestTimers(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		began, stopped := time.Now(), AfterFunc(time.Second, func() { t.Error("a stopped timer expired") })
		require.True(t, stopped.Stop())
		timer := NewTimer(1234 * time.Millisecond)
		<-timer.C
		require.Equal(t, 1234*time.Millisecond, time.Since(began))
		require.False(t, timer.Stop())

		ctx, cancel := WithTimeout(t.Context(), time.Second)
		defer cancel()
		<-ctx.Done()
		require.Equal(t, context.DeadlineExceeded, context.Cause(ctx))
	})
}
