package mpitest

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
)

// BusyHFI returns the settings that show libpsm2 an adapter which never has a free context.
func BusyHFI(t testing.TB) []string {
	preload := Compile(t, Plain(), TestbedPath("fakehfi.c"), "-shared", "-fPIC")
	return []string{"LD_PRELOAD=" + preload, "HFI_SYSFS_PATH=" + TestbedPath("sys", "hfi1_0")}
}

// WorkingHFI returns the settings with which libpsm2 carries messages between the processes that share a /dev/shm.
func WorkingHFI(t testing.TB) []string { return append(BusyHFI(t), "PSM2_DEVICES=self,shm") }

// A Socket is where a pretended adapter is plugged in. Contexts is 16 unless it is given.
type Socket struct{ Subnet, LID, Contexts int }

// SilentHFI returns the settings that show libpsm2 a machine with those adapters. They grant a context to a
// process that also has FAKEHFI_CONTEXT, and carry nothing.
func SilentHFI(t *testing.T, sockets ...Socket) []string {
	root := t.TempDir()
	for number, socket := range sockets {
		contexts := fmt.Sprint(cmp.Or(socket.Contexts, 16))
		files := map[string]string{
			"../../nctxts": contexts, "../../nfreectxts": contexts, "phys_state": "5: LinkUp", "lid": fmt.Sprintf("%#x", socket.LID), "lid_mask_count": "0",
			"gids/0": fmt.Sprintf("fe80:0000:0000:%04x:0011:7501:0101:%04x", socket.Subnet, socket.LID), "pkeys/0": "0x8001", "rate": "100 Gb/sec (4X EDR)",
		}
		for i := range 32 {
			files[fmt.Sprint("sl2sc/", i)], files[fmt.Sprint("sc2vl/", i)], files[fmt.Sprint("vl2mtu/", i)] = "0", "0", "10240"
		}
		for name, text := range files {
			path := filepath.Join(root, fmt.Sprint("hfi1_", number), "ports/1", name)
			require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o755))
			require.NoError(t, os.WriteFile(path, []byte(text+"\n"), 0o644))
		}
	}
	// The library's own thread would wait on the driver.
	return append(BusyHFI(t), "HFI_SYSFS_PATH="+filepath.Join(root, "hfi1_0"), "PSM2_RCVTHREAD=0")
}

// OnPSM2 reports whether this process has those settings. If not, it runs the test in one that does.
func OnPSM2(t *testing.T) bool {
	const marker = "DUNLIN_TEST_ON_PSM2"
	if os.Getenv(marker) != "" {
		return true
	}
	again := Command{Args: []string{os.Args[0], "-test.v", "-test.timeout=100s", "-test.run=^" + t.Name() + "$"}}
	t.Log(Run(t, again.WithEnv(marker+"=1").WithEnv(WorkingHFI(t)...)).RequireSuccess(t).Stdout)
	return false
}
