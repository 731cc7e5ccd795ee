//go:build !amd64

package mem

import (
	"os"
	"strings"
	"sync"
)

// UnderValgrind reports whether valgrind runs the process.
func UnderValgrind() bool { return hasValgrindPreload() }

var hasValgrindPreload = sync.OnceValue(func() bool {
	maps, _ := os.ReadFile("/proc/self/maps")
	return strings.Contains(string(maps), "/vgpreload_")
})
