package boot

import (
	"net/netip"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"
)

func TestAlarmReachesEveryRankAndIgnoresStrays(t *testing.T) {
	const size, aborter = 10, 8
	type ringing struct{ rank, status int }
	rung := make(chan ringing, 10*size)
	var alarms []*alarm
	var ranks sync.WaitGroup
	for rank, job := range InProcess(size) {
		a := &alarm{job: job}
		require.NoError(t, a.set("127.0.0.1", func(status int) { rung <- ringing{rank, status} }))
		defer a.stop()
		alarms = append(alarms, a)
		ranks.Go(func() { assert.NoError(t, job.Barrier()) })
	}
	ranks.Wait()

	entry, err := alarms[0].job.Get(0, alarmKey(0))
	require.NoError(t, err)
	secret, address, _ := strings.Cut(entry, "@")
	for _, stray := range []string{"", secret, secret + "12", strings.ToLower(secret) + "1", strings.Repeat(secret, 100)} {
		require.NoError(t, unix.Sendto(alarms[1].socket, []byte(stray), 0, socketAddress(netip.MustParseAddrPort(address))))
	}
	alarms[aborter].spread(7)
	for reached := map[int]bool{}; len(reached) < size; {
		r := <-rung
		require.Equal(t, 7, r.status)
		reached[r.rank] = true
	}
}
