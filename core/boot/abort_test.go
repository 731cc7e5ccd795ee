package boot

import (
	"net/netip"
	"strings"
	"sync"
	"testing"

	"dunlin/fabric/sys/descriptor"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"
)

func TestAnAbortReachesEveryRankAndOtherDatagramsAreIgnored(t *testing.T) {
	const size, aborter = 10, 8
	type abort struct{ rank, status int }
	received := make(chan abort, 10*size)
	var listeners []*abortListener
	var ranks sync.WaitGroup
	for rank, job := range InProcess(size) {
		a := &abortListener{job: job}
		require.NoError(t, a.listen("127.0.0.1", func(status int) { received <- abort{rank, status} }))
		defer a.stop()
		listeners = append(listeners, a)
		ranks.Go(func() { assert.NoError(t, job.Barrier()) })
	}
	ranks.Wait()

	entry, err := listeners[0].job.Get(0, abortKey(0))
	require.NoError(t, err)
	secret, address, _ := strings.Cut(entry, "@")
	for _, other := range []string{"", secret, secret + "12", strings.ToLower(secret) + "1", strings.Repeat(secret, 100)} {
		require.NoError(t, unix.Sendto(listeners[1].socket, []byte(other), 0, descriptor.Sockaddr(netip.MustParseAddrPort(address))))
	}
	listeners[aborter].forward(7)
	for reached := map[int]bool{}; len(reached) < size; {
		r := <-received
		require.Equal(t, 7, r.status)
		reached[r.rank] = true
	}
}
