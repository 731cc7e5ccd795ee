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
	"dunlin/core/boot/dl"
	"dunlin/core/mem"
	"dunlin/fabric"
	"dunlin/fabric/fabrictest"
	"dunlin/fabric/futex"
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
func opener(t *testing.T, ranks int) func(t *testing.T, size int) []fabric.Fabric {
	t.Setenv("PSM2_ADDR_FMT", "1") // the later form of address is the process id
	paths := libraries(t, ranks)
	return func(t *testing.T, size int) (fabrics []fabric.Fabric) {
		const piece = 1<<20 + 1 // so that the larger transfers have several
		setup := fabric.Setup{Getenv: os.Getenv, JobKey: [16]byte([]byte(rand.Text())), Fail: func(cause error) { t.Error(cause) }}
		jobs := boot.InProcess(size)
		for rank, job := range jobs {
			setup.Job, setup.Bell = job, new(futex.Bell)
			f, err := openWith(paths[rank], piece, setup)
			require.NoError(t, err)
			fabrics = append(fabrics, f)
		}
		for _, job := range jobs[1:] {
			go job.Barrier() //nolint:errcheck // it is the same as the first rank's
		}
		require.NoError(t, jobs[0].Barrier())
		return fabrics
	}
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
	fabrics := opener(t, 2)(t, 2)
	first := fabrics[0].(*Fabric)
	first.partingTime = 0
	require.NoError(t, first.Connect(1))
	require.NoError(t, fabrics[1].Connect(0))
	require.NoError(t, first.Close())
	require.False(t, first.links[1].heardGoodbye)
	require.NoError(t, fabrics[1].Close())
}

func TestRanksThatShareContextsLockMore(t *testing.T) {
	sixteen := []unit{unit(filepath.Join(mpitest.ModuleRoot(), "tools/testbed/sys/hfi1_0"))}
	unset := func(string) string { return "" }
	require.NoError(t, adapters{sixteen, 16, unset}.checkLimit(9<<20))
	require.ErrorContains(t, adapters{sixteen, 17, unset}.checkLimit(9<<20), "its queues take 27 MiB")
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
