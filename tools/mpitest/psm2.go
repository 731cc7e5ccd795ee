package mpitest

import (
	"os"
	"path/filepath"
	"testing"
)

// BusyHFI returns the settings that show libpsm2 an adapter which never has a free context.
func BusyHFI(t testing.TB) []string {
	testbed := filepath.Join(ModuleRoot(), "tools", "testbed")
	plain := MPI{Name: "C", ID: "plain", Wrappers: Wrappers{C: "cc"}}
	preload := Compile(t, plain, filepath.Join(testbed, "fakehfi.c"), "-shared", "-fPIC")
	return []string{"LD_PRELOAD=" + preload, "HFI_SYSFS_PATH=" + filepath.Join(testbed, "sys", "hfi1_0")}
}

// WorkingHFI returns the settings with which libpsm2 carries messages between the processes that share a /dev/shm.
func WorkingHFI(t testing.TB) []string { return append(BusyHFI(t), "PSM2_DEVICES=self,shm") }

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
