//go:build softroce

package verbs

import (
	"bytes"
	"cmp"
	"os/exec"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"dunlin/fabric"
	"dunlin/fabric/fabrictest"
	"dunlin/fabric/verbs/ibv"
)

const pinFrom = 128 << 10 // the default

func (s setup) fabrics(t *testing.T, size int) (ranks []fabrictest.Rank) {
	for _, r := range s.open(t, size) {
		ranks = append(ranks, fabrictest.Rank{Fabric: r, Control: r.setup.Control, Kill: func() { r.vanish(t) }})
	}
	return ranks
}

func (s setup) contract(t *testing.T) { fabrictest.Run(t, s.fabrics) }

func TestContract(t *testing.T) { setup{}.contract(t) }

func TestContractWithOneCredit(t *testing.T) {
	setup{settings: []string{"DUNLIN_VERBS_CREDITS=1"}}.contract(t)
}

// Omni-Path's verbs is like that.
func TestContractWithNothingInline(t *testing.T) {
	setup{adjust: func(f *Fabric) { f.inline = 0 }}.contract(t)
}

func TestContractWithPacketLoss(t *testing.T) {
	lossy.contract(t)
	statistics, err := exec.Command("tc", "-s", "qdisc", "show", "dev", "veth1").Output()
	require.NoError(t, err)
	require.Regexp(t, `dropped [1-9]`, string(statistics))
}

func TestLinksAreLazyAndCallsMayCross(t *testing.T) {
	const size = 6
	ranks := lossy.open(t, size+1)
	for _, r := range ranks[:size] {
		for p := range fabric.Peer(size) {
			require.True(t, r.trySend(p, 100))
		}
	}
	for _, r := range ranks[:size] {
		pollUntil(t, func() bool { return r.frames == size && !r.connecting() }, r)
		r.locked(func() { assert.Len(t, r.byQP, size) })
	}
	ranks[size].locked(func() { assert.Empty(t, ranks[size].byQP) })
}

// Together the senders have more credit than the receiver has buffers.
func TestReceiverThatIsAwayHoldsUpNobody(t *testing.T) {
	ranks := setup{}.open(t, 7)
	away, sent := ranks[0], 0
	for _, r := range ranks[1:] {
		for range r.credits {
			pollUntil(t, func() bool { return r.trySend(0, 1000) }, r)
			sent++
		}
		require.False(t, r.trySend(0, 1000))
	}
	require.Greater(t, sent, away.incoming.count)
	for _, r := range ranks[1:] {
		require.NoError(t, r.Close())
	}
	pollUntil(t, func() bool { return away.frames == sent }, away)
}

func TestSmallFramesGoInlineAndAreSeldomSignalled(t *testing.T) {
	ranks := setup{}.open(t, 2)
	a, b := ranks[0], ranks[1]
	join(t, a, b)
	for range signalEvery - 2 {
		require.True(t, a.trySend(1, 64))
	}
	a.locked(func() {
		assert.Len(t, a.free, a.outgoing.count)
		assert.Equal(t, signalEvery-1, a.links[1].unsignalled)
	})
	assert.Zero(t, testing.AllocsPerRun(500, func() {
		for !a.trySend(1, 500) {
			b.Poll(b)
		}
	}))
}

func TestSleepingAndLargeDataMakeNoGarbage(t *testing.T) {
	ranks := setup{}.open(t, 2)
	a, b, data, room := ranks[0], ranks[1], pattern(pinFrom, 1), make([]byte, pinFrom)
	join(t, a, b)
	assert.Zero(t, testing.AllocsPerRun(20, func() {
		transferInto(a, b, data, room)
		for a.pending+b.pending > 0 {
			ticket := a.Wakeup().Arm()
			if a.Poll(a)+b.Poll(b) == 0 {
				a.Wakeup().Sleep(ticket, time.Millisecond)
			}
		}
	}))
}

// pretendPort publishes the contact that a rank would have on such a port.
func pretendPort(t *testing.T, f *Fabric, attr ibv.PortAttr) {
	f.own = f.newContact(attr)
	require.NoError(t, f.setup.Job.Put(contactKey(f.self), f.own.String()))
}

// Soft-RoCE does not enforce its limit on a message, so this counts the requests.
func TestDataIsSplitAtTheDeviceLimit(t *testing.T) {
	const limit, size, chunks = 70_001, 1 << 20, 15
	ranks := setup{settings: []string{"DUNLIN_VERBS_CHUNK_KIB=1024"}, adjust: func(f *Fabric) {
		if f.self == 0 {
			pretendPort(t, f, ibv.PortAttr{MTU: uint32(f.own.MTU), MaxMessage: limit})
		}
	}}.open(t, 2)
	join(t, ranks[0], ranks[1])
	for i, a := range ranks {
		b, data, window, back := ranks[1-i], pattern(size, byte(i)), make([]byte, size), make([]byte, size)
		room := transfer(a, b, data)
		settle(t, a, b)
		key, release := b.exposeWindow(window)
		a.put(b.self, data, key, 0)
		settle(t, a)
		a.get(b.self, back, key, 0)
		settle(t, a)
		release()
		assert.True(t, bytes.Equal(data, room) && bytes.Equal(data, window) && bytes.Equal(data, back))
		assert.Equal(t, 3*chunks, a.chunks)
		assert.Empty(t, a.regions)
		assert.Empty(t, b.regions)
	}
}

func TestChunksSuitTheDeviceOrTheSetting(t *testing.T) {
	const adapterVendor = 0x2c9
	for _, c := range []struct {
		kib         string
		vendor, mtu uint32 // 0 for the device's own
		chunks      int    // in 2 MiB
	}{{"", 0, 0, 32}, {"", 0, 3, 128}, {"", adapterVendor, 0, 2}, {"512", 0, 0, 4}, {"100", adapterVendor, 0, 21}} {
		ranks := setup{settings: []string{"DUNLIN_VERBS_CHUNK_KIB=" + c.kib}, adjust: func(f *Fabric) {
			f.device.Vendor = cmp.Or(c.vendor, f.device.Vendor)
			pretendPort(t, f, ibv.PortAttr{MTU: cmp.Or(c.mtu, uint32(f.own.MTU)), MaxMessage: 1 << 30})
		}}.open(t, 2)
		join(t, ranks[0], ranks[1])
		data := pattern(2<<20, 1)
		room := transfer(ranks[0], ranks[1], data)
		settle(t, ranks...)
		assert.True(t, bytes.Equal(data, room), c)
		assert.Equal(t, c.chunks, ranks[0].chunks, c)
	}
}

func TestSettingChoosesWhatIsCopied(t *testing.T) {
	for kib, chunks := range map[string]int{"0": 1, "64": 1, "65": 0} {
		ranks, data := setup{settings: []string{"DUNLIN_VERBS_RDMA_KIB=" + kib}}.open(t, 2), pattern(64<<10, 1)
		join(t, ranks[0], ranks[1])
		room := transfer(ranks[0], ranks[1], data)
		settle(t, ranks...)
		assert.True(t, bytes.Equal(data, room), kib)
		assert.Equal(t, chunks, ranks[0].chunks, kib)
	}
}

func TestDeviceWritesNothingBehindAMemoryChecker(t *testing.T) {
	ranks, data := setup{adjust: func(f *Fabric) { f.setup.MustCopy = f.self == 1 }}.open(t, 2), pattern(pinFrom, 1)
	join(t, ranks[0], ranks[1])
	room := transfer(ranks[0], ranks[1], data)
	settle(t, ranks...)
	assert.True(t, bytes.Equal(data, room))
	assert.Zero(t, ranks[0].chunks)
	_, release := ranks[1].exposeWindow(room)
	assert.Nil(t, release)
}

func TestPutAndGetOfEverySize(t *testing.T) {
	ranks := lossy.open(t, 2)
	a, window := ranks[0], make([]byte, 2*pinFrom)
	key, release := ranks[1].exposeWindow(window)
	defer release()
	for i, size := range []int{1, wantedInline, wantedInline + 1, bufferSize, bufferSize + 1, pinFrom - 1, pinFrom} {
		data, back := pattern(size, byte(i)), make([]byte, size+1)
		a.put(1, data, key, 3)
		settle(t, a)
		a.get(1, back[:size], key, 3)
		settle(t, a)
		assert.True(t, bytes.Equal(append(data, 0), back) && bytes.Equal(back, window[3:][:size+1]), "%d bytes", size)
	}
}

func TestManySendersPinLittleOfAReceiver(t *testing.T) {
	const senders, each, chunk = 5, 12, pinFrom
	ranks := setup{adjust: func(f *Fabric) { f.own.Chunk = chunk }}.open(t, senders+1)
	receiver, data := ranks[0], pattern(2*chunk, 1)
	var rooms [][]byte
	for _, r := range ranks[1:] {
		join(t, r, receiver)
		for range each {
			rooms = append(rooms, transfer(r, receiver, data))
		}
	}
	// The last sender finishes although the others never poll.
	pollUntil(t, func() bool {
		receiver.locked(func() { require.LessOrEqual(t, receiver.pinned, senders*chunksPerLink*chunk) })
		return ranks[senders].pending == 0
	}, receiver, ranks[senders])
	settle(t, ranks...)
	for _, room := range rooms {
		require.True(t, bytes.Equal(data, room))
	}
}

func TestOldKernelsExposeOnlyWholePages(t *testing.T) {
	r := setup{adjust: func(f *Fabric) { f.device.Fork = ibv.ForkHides }}.open(t, 1)[0]
	pages, err := unix.Mmap(-1, 0, 1<<16, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANON)
	require.NoError(t, err)
	_, release := r.exposeWindow(pages[8:])
	require.Nil(t, release)
	_, release = r.exposeWindow(pages)
	require.NotNil(t, release)
}

// lowerLimit makes each rank plan for a limit of 64 KiB, and get the fewest buffers that work.
func lowerLimit(t *testing.T) {
	usual := memlockLimit
	memlockLimit = func() int { return 64 << 10 }
	t.Cleanup(func() { memlockLimit = usual })
}

func TestContractWithLowLimit(t *testing.T) {
	lowerLimit(t)
	setup{adjust: func(f *Fabric) { f.warned = true }}.contract(t)
}

func TestLowLimitGetsOneWarning(t *testing.T) {
	lowerLimit(t)
	ranks := setup{}.open(t, 3)
	data := pattern(2*pinFrom, 1)
	for i, r := range ranks {
		next := ranks[(i+1)%len(ranks)]
		join(t, r, next)
		room := transfer(r, next, data)
		settle(t, r, next)
		require.True(t, bytes.Equal(data, room))
		require.Zero(t, r.chunks)
		pollUntil(t, r.setup.Control.Connected, r)
	}
	require.Contains(t, <-ranks[0].warnings, "may lock only 64 KiB of memory (ulimit -l)")
}
