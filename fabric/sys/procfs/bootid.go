package procfs

import (
	"os"
	"strings"
	"sync"
)

// BootID identifies the running kernel, or is empty if /proc does not tell. Containers on one machine share it.
func BootID() string { return bootID() }

var bootID = sync.OnceValue(func() string {
	id, _ := os.ReadFile("/proc/sys/kernel/random/boot_id")
	return strings.TrimSpace(string(id))
})
