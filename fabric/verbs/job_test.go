//go:build softroce

// These tests need the devices of tools/testbed/softroce-vm. ctests/verbs builds them, and runs them there.

package verbs

import (
	"os"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dunlin/core/boot"
	"dunlin/fabric"
	"dunlin/fabric/control"
	"dunlin/fabric/driver"
	"dunlin/fabric/sys/futex"
	"dunlin/tools/mpitest"
)

// A rank is a fabric, and what it has had to say.
type rank struct {
	*Fabric
	failures chan error
	warnings chan string
	frames   int
	pending  int     // completions
	errors   []error // of those
	status   int     // of an abort
	gone     bool    // closed, or killed
}

// A setup is how to open a job.
type setup struct {
	settings []string // NAME=value
	devices  []string // in turn
	adjust   func(f *Fabric)
}

var lossy = setup{devices: []string{"rxe1", "rxe2"}, settings: []string{"DUNLIN_VERBS_TIMEOUT=13", "DUNLIN_VERBS_CHUNK_KIB="}}

// open fails the test at its end if a rank has a failure or a warning that the test has not taken.
func (s setup) open(t testing.TB, size int) []*rank {
	var ranks []*rank
	jobs := boot.InProcess(size)
	for i, job := range jobs {
		device := "rxe0"
		if s.devices != nil {
			device = s.devices[i%len(s.devices)]
		}
		getenv := mpitest.Getenv(slices.Concat(os.Environ(), []string{"DUNLIN_VERBS_DEVICE=" + device}, s.settings)...)
		r := &rank{failures: make(chan error, 1), warnings: make(chan string, size)}
		network, err := open(driver.Setup{
			Job: job, Getenv: getenv, JobKey: [16]byte{1, 2, 3}, Required: true, Reaches: func(fabric.Peer) bool { return true },
			Control: control.New(control.Config{Job: job, Wakeup: new(futex.Event), Fail: func(cause error) { r.failures <- cause }}),
			Warn:    func(text string) { r.warnings <- text },
		})
		require.NoError(t, err)
		if r.Fabric = network.(*Fabric); s.adjust != nil {
			r.locked(func() { s.adjust(r.Fabric) })
		}
		ranks = append(ranks, r)
	}
	var meeting sync.WaitGroup
	for _, job := range jobs {
		meeting.Go(func() { assert.NoError(t, job.Barrier()) })
	}
	meeting.Wait()
	t.Cleanup(func() {
		for _, r := range ranks {
			if !r.gone {
				assert.NoError(t, r.Close())
			}
			assert.Empty(t, r.warnings)
			assert.Empty(t, r.errors)
			if len(r.failures) > 0 {
				t.Error(<-r.failures)
			}
		}
	})
	return ranks
}

func (r *rank) locked(body func()) {
	r.Thread.Lock()
	defer r.Thread.Unlock()
	body()
}

// vanish is the end of a process that was killed.
func (r *rank) vanish(t *testing.T) {
	r.Leave()
	r.gone = true
	require.NoError(t, r.release())
}

func (r *rank) Frame(fabric.Peer, []byte) bool {
	r.frames++
	return true
}
func (r *rank) Lost(fabric.Peer, error) {}
func (r *rank) Aborted(status int)      { r.status = status }

func (r *rank) Complete(err error) {
	if r.pending--; err != nil {
		r.errors = append(r.errors, err)
	}
}

func (r *rank) Close() error {
	r.gone = true
	return r.Fabric.Close()
}

func (r *rank) exposeWindow(memory []byte) (fabric.Key, func()) {
	return r.Expose(fabric.Region{Use: fabric.Window, Buffer: memory})
}

func (r *rank) put(p fabric.Peer, data []byte, key fabric.Key, offset uintptr) {
	r.Move(fabric.Transfer{Peer: p, Key: key, Offset: offset, Local: data, Done: r.expect()})
}

func (r *rank) get(p fabric.Peer, room []byte, key fabric.Key, offset uintptr) {
	r.Move(fabric.Transfer{Peer: p, Key: key, Offset: offset, Local: room, Get: true, Done: r.expect()})
}

// expect counts a completion to come.
func (r *rank) expect() fabric.Completion {
	r.pending++
	return r
}

func (r *rank) trySend(to fabric.Peer, bytes int) bool {
	if _, err := r.Connect(to); err != nil || r.Reserve(to, bytes) == nil {
		return false
	}
	r.Commit(to)
	return true
}

const longEnough = time.Minute

// pollUntil polls only the given ranks.
func pollUntil(t testing.TB, done func() bool, ranks ...*rank) {
	t.Helper()
	for deadline := time.Now().Add(longEnough); !done(); {
		worked := 0
		for _, r := range ranks {
			worked += r.Poll(r)
		}
		if worked == 0 {
			require.True(t, time.Now().Before(deadline), "it did not happen")
			time.Sleep(200 * time.Microsecond)
		}
	}
}

func settle(t testing.TB, ranks ...*rank) {
	t.Helper()
	pollUntil(t, func() bool {
		pending := 0
		for _, r := range ranks {
			pending += r.pending
		}
		return pending == 0
	}, ranks...)
}

func join(t *testing.T, a, b *rank) {
	before := b.frames
	require.True(t, a.trySend(b.self, 8))
	_, err := b.Connect(a.self)
	require.NoError(t, err)
	pollUntil(t, func() bool { return b.frames > before }, a, b)
}

// failure waits with no polling, as for a program that computes.
func (r *rank) failure() error {
	select {
	case cause := <-r.failures:
		return cause
	case <-time.After(longEnough):
		return nil
	}
}

func pattern(size int, seed byte) []byte {
	data := make([]byte, size)
	for i := range data {
		data[i] = byte(i*7+i>>9) + seed
	}
	return data
}

// transfer begins to move data directly, and returns where it goes.
func transfer(from, to *rank, data []byte) []byte {
	room := make([]byte, len(data))
	transferInto(from, to, data, room)
	return room
}

func transferInto(from, to *rank, data, room []byte) {
	key, _ := to.Expose(fabric.Region{Use: fabric.Destination, Buffer: room, Peer: from.self, Done: to.expect()})
	from.put(to.self, data, key, 0)
}
