package psm2

import (
	"crypto/rand"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"dunlin/core/boot"
	"dunlin/fabric"
	"dunlin/fabric/driver"
	"dunlin/fabric/fabrictest"
	"dunlin/fabric/sys/dl"
	"dunlin/fabric/sys/mem"
	"dunlin/fabric/sys/memlock"
	"dunlin/tools/mpitest"
)

// libraries returns a copy of the installed library for each rank, since its state is global.
// Each stays initialised, because it could not start again.
func libraries(t *testing.T, ranks int) (paths []string) {
	installed := mpitest.Run(t, mpitest.Command{Args: []string{"cc", "-print-file-name=" + soname}}).Stdout
	content, err := os.ReadFile(strings.TrimSpace(installed))
	require.NoError(t, err, "install the Debian package libpsm2-2")
	for range ranks {
		path := filepath.Join(t.TempDir(), soname)
		require.NoError(t, os.WriteFile(path, content, 0o700))
		var start dl.Function
		require.NoError(t, dl.Load(path, dl.Local, map[string]*dl.Function{"psm2_init": &start}))
		require.Zero(t, start.Call(mem.Addr([]int32{2}), mem.Addr([]int32{1})))
		paths = append(paths, path)
	}
	return paths
}

// opener returns what opens a job of up to so many ranks.
func opener(t *testing.T, ranks int) func(t *testing.T, size int) []fabrictest.Rank {
	t.Setenv("PSM2_ADDR_FMT", "1") // the later form of address is the process id
	paths := libraries(t, ranks)
	return func(t *testing.T, size int) (opened []fabrictest.Rank) {
		pieces := []int{1<<20 + 1, copiedPiece} // so that the larger transfers have several, and the two ends differ
		setup := driver.Setup{Getenv: os.Getenv, JobKey: [16]byte([]byte(rand.Text()))}
		jobs := boot.InProcess(size)
		for rank, job := range jobs {
			setup.Job, setup.Control = job, fabrictest.NewControl(t, job, nil)
			f, err := openWith(paths[rank], pieces[rank%2], setup)
			require.NoError(t, err)
			opened = append(opened, fabrictest.Rank{Fabric: f, Control: setup.Control})
		}
		for _, job := range jobs[1:] {
			go job.Barrier() //nolint:errcheck // it is the same as the first rank's
		}
		require.NoError(t, jobs[0].Barrier())
		return opened
	}
}

func connect(t *testing.T, f fabric.Fabric, p fabric.Peer) {
	_, err := f.Connect(p)
	require.NoError(t, err)
}

func TestContract(t *testing.T) {
	if mpitest.OnPSM2(t) {
		fabrictest.Run(t, opener(t, 5))
	}
}

func TestCloseOutlivesAGoodbyeThatNeverComes(t *testing.T) {
	if !mpitest.OnPSM2(t) {
		return
	}
	ranks := opener(t, 2)(t, 2)
	first := ranks[0].Fabric.(*Fabric)
	first.goodbyeTime = 0
	connect(t, first, 1)
	connect(t, ranks[1].Fabric, 0)
	require.NoError(t, first.Close())
	require.False(t, first.links[1].heardGoodbye)
	require.NoError(t, ranks[1].Fabric.Close())
}

type unfinished struct{ *testing.T }

func (t unfinished) Complete(error) { t.Error("a transfer has finished without its receiver") }

func TestCloseNamesAPeerThatTakesNothing(t *testing.T) {
	if !mpitest.OnPSM2(t) {
		return
	}
	ranks := opener(t, 2)(t, 2)
	first, second := ranks[0].Fabric.(*Fabric), ranks[1].Fabric.(*Fabric)
	first.goodbyeTime = 0
	connect(t, first, 1)
	connect(t, second, 0)
	second.Thread.Stop()
	defer os.Remove(fileOf(second.endpoint.id())) // it is never closed
	key, _ := second.Expose(fabric.Region{Use: fabric.Destination, Buffer: make([]byte, 1<<20), Peer: 0, Done: unfinished{t}})
	first.Move(fabric.Transfer{Peer: 1, Key: key, Local: make([]byte, 1<<20), Done: unfinished{t}})
	require.ErrorContains(t, first.Close(), "cannot close PSM2: rank 1 has not taken its last messages")
}

func TestRanksThatShareContextsLockMore(t *testing.T) {
	one, alike, apart := []mpitest.Socket{{LID: 1}}, []mpitest.Socket{{LID: 1}, {LID: 2}}, []mpitest.Socket{{LID: 1}, {Subnet: 1, LID: 2}}
	for _, test := range []struct {
		sockets    []mpitest.Socket
		setting    string
		ranks, mib int
	}{
		{one, "", 16, 8}, {one, "", 17, 16}, {alike, "", 16, 8}, {alike, "", 32, 16}, {alike, "HFI_UNIT=1", 32, 16}, {apart, "", 32, 16},
		{one, "PSM2_MAX_CONTEXTS_PER_JOB=4", 12, 24}, {one, "PSM2_RANKS_PER_CONTEXT=8", 16, 64}, {one, "PSM2_RANKS_PER_CONTEXT=8", 1, 8},
	} {
		host := hostWith(t, test.ranks, append(mpitest.SilentHFI(t, test.sockets...), test.setting))
		require.NoError(t, host.checkLimit(test.mib<<20), test)
		require.ErrorContains(t, host.checkLimit(test.mib<<20-1), fmt.Sprintf("its queues take %d MiB", test.mib), test)
	}
}

func TestLowThresholdNeedsRoomToPin(t *testing.T) {
	check := func(threshold string, mib int) error {
		return hostWith(t, 1, append(mpitest.SilentHFI(t, mpitest.Socket{LID: 1, Contexts: 128}), "PSM2_MQ_RNDV_HFI_THRESH="+threshold)).checkLimit(mib << 20)
	}
	require.NoError(t, check("16000", 64))
	require.NoError(t, check("64000", 8))
	require.ErrorContains(t, check("16000", 8), "PSM2_MQ_RNDV_HFI_THRESH=16000 makes it pin more than the driver allows")
}

func hostWith(t *testing.T, ranks int, settings []string) adapters {
	getenv := mpitest.Getenv(settings...)
	units, err := activeUnits(getenv)
	require.NoError(t, err)
	return adapters{units, ranks, getenv}
}

func TestPiecesFitWhatTheDriverPins(t *testing.T) {
	host := hostWith(t, 1, mpitest.SilentHFI(t, mpitest.Socket{LID: 1}))
	choose := func(limit int, mustCopy bool) (piece int, warning string) {
		f := &Fabric{piece: maxPiece, setup: driver.Setup{MustCopy: mustCopy, Warn: func(text string) { warning = text }}}
		f.limitPieces(host.pinnable(limit), limit)
		return f.piece, warning
	}
	piece, warning := choose(memlock.Unlimited, false)
	require.Equal(t, []any{maxPiece, ""}, []any{piece, warning})
	piece, warning = choose(memlock.Unlimited, true)
	require.Equal(t, []any{copiedPiece, ""}, []any{piece, warning})
	piece, warning = choose(96<<20, false)
	require.Equal(t, []any{1<<20 - 2*os.Getpagesize(), ""}, []any{piece, warning})
	piece, warning = choose(4<<20, false)
	require.Equal(t, copiedPiece, piece)
	require.Contains(t, warning, "PSM2 is copying large messages, which is slower, because this process may lock only 4096 KiB")
}

func TestProbe(t *testing.T) {
	const up, down = "5: LinkUp\n", "2: Polling\n"
	for want, ports := range map[string][][2]string{
		"this host has no such device":                                 nil,
		`the link of hfi1_0 is not up (its state is "2: Polling")`:     {{down, "0x0"}, {down, "0x0"}},
		"hfi1_0 has no address (LID)":                                  {{up, "0x0\n"}},
		"hfi1_1 (3 of 40 contexts free), if libpsm2.so.2 is installed": {{down, "0x0"}, {up, "0x1f\n"}},
	} {
		root := t.TempDir()
		for number, port := range ports {
			unit := filepath.Join(root, fmt.Sprint("hfi1_", number))
			require.NoError(t, os.MkdirAll(filepath.Join(unit, "ports/1"), 0o700))
			for path, text := range map[string]string{"ports/1/phys_state": port[0], "ports/1/lid": port[1], "nctxts": "40\n", "nfreectxts": "3\n"} {
				require.NoError(t, os.WriteFile(filepath.Join(unit, path), []byte(text), 0o600))
			}
		}
		said, err := Driver.Probe(func(string) string { return filepath.Join(root, "hfi1_0") })
		if err != nil {
			said = err.Error()
		}
		require.True(t, strings.HasPrefix(said, want), said)
	}
}
